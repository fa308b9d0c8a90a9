//! The report's part on new samples.

use itertools::Itertools;

use super::{
    FAINTEST,
    markup::{self, aside, element, list, paragraphs, part, table, table_of},
};
use crate::{
    analysis::{
        identify::{InLayers, Inference, Inferred, Shown, ShownLayer, ShownSample, WholeFile},
        lineage::shown::Hash,
    },
    behaviour::{attack, story::Chapter},
    figure::percent,
    identify::{Evidence, Neighbour},
    sample::{Behaviour, Course, Hidden, Hiding, Indicators, Process},
    text::{counted, markup},
};

pub(super) fn write(shown: &Shown, has_evidence: bool) -> String {
    let left_out = match has_evidence {
        true => "This report leaves out the list of all a sample's attributes.",
        false => {
            "This report was made without evidence. It leaves out the places where rules matched, the indicators, a \
             report's configurations and signatures, and all attributes."
        }
    };
    let (files, samples) = (shown.files.iter().map(whole_file), shown.samples.iter().map(sample));
    aside(left_out) + &files.chain(samples).join("") + &aside(attack::NOTICE)
}

fn whole_file(file: &WholeFile) -> String {
    let layer = |layer: &ShownLayer| {
        let name = markup(&format!("{}{}", "↳ ".repeat(layer.depth), layer.name));
        let family = layer.family.iter().map(|(name, value)| format!("Likely {name} ({}).", two_places(*value)));
        let notes = family.chain(layer.gap.clone()).chain(layer.left_out.clone());
        let about = markup(&layer.description) + &paragraphs(notes);
        format!("<tr><td>{name}{}</td><td>{about}</td></tr>\n", markup::hash("SHA-256", &layer.sha256))
    };
    let mut html = element("h3", &format!("{}: the whole file", file.name)) + &paragraphs(&file.summary);
    html += &table_of("files", &["Layer", "What it is"], file.layers.iter().map(layer).collect());
    if file.sample_count() > 1 {
        let row = |found: &InLayers| [found.text.clone(), found.layers.join(", ")];
        html += &table(&["Behaviour", "Found in"], file.behaviours.iter().map(row));
        html += &table(&["Indicator", "Found in"], file.indicators.iter().map(|(_, found)| row(found)));
    }
    html
}

fn sample(sample: &ShownSample) -> String {
    let chapter = |it: &Chapter| {
        let details = it.details.iter().map(|detail| element("code", detail)).join("");
        format!("<tr>{}<td>{}{details}</td></tr>\n", element("td", it.stage.title()), markup(&it.text))
    };
    let story =
        table_of("behaviours", &["Stage", "What is known"], sample.story.chapters.iter().map(chapter).collect());
    let gaps =
        sample.story.gaps().filter(|_| !sample.story.chapters.is_empty()).map(|gaps| format!("Not seen: {gaps}."));
    let process = |it: &Process| {
        let indent = "↳ ".repeat(it.depth.min(Course::MOST as u32) as usize);
        [indent + &it.title, it.command.clone(), it.behaviours.join(", ")]
    };
    let processes = sample.course.iter().flat_map(|course| &course.processes).map(process);
    let hidden = |hidden: &Hidden| [hidden.text.clone(), Hiding::words(&hidden.how)];
    let reasons = sample.skipped.iter().into_group_map_by(|skipped| skipped.reason());
    let reasons = reasons.into_iter().sorted_by(|one, other| one.0.cmp(&other.0));
    let skipped = reasons.map(|(reason, rules)| [rules.iter().map(|it| &it.rule).join("; "), reason]);
    [
        element("h3", &sample.name),
        hashes(sample),
        element("p", &format!("Format: {}.", sample.format)),
        paragraphs(sample.summary.iter().map(String::as_str).chain(sample.cautions())),
        story + &paragraphs(gaps),
        part("h4", "Processes", table(&["Process", "Command", "Behaviours"], processes)),
        sample.tactics.iter().map(|tactic| part("h4", tactic.title, behaviours(&tactic.behaviours))).collect(),
        part("h4", "Indicators", sample.indicators.iter().map(indicators).collect()),
        part("h4", "Decoded text", table(&["Text", "How it was hidden"], sample.hidden.iter().map(hidden))),
        part("h4", "The report says", claims(sample)),
        part("h4", "Inferred from the library", sample.inference.iter().map(inference).collect()),
        part("h4", "In runtime code, and no findings", behaviours(&sample.in_runtime)),
        part("h4", "Your rules that were skipped", table(&["Rules", "Why"], skipped)),
    ]
    .concat()
}

