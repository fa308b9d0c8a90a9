//! `stemma lineage`.

use std::{collections::BTreeSet, path::PathBuf};

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    analysis::{
        Area, Caution, Study,
        lineage::{Annotation, Edit, Infer, LineageStudy, Look, MEANING, Scope, Shown, Status, shown::Standing},
    },
    discovery::Edge,
    import::{Content, is_within},
    lineage::{Estimate, LineageModel, Shared},
    sample::View,
    workspace::{self, Destination},
};

use crate::{
    console::{Console, Refusal},
    files::{Inputs, Reading, check_lineage_size},
    layers::with_nesting,
    output::Output,
    questions::Questions,
    work::Work,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Programs, reports, traces or JSON Lines: files, folders or archives. With a saved analysis, they are added to it
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A CSV of sample,date, MalwareBazaar's CSV, or VirusTotal's file objects
    #[arg(long, value_name = "FILE", conflicts_with = "no_dates")]
    dates: Option<PathBuf>,
    /// Ignore dates from every source, headers too
    #[arg(long)]
    no_dates: bool,
    /// A CSV of kind,from,to,belief, where the kinds before, require and forbid are hard
    #[arg(long, value_name = "FILE")]
    priors: Option<PathBuf>,
    /// How the lineage is inferred [default: inheritance]
    #[arg(long, value_enum)]
    model: Option<LineageModel>,
    /// The views to compare, with commas between [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    views: Vec<View>,
    /// Pair a report or a trace with a binary; may be repeated
    #[arg(long, num_args = 2, value_names = ["REPORT", "BINARY"])]
    pair: Vec<String>,
    /// Known-clean programs, whose code then counts as a library; may be repeated
    #[arg(long, value_name = "PATH")]
    clean: Vec<PathBuf>,
    /// Count a function, by name or attribute, or a string's attribute as a library's; may be repeated
    #[arg(long, value_name = "WHAT")]
    mark_library: Vec<String>,
    /// Count one of those, or all of an origin, as the program's own; may be repeated
    #[arg(long, value_name = "WHAT")]
    mark_own: Vec<String>,
    #[command(flatten)]
    reading: Reading,
    /// Compare the result with a known history: a CSV of parent,child; may be repeated
    #[arg(long, value_name = "FILE")]
    truth: Vec<PathBuf>,
    #[command(flatten)]
    questions: Questions,
    /// Give a sample's version a name; may be repeated
    #[arg(long, num_args = 2, value_names = ["SAMPLE", "NAME"])]
    name: Vec<String>,
    /// Give a sample's family a name; may be repeated
    #[arg(long, num_args = 2, value_names = ["SAMPLE", "NAME"])]
    name_family: Vec<String>,
    /// Add a tag to a sample's version; may be repeated
    #[arg(long, num_args = 2, value_names = ["SAMPLE", "TAG"])]
    tag: Vec<String>,
    /// Write the note on a sample's version; may be repeated
    #[arg(long, num_args = 2, value_names = ["SAMPLE", "TEXT"])]
    note: Vec<String>,
    /// The probability from which an edge counts as found [default: 0.5]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,
    /// Seeds the chains and the folds [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    arguments.output.check()?;
    let mut work = load(&arguments, console)?;
    let contrast = arguments.output.save.is_some() || work.analysis().lineage.known_graph.is_some();
    // A name, a tag, a note or a question changes no input, so a saved result serves.
    let study = &work.analysis().lineage;
    if !study.is_current() || study.cautions().contains(&Caution::EarlierRelease) {
        work.run(|study| Infer::new(study, contrast), LineageStudy::record)?;
    }
    annotate(&arguments, &mut work)?;
    let (analysis, Arguments { output, questions, reading, .. }) = (work.analysis(), &arguments);
    output.deliver(analysis, Area::Lineage, console, || {
        questions.answer(&analysis.lineage, &reading.password, output.json, console)
    })
}

