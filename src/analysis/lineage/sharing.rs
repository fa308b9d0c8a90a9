//! The part of a study that may be passed on.

use std::sync::Arc;

use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Annotation, File, Lineage, LineageStudy, Refused, Version};
use crate::{
    analysis::{Disclosure, Stored, sharing::Aliases},
    packed::Packed,
    sample::{Dated, Dates, FileNames, Mask, Observed, Sample},
};

impl LineageStudy {
    /// What hides the names of this study's files, unless they are disclosed.
    pub fn mask(&self, disclosure: &Disclosure) -> Mask {
        disclosure.mask(|names| self.add_file_names(names))
    }

    pub(in crate::analysis) fn add_file_names(&self, names: &mut FileNames) {
        self.samples.iter().for_each(|sample| names.add_sample(sample));
        self.clean.iter().for_each(|sample| names.add_other(sample));
        self.refused.iter().for_each(|refused| names.add(&refused.path, ""));
        // A result outlasts its samples, in a shared copy and after their removal.
        let present: FxHashSet<&String> = self.samples.iter().map(|sample| &sample.id).collect();
        for file in self.result.iter().flat_map(|result| &result.files).filter(|file| !present.contains(&file.id)) {
            names.add(&file.id, &file.hash);
            names.add_layers(&file.nesting);
        }
    }
}

/// The result, with the setup that gave it. The samples' attributes go along only as evidence.
pub(super) fn copy(study: &LineageStudy, disclosure: &Disclosure) -> LineageStudy {
    let Some(result) = &study.result else { return LineageStudy::default() };
    // A report goes by the hash of its program, and a copy by that of its original, so they are numbered.
    let (mut aliases, mut repeats) = (Aliases::new("sample", study.samples.iter()), FxHashMap::default());
    let mut ids = result.files.iter().map(|file| file.id.clone()).collect_vec();
    let mut hashes = result.files.iter().map(|file| file.hash.clone()).collect_vec();
    for &file in result.versions.iter().flat_map(|version| &version.files).filter(|_| !disclosure.names) {
        let alias;
        (alias, hashes[file]) = aliases.of(&result.files[file].id, &hashes[file]);
        ids[file] = match *repeats.entry(alias.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => alias,
            repeat => format!("{alias} ({repeat})"),
        };
    }
    // A record's key is a hash of its name, so no key is passed on.
    let names = result.files.iter().zip(&ids).rev().flat_map(|(file, id)| [(file.key.as_str(), id), (&file.id, id)]);
    let public: FxHashMap<&str, &String> = names.collect();
    // Names that mean no sample here are left out with whatever was said of them.
    let rename = |name: &str| public.get(name).map_or_else(String::new, |id| (*id).clone());
    let mut setup = result.setup.renamed(&rename);
    setup.retain(|name| !name.is_empty());
    // Marks quote functions and strings, or name clean files.
    setup.marks.retain(|_, _| disclosure.evidence && disclosure.names);
    let rows = setup.dates.rows.iter().map(|row| Dated::new(row.sample.clone(), row.date, row.line)).collect();
    setup.dates = Arc::new(Dates { rows, ..Dates::default() });

    let mask = study.mask(disclosure);
    let as_evidence =
        |text: &Option<String>| text.as_ref().filter(|_| disclosure.evidence).map(|text| mask.text(text).into_owned());
    let file = |(file, id, hash): (&File, &String, String)| File {
        key: id.clone(),
        id: id.clone(),
        sha256: file.sha256.clone(),
        hash,
        format: file.format.clone(),
        nesting: disclosure.nesting(&file.nesting),
        status: file.status,
        // It quotes the names of the file's sections.
        difference: as_evidence(&file.difference),
        version: file.version,
    };
    let version = |version: &Version| Version {
        name: ids[version.files[0]].clone(),
        files: version.files.clone(),
        flags: version.flags.clone(),
        marks: version.marks.clone(),
        readers: version.readers,
        platforms: version.platforms.clone(),
        label: as_evidence(&version.label),
        hidden: version.hidden.clone(),
        date: version.date,
        family: version.family,
    };
    let evidence = |(sample, id): (&Sample, &String)| Sample {
        key: id.clone(),
        id: id.clone(),
        name: id.clone(),
        path: id.clone(),
        sha256: sample.sha256.clone(),
        nesting: disclosure.nesting(&sample.nesting),
        flags: sample.flags.clone(),
        marks: sample.marks.clone(),
        readers: sample.readers,
        build: sample.build.as_ref().map(|build| Arc::new(mask.build(build))),
        observed: run_names(sample).filter(|_| disclosure.names),
        sizes: sample.sizes.clone(),
        features: mask.features(&sample.features),
        ..Sample::new(sample.format, &Default::default())
    };
    let mut annotations = study.annotations.moved(|scope| public.get(scope.name()).map(|id| (*id).clone()));
    for all in [&mut annotations.versions, &mut annotations.families] {
        all.retain(|_, annotation| {
            let Annotation { name, tags, note } = std::mem::take(annotation);
            annotation.name = if disclosure.names { name } else { String::new() };
            (annotation.tags, annotation.note) = if disclosure.notes { (tags, note) } else { Default::default() };
            annotation.tags.iter_mut().chain([&mut annotation.note]).for_each(|text| mask.apply(text));
            *annotation != Annotation::default()
        });
    }
    let refused = |(refused, number): (&Refused, usize)| Refused {
        path: if disclosure.names { refused.path.clone() } else { format!("refused file {number}") },
        cause: mask.text(&if disclosure.evidence { refused.cause.clone() } else { unquoted(&refused.cause) }).into(),
    };
    let has_evidence = disclosure.evidence
        && study.samples.iter().map(|sample| &sample.key).eq(result.files.iter().map(|file| &file.key));
    LineageStudy {
        samples: Arc::new(study.samples.iter().zip(&ids).filter(|_| has_evidence).map(evidence).collect_vec()),
        refused: Arc::new(study.refused.iter().zip(1..).map(refused).collect()),
        known_graph: study.known_history().map(|graph| Arc::new(graph.renamed(rename))),
        threshold: study.threshold,
        annotations: Arc::new(annotations),
        tasks: Arc::clone(&study.tasks),
        has_unscreened_tasks: study.has_unscreened_tasks,
        result: Some(Stored::of_release(
            Lineage {
                setup: setup.clone(),
                files: izip!(&result.files, &ids, hashes).map(file).collect(),
                versions: result.versions.iter().map(version).collect(),
                order: result.order.clone(),
                estimate: result.estimate.clone(),
                without_prior: result.without_prior.clone(),
                borrowings: result.borrowings.clone(),
                shared: result.shared.clone(),
                behaviours: result.behaviours.clone(),
            },
            result.methods,
        )),
        setup,
        ..LineageStudy::default()
    }
}

/// The names under which a sample was run, so that whoever receives its evidence can withhold them in turn.
fn run_names(sample: &Sample) -> Option<Packed<Observed>> {
    let run_names = sample.observed.as_ref()?.unpack().run_names;
    (!run_names.is_empty()).then(|| Packed::new(&Observed { run_names, ..Observed::default() }))
}

/// A cause of refusal without what it quotes from the file, which may itself hold quotation marks.
fn unquoted(cause: &str) -> String {
    const MARKS: [char; 4] = ['"', '`', '“', '”'];
    match cause.split_once(MARKS) {
        Some((before, rest)) => format!("{before}\"…\"{}", rest.rsplit_once(MARKS).map_or("", |(_, after)| after)),
        None => cause.to_owned(),
    }
}
