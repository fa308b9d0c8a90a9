//! A lineage in words: its summary, its doubts and its method.

use itertools::Itertools;

use crate::{
    analysis::lineage::{
        MEANING, Shown,
        shown::{Link, Standing},
    },
    export::html::FAINTEST,
    lineage::{LineageModel, SURE},
    text::{counted, few},
};

/// A paragraph for each family.
pub(super) fn summary(shown: &Shown) -> Vec<String> {
    let (families, alone): (Vec<_>, Vec<_>) = shown.families.iter().partition(|family| family.versions.len() > 1);
    let mut paragraphs = vec![shown.result.summary()];
    for family in families {
        let sentences = [extent(shown, &family.name, &family.versions), shape(shown, &family.versions)];
        paragraphs.push(sentences.into_iter().chain(certainty(shown, &family.versions)).join(" "));
    }
    let alone = alone.iter().map(|family| shown.name(family.versions[0]).to_owned()).collect_vec();
    paragraphs.extend((!alone.is_empty()).then(|| format!("No relative was found for {}.", few(alone, 8))));
    paragraphs
}

fn extent(shown: &Shown, name: &str, family: &[usize]) -> String {
    let mut sentence = format!("{name} has {} versions", family.len());
    let platforms =
        family.iter().flat_map(|&it| &shown.versions[it].platforms).unique().map(ToString::to_string).collect_vec();
    if !platforms.is_empty() {
        sentence += &format!(" for {}", few(platforms, 4));
    }
    let trusted = family.iter().filter(|&&version| shown.result.suspicion(version).is_none());
    let dates = trusted.filter_map(|&version| Some(shown.versions[version].date?.period()));
    if let Some((first, last)) = dates.minmax().into_option() {
        sentence += &format!(", dated from {} to {}", first.day(), last.day());
    }
    sentence + "."
}

fn shape(shown: &Shown, family: &[usize]) -> String {
    let parents = &shown.tree.parents;
    let children = family.iter().flat_map(|&version| &parents[version]).counts();
    let named = |test: &dyn Fn(usize) -> bool| {
        family.iter().filter(|&&it| test(it)).map(|&it| shown.name(it).to_owned()).collect_vec()
    };
    let (roots, tips) = (named(&|it| parents[it].is_empty()), named(&|it| !children.contains_key(&it)));
    let course = match tips.len() {
        1 => format!("runs in one line to {}", tips[0]),
        count => format!("parts into {count} branches, which end in {}", few(tips, 8)),
    };
    let merges = named(&|it| parents[it].len() > 1);
    let merges = if merges.is_empty() { String::new() } else { format!(" Branches merge in {}.", few(merges, 4)) };
    format!("It starts with {} and {course}.{merges}", few(roots, 3))
}

fn certainty(shown: &Shown, family: &[usize]) -> Vec<String> {
    let links = family.iter().flat_map(|&version| shown.parents(version));
    let (confirmed, inferred): (Vec<&Link>, Vec<&Link>) = links.partition(|link| link.standing == Standing::Confirmed);
    let mut sentences = Vec::new();
    if !confirmed.is_empty() {
        sentences.push(format!("The analyst confirmed {}.", counted(confirmed.len(), "step", "steps")));
    }
    if shown.result.setup.model.is_probabilistic() && !inferred.is_empty() {
        let sure = inferred.iter().filter(|link| link.probability >= SURE).count();
        let (steps, verb) =
            (counted(inferred.len(), "inferred step", "inferred steps"), if sure == 1 { "has" } else { "have" });
        sentences.push(format!("Of its {steps}, {sure} {verb} a probability of {SURE} or more."));
    }
    sentences
}

/// Those of the whole, and then those of each version in `order`.
pub(super) fn doubts(shown: &Shown, order: &[usize]) -> Vec<String> {
    let mut lines = shown.result.limitations().into_iter().map(str::to_owned).collect_vec();
    for &version in order {
        let doubts = doubts_of(shown, version);
        lines.extend((!doubts.is_empty()).then(|| format!("{}: {}.", shown.name(version), doubts.join("; "))));
    }
    for link in shown.links.iter().filter(|link| link.standing == Standing::Contrary) {
        let (from, to, probability) = (shown.name(link.from), shown.name(link.to), link.probability);
        lines.push(format!(
            "{from} → {to} ({probability:.2}) is not in the history: it closes a cycle with likelier edges."
        ));
    }
    lines
}

fn doubts_of(shown: &Shown, version: usize) -> Vec<String> {
    let (result, estimate, mut doubts) = (&shown.result, shown.estimate(), Vec::new());
    if let Some(link) = shown.parents(version).next() {
        if link.probability < SURE {
            let parents = estimate.parents(version).into_iter().take(3).map(|it| (shown.name(it.from), it.probability));
            let options = parents.chain([("none here", estimate.no_parent[version])]).filter(|it| it.1 >= FAINTEST);
            let options = options.map(|(name, probability)| format!("{name} {probability:.2}")).join(", ");
            doubts.push(format!("its parent is uncertain ({options})"));
        }
        if !shown.look.without_prior && result.is_by_dates(link.from, version) {
            doubts.push("only the order of the dates picks its parent".to_owned());
        }
    }
    doubts.extend(result.suspicion(version).map(|cause| format!("its date is suspect, as {cause}")));
    let hidden = result.versions[version].hidden.iter().map(|view| view.title().to_lowercase()).join(", ");
    doubts.extend((!hidden.is_empty()).then(|| format!("these were left out as hidden or scrambled: {hidden}")));
    let borrowing = result.borrowings.iter().find(|it| it.to == version && !shown.look.without_prior);
    doubts.extend(borrowing.map(|it| format!("much of its new code was already in {}", shown.name(it.from))));
    doubts.extend(result.why_unplaced(version).map(|cause| format!("it is unplaced: {cause}")));
    doubts
}

pub(super) fn method(model: LineageModel) -> Vec<&'static str> {
    let inference = match model {
        LineageModel::Inheritance => {
            "A history is likelier if each step changes little, if programs grow, and if it agrees with the dates and \
             with the versions of compilers and libraries. Any date may be wrong. The probability of a step is its \
             share of all histories, weighed in this way and sampled by Markov chain Monte Carlo."
        }
        LineageModel::Paper => {
            "The history is a Bayesian network over the versions, with the dates as a prior on their order (Oyen, \
             Anderson, Sentz and Anderson-Cook, 2017)."
        }
        _ => "The history is the one graph that the model named under Settings gives. It has no probabilities.",
    };
    vec![
        "No sample was run. Each file was decoded for its functions, imports and strings, and any sandbox report was \
         read beside it. Code of known runtimes and libraries was set aside, and programs were put in one family if \
         enough of their own code or text is related. Copies, and builds of one release for several platforms, count \
         as one version.",
        inference,
        MEANING,
        "Shared code shows descent, and not who wrote it. Nothing here is a verdict on whether a file is malicious.",
    ]
}