fn annotate(arguments: &Arguments, work: &mut Work) -> Result<(), Refusal> {
    type Write = fn(&mut Annotation, String);
    let options: [(_, _, Write); 4] = [
        (&arguments.name, false, |it, name| it.name = name),
        (&arguments.name_family, true, |it, name| it.name = name),
        (&arguments.tag, false, |it, tag| it.tags.push(tag)),
        (&arguments.note, false, |it, note| it.note = note),
    ];
    for (words, is_family, write) in options {
        for (sample, text) in words.iter().cloned().tuples() {
            let study = &work.analysis().lineage;
            let mut annotation = study.annotation(&Scope::new(study.version_called(&sample)?, is_family));
            write(&mut annotation, text);
            work.edit(workspace::Edit::Lineage(Edit::Annotate(vec![(Scope::new(sample, is_family), annotation)])))?;
        }
    }
    Ok(())
}

fn load<'a>(arguments: &Arguments, console: &'a Console) -> Result<Work<'a>, Refusal> {
    check_lineage_size(&arguments.paths)?;
    let mut inputs = Inputs::new(console);
    arguments.reading.apply(&mut inputs);
    inputs.opened = arguments.output.opened();
    let mut items = inputs.all(&arguments.paths)?;
    inputs.note_refused(&items);
    let mut work = Work::new(console);
    work.resume(&mut items, &arguments.paths)?;
    // An option overrules whatever file of its kind lies among the samples.
    items.retain(|item| match &item.content {
        Ok(Content::Dates(_)) => arguments.dates.is_none() && !arguments.no_dates,
        Ok(Content::Priors(_)) => arguments.priors.is_none(),
        Ok(Content::KnownGraph(_)) => arguments.truth.is_empty(),
        _ => true,
    });
    type Test = fn(&Content) -> bool;
    let options: [(_, _, Test); 3] = [
        (arguments.dates.as_slice(), "a CSV with the columns sample and date", |content| {
            matches!(content, Content::Dates(_))
        }),
        (arguments.priors.as_slice(), "a CSV with the columns kind, from, to and belief", |content| {
            matches!(content, Content::Priors(_))
        }),
        (arguments.truth.as_slice(), "a CSV with the columns parent and child", |content| {
            matches!(content, Content::KnownGraph(_))
        }),
    ];
    for (paths, wanted, is_wanted) in options {
        for path in paths {
            items.push(inputs.one(path, wanted, is_wanted)?);
        }
    }

    work.edit(workspace::Edit::Adopt(Area::Lineage))?;
    arguments.threshold.map(|threshold| work.set_threshold(Area::Lineage, threshold)).transpose()?;
    let settings = [
        arguments.model.map(Edit::Model),
        arguments.seed.map(Edit::Seed),
        (arguments.no_dates || arguments.dates.is_some()).then_some(Edit::UseDates(!arguments.no_dates)),
        (!arguments.views.is_empty()).then(|| Edit::Views(arguments.views.iter().copied().collect())),
    ];
    settings.into_iter().flatten().try_for_each(|edit| work.edit(workspace::Edit::Lineage(edit)))?;
    work.give(items, Destination::Study(Area::Lineage))?;
    if !work.analysis().lineage.can_run() {
        return Err(Refusal::of(
            arguments.paths[0].display(),
            "there is no program, report, trace or JSON Lines file here",
        ));
    }
    if !arguments.clean.is_empty() {
        let items = inputs.all(&arguments.clean)?;
        inputs.note_refused(&items);
        work.give(items, Destination::Clean)?;
    }
    for (names, is_library) in [(&arguments.mark_library, true), (&arguments.mark_own, false)] {
        names
            .iter()
            .try_for_each(|name| work.edit(workspace::Edit::Lineage(Edit::Mark(name.clone(), Some(is_library)))))?;
    }
    for (record, owner) in arguments.pair.iter().cloned().tuples() {
        work.edit(workspace::Edit::Lineage(Edit::Pair(record, Some(owner))))?;
    }
    Ok(work)
}

