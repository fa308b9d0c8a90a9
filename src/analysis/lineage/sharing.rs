//! The part of a study that may be passed on.

use std::sync::Arc;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::{File, Node, Outcome, Study};
use crate::{
    analysis::{Disclosure, sharing::Aliases},
    import::dates::{Dated, Dates},
    sample::Sample,
};

impl Study {
    /// The result, with the setup that gave it. The samples' attributes go along only as evidence.
    pub fn for_sharing(&self, disclosure: &Disclosure) -> Self {
        let Some(result) = &self.result else { return Self::default() };
        // A report goes by the hash of its program, and a copy by that of its original, so they are numbered.
        let (mut aliases, mut repeats) = (Aliases::new("sample", &self.samples), FxHashMap::default());
        let mut ids = result.files.iter().map(|file| file.id.clone()).collect_vec();
        let mut hashes = result.files.iter().map(|file| file.hash.clone()).collect_vec();
        for &file in result.nodes.iter().flat_map(|node| &node.files).filter(|_| !disclosure.names) {
            let alias = aliases.of(&result.files[file].id, &hashes[file]);
            if alias != hashes[file] {
                hashes[file].clear();
            }
            ids[file] = match *repeats.entry(alias.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => alias,
                repeat => format!("{alias} ({repeat})"),
            };
        }
        let public: FxHashMap<&str, &String> = result.files.iter().map(|file| file.id.as_str()).zip(&ids).collect();
        // Names that mean no sample here are left out with whatever was said of them.
        let rename = |name: &str| public.get(name).map_or_else(String::new, |id| (*id).clone());
        let mut setup = result.setup.renamed(&rename);
        let rows = setup.dates.rows.iter().filter(|row| !row.sample.is_empty());
        let rows = rows.map(|row| Dated::new(row.sample.clone(), row.date, row.line)).collect();
        setup.dates = Arc::new(Dates { rows, ..Dates::default() });

        let file = |(file, id, hash): (&File, &String, String)| File {
            id: id.clone(),
            sha256: file.sha256.clone(),
            hash,
            format: file.format.clone(),
            status: file.status,
            difference: file.difference.clone(),
            node: file.node,
        };
        let node = |node: &Node| Node {
            name: ids[node.files[0]].clone(),
            files: node.files.clone(),
            flags: node.flags.clone(),
            marks: node.marks.clone(),
            date: node.date,
            family: node.family,
        };
        let evidence = |(sample, id): (&Sample, &String)| Sample {
            id: id.clone(),
            name: id.clone(),
            path: id.clone(),
            sha256: sample.sha256.clone(),
            flags: sample.flags.clone(),
            marks: sample.marks.clone(),
            reading: sample.reading,
            sizes: sample.sizes.clone(),
            features: sample.features.clone(),
            ..Sample::new(sample.source, &sample.format, &Default::default())
        };
        let has_evidence = disclosure.evidence && self.has_samples_of(result);
        Self {
            samples: Arc::new(self.samples.iter().zip(&ids).filter(|_| has_evidence).map(evidence).collect_vec()),
            known_graph: self.known_history().map(|graph| Arc::new(graph.renamed(rename))),
            threshold: self.threshold,
            tasks: Arc::clone(&self.tasks),
            has_unscreened_tasks: self.has_unscreened_tasks,
            result: Some(Arc::new(Outcome {
                setup: setup.clone(),
                files: izip!(&result.files, &ids, hashes).map(file).collect(),
                nodes: result.nodes.iter().map(node).collect(),
                order: result.order.clone(),
                estimate: result.estimate.clone(),
                without_prior: result.without_prior.clone(),
                borrowings: result.borrowings.clone(),
            })),
            setup,
            ..Self::default()
        }
    }
}