/// Where the program's own are not known, it goes by the hash of the file that was read.
fn hashes(sample: &ShownSample) -> String {
    match Hash::labelled([&sample.hash]).first() {
        _ if !sample.hashes.is_empty() => markup::hashes(&Hash::labelled(&sample.hashes)),
        Some(hash) => markup::hash(&format!("{} of it or its report", hash.algorithm.name()), &hash.digits),
        None => aside("Its record states no hash."),
    }
}

fn two_places(value: f64) -> String {
    format!("{value:.2}")
}

fn behaviours(all: &[Behaviour]) -> String {
    let row = |behaviour: &Behaviour| {
        let mut name = markup(&behaviour.rule);
        name.extend((!behaviour.built_in).then_some(" (your rule)"));
        name.extend(behaviour.techniques.iter().map(|id| element("code", &attack::title(id))));
        if !behaviour.tasks.is_empty() {
            name += &element("code", &format!("Tasks: {}", behaviour.tasks.join(", ")));
        }
        name.extend(behaviour.runtime.iter().map(|runtime| element("code", &format!("In {runtime}"))));
        let mut sites = behaviour.sites.iter().map(|site| element("code", &site.line())).join("");
        if !behaviour.sites.is_empty() && behaviour.count as usize > behaviour.sites.len() {
            sites += &format!("It matched {} times in all.", behaviour.count);
        }
        format!("<tr><td>{name}</td>{}<td>{sites}</td></tr>\n", element("td", behaviour.basis.title()))
    };
    let evidence = if all.iter().any(|behaviour| !behaviour.sites.is_empty()) { "Evidence" } else { "" };
    table_of("behaviours", &["Behaviour", "Basis", evidence], all.iter().map(row).collect())
}

fn indicators(all: &Indicators) -> String {
    let more = (all.count as usize).saturating_sub(all.values.len());
    let more = (more > 0).then(|| format!("and {more} more, which were not kept"));
    element("p", &all.title()) + &list(all.values.iter().chain(&more))
}

fn claims(sample: &ShownSample) -> String {
    let claims = &sample.claims;
    let pairs = |header, pairs: &[(String, String)]| table(header, pairs.iter().cloned().map(<[String; 2]>::from));
    [
        paragraphs((!claims.families.is_empty()).then(|| format!("Families: {}", claims.families.join(", ")))),
        pairs(&["Configuration", "Value"], &claims.configuration),
        pairs(&["Signature", "Description"], &claims.signatures),
        list(&sample.stated_tasks),
    ]
    .concat()
}

fn inference(inference: &Inference) -> String {
    let evidence = |evidence: &Evidence| {
        let verb = if evidence.present { "Has" } else { "Lacks" };
        [format!("{verb} {}", evidence.attribute), percent(evidence.in_family), percent(evidence.elsewhere)]
    };
    let neighbour = |known: &Neighbour| {
        let copies = if known.copies > 1 { format!(" and {} the same", known.copies - 1) } else { String::new() };
        [known.id.clone() + &copies, known.family.clone(), two_places(known.similarity), two_places(known.weight)]
    };
    [
        element("p", &inference.coverage),
        ranking(&["Family", "Probability", "", ""], &inference.families, ["family", "families"]),
        ranking(&["Inferred task", "Probability", "Base rate", ""], &inference.tasks, ["task", "tasks"]),
        table(&["Attribute", "In the family", "Elsewhere"], inference.evidence.iter().map(evidence)),
        table(&["Nearest known sample", "Family", "Similarity", "Weight"], inference.neighbours.iter().map(neighbour)),
    ]
    .concat()
}

fn ranking(header: &[&str], all: &[Inferred], [one, many]: [&str; 2]) -> String {
    let (listed, faint): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.is_likely || it.probability >= FAINTEST);
    let row = |it: &Inferred| {
        let (base_rate, mark) = (it.base_rate.map(two_places), if it.is_likely { "likely" } else { "" });
        [it.name.clone(), two_places(it.probability), base_rate.unwrap_or_default(), mark.to_owned()]
    };
    let mut html = table(header, listed.into_iter().map(row));
    if !faint.is_empty() {
        html += &aside(&format!("This leaves out {} under {FAINTEST}.", counted(faint.len(), one, many)));
    }
    html
}