/// Prints a study's stored result, for `run` and for `stemma show`.
pub fn print(study: &LineageStudy, json: bool, console: &Console) -> Result<(), Refusal> {
    let shown = study.shown(Look::default()).ok_or_else(|| Refusal("this lineage has not been run".to_owned()))?;
    let result = &*shown.result;
    console.cautions(study.cautions());
    result.limitations().into_iter().for_each(|limitation| console.note(limitation));
    let found = result.estimate.edges_at(study.threshold);
    for (edge, note) in found.filter_map(|edge| Some((edge, result.reading_note(edge.from, edge.to)?))) {
        console.note(format_args!("{} → {}. {note}", shown.name(edge.from), shown.name(edge.to)));
    }
    if json {
        return console.json(&as_json(study, &shown));
    }
    console.line(result.summary())?;
    console.line(MEANING)?;
    console.line("")?;
    let has_platforms = result.has_platforms();
    let row = |&index: &usize| {
        let (node, parents) = (&result.versions[index], result.estimate.parents(index));
        // A doubtful parent is still worth seeing.
        let found = parents.iter().take_while(|edge| edge.probability >= study.threshold).count();
        let listed = parents
            .iter()
            .take(if found == 0 { 2 } else { found })
            .filter(|edge| edge.probability >= 0.05_f64.min(study.threshold));
        let borrowed = result.borrowings.iter().filter(|borrowing| borrowing.to == index);
        let borrowed = borrowed.map(|borrowing| format!("borrows from {}", shown.name(borrowing.from)));
        vec![
            node.family.map_or_else(|| "-".to_owned(), |family| (family + 1).to_string()),
            shown.name(index).to_owned(),
            node.date.map(|date| format!("{} ({})", date.text(), date.source.title())).unwrap_or_default(),
            listed.map(|edge| parent_in_words(&shown, edge)).join(", "),
            format!("{:.2}", result.estimate.no_parent[index]),
            (node.label.iter().map(|label| format!("version {label}")))
                .chain(node.platforms.iter().filter(|_| has_platforms).map(ToString::to_string))
                .chain(result.remarks(index))
                .chain(borrowed)
                .join(", "),
        ]
    };
    console.table(&["Family", "Sample", "Date", "Parents", "No parent", "Remarks"], result.order.iter().map(row))?;

    let turns = result.order.iter().flat_map(|&index| {
        let version = &shown.versions[index];
        result.behaviours.describe(&version.turn).into_iter().map(|line| vec![version.name.clone(), line])
    });
    console.section(&["Sample", "Behaviours"], turns.collect())?;

    let odd = result.files.iter().filter(|file| !matches!(file.status, Status::Read | Status::Flagged));
    let odd = odd.map(|file| vec![file.id.clone(), file.standing(), shown.name(file.version).to_owned()]).collect_vec();
    if !odd.is_empty() {
        console.line("")?;
        console.table(&["File", "Status", "Version"], odd)?;
    }
    for (label, estimate) in
        [("With the prior", Some(&result.estimate)), ("Without the prior", result.without_prior.as_ref())]
    {
        if let Some(found) = estimate.and_then(|estimate| study.comparison(estimate)) {
            let label = if result.without_prior.is_some() { label } else { "Against the known history" };
            console.line(format_args!(
                "{label}: {} true, {} reversed, {} false, {} missing; precision {:.3}, recall {:.3}, F1 {:.3}",
                found.true_edges.len(),
                found.reversed_edges.len(),
                found.false_edges.len(),
                found.missing_edges.len(),
                found.precision(),
                found.recall(),
                found.f1(),
            ))?;
        }
    }
    Ok(())
}

fn parent_in_words(shown: &Shown, &Edge { from, to, probability, .. }: &Edge) -> String {
    let result = &shown.result;
    let is_confirmed = shown.parents(to).any(|link| link.from == from && link.standing == Standing::Confirmed);
    let Shared { code, text } = result.shared(from, to);
    let share = code.map(|code| (code, "code")).or(text.map(|text| (text, "text")));
    let share = share.map(|(share, what)| format!("{:.0}% of own {what}", (100.0 * share).floor()));
    let marks = [is_confirmed.then_some("confirmed"), result.is_by_dates(from, to).then_some("by date")];
    let notes = share.as_deref().into_iter().chain(marks.into_iter().flatten()).join("; ");
    let notes = if notes.is_empty() { notes } else { format!(" ({notes})") };
    format!("{} {probability:.2}{notes}", shown.name(from))
}

fn as_json(study: &LineageStudy, shown: &Shown) -> Value {
    let result = &shown.result;
    let name = |node: usize| &result.versions[node].name;
    let edges = |estimate: &Estimate| -> Value {
        let edges = estimate.edges.iter();
        let describe = |&Edge { from, to, probability, error }| {
            let Shared { code, text } = result.shared(from, to);
            let mut edge = json!({
                "from": name(from),
                "to": name(to),
                "probability": probability,
                "error": error,
                "shared_code": code,
                "shared_text": text,
                "by_dates": result.is_by_dates(from, to),
            });
            if let Some(note) = result.reading_note(from, to) {
                edge["note"] = note.into();
            }
            edge
        };
        edges.map(describe).collect()
    };
    let behaviours = |numbers: Vec<u32>| {
        let named = numbers.into_iter().map(|number| &result.behaviours.names[number as usize]);
        named.map(|(rule, basis)| json!({"rule": rule, "basis": basis})).collect_vec()
    };
    let version = |&index: &usize| {
        let (node, own) = (&result.versions[index], shown.versions[index].annotation.clone());
        let turn = shown.versions[index].turn.clone();
        json!({
            "id": node.name,
            "name": Some(own.name).filter(|name| !name.is_empty()),
            "tags": own.tags,
            "note": Some(own.note).filter(|note| !note.is_empty()),
            "samples": node.files.iter().map(|&file| &result.files[file].id).collect_vec(),
            "family": node.family.map(|family| family + 1),
            "flags": node.flags,
            "marks": node.marks,
            "platforms": node.platforms.iter().map(ToString::to_string).collect_vec(),
            "stated_version": node.label,
            "hidden_views": node.hidden,
            "date": node.date.map(|date| date.time),
            "date_precision": node.date.map(|date| date.precision),
            "date_source": node.date.map(|date| date.source),
            "suspect_date": result.suspicion(index).is_some(),
            "wrong_date": result.estimate.wrong_date[index],
            "no_parent": result.estimate.no_parent[index],
            "behaviours": behaviours(result.behaviours.of(index).into_iter().collect()),
            "entering": behaviours(turn.entering),
            "leaving": behaviours(turn.leaving),
        })
    };
    let labels = result.labels();
    let read = result.files.iter().map(|file| {
        let description = json!({
            "id": file.id,
            "sha256": file.sha256,
            "format": file.format,
            "status": file.status,
            "difference": file.difference,
            "version": name(file.version),
            "label": labels.get(file.key.as_str()),
        });
        with_nesting(description, &file.nesting)
    });
    let ids: BTreeSet<&String> = result.files.iter().map(|file| &file.id).collect();
    let outermost = result.files.iter().filter_map(|it| Some((it.nesting.within.as_ref()?, it.nesting.outermost()?)));
    let wrappers = outermost.filter(|(id, _)| !ids.contains(id)).unique_by(|(id, _)| *id).map(|(id, layer)| {
        let format = layer.cargo.as_ref().map(|cargo| cargo.wrapping.name());
        json!({"id": id, "sha256": layer.sha256(), "format": format, "status": "wrapper"})
    });
    let refused = study.refused.iter().map(|file| {
        let refusal = json!({"id": file.path, "status": "refused", "cause": file.cause});
        let mut carried = study.samples.iter().filter(|sample| sample.nesting.within.is_some());
        match carried.find(|sample| is_within(&file.path, sample.outer_path())) {
            Some(neighbour) => with_nesting(refusal, &neighbour.nesting),
            None => refusal,
        }
    });
    let borrowed = result.borrowings.iter().map(|it| {
        json!({"from": name(it.from), "to": name(it.to), "view": it.view, "borrowed": it.borrowed, "gained": it.gained})
    });
    let comparison = study.comparison(&result.estimate);
    json!({
        "model": result.setup.model,
        "seed": result.setup.seed,
        "converged": result.estimate.converged,
        "cautions": study.cautions(),
        "edges": edges(&result.estimate),
        "versions": result.order.iter().map(version).collect_vec(),
        "files": read.chain(wrappers).chain(refused).collect_vec(),
        "borrowed": borrowed.collect_vec(),
        "comparison": comparison.map(|found| json!({"precision": found.precision(), "recall": found.recall(), "f1": found.f1()})),
    })
}
