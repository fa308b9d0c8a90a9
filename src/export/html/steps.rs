//! What changed from each parent to its child, on each platform in view.

use itertools::Itertools;

use crate::{
    analysis::lineage::{
        LineageStudy, Shown,
        shown::{Link, Standing},
    },
    export::Export,
    job::Context,
    lineage::changes::Explanation,
    sample::Mask,
    text::{counted, few, shorten},
};

const MOST_FUNCTIONS: usize = 5;
/// Of each kind of attribute.
const MOST_LISTED: usize = 6;
/// A longer name or string is cut.
const LONGEST_QUOTE: usize = 90;
const LONGEST_SENTENCE: usize = 270;

pub(super) struct Step {
    pub link: Link,
    pub sentences: Vec<String>,
    /// There are none if the samples are not here.
    pub changes: Vec<Changes>,
}

/// What changed on one platform.
pub(super) struct Changes {
    /// It starts with the platform, if that needs saying.
    pub headline: String,
    /// Why other changes are unknown.
    pub caveat: Option<String>,
    /// Each change, with its details. They are evidence.
    pub items: Vec<(String, Vec<String>)>,
}

/// The steps into each version. `shared` is the copy that `shown` is made from. Of the samples themselves come only
/// counts, unless evidence is disclosed.
pub(super) fn all(export: &Export, (shared, shown): (&LineageStudy, &Shown), context: &Context) -> Vec<Vec<Step>> {
    let (study, has_evidence) = (&*export.analysis.lineage, export.disclosure.evidence);
    let mask = study.mask(&export.disclosure);
    let step = |link: &Link| {
        let mut changes = Vec::new();
        for compare in shown.comparisons(study, link.from, link.to) {
            let explanation = compare.explain(context);
            let platform = compare.platform().map(|platform| format!("{platform}: ")).unwrap_or_default();
            changes.push(Changes {
                headline: platform + &mask.text(&explanation.headline(has_evidence)),
                caveat: explanation.caveat.clone(),
                items: if has_evidence { items(&explanation, &mask) } else { Vec::new() },
            });
        }
        Step { link: *link, sentences: sentences(shared, shown, link), changes }
    };
    let steps = |child: usize| {
        context.crew.report("Writing the report", child as f64 / shown.versions.len() as f64);
        shown.parents(child).map(step).collect()
    };
    (0..shown.versions.len()).map(steps).collect()
}

fn sentences(study: &LineageStudy, shown: &Shown, link: &Link) -> Vec<String> {
    let (result, Link { from, to, probability, .. }) = (&shown.result, *link);
    let mut sentences = vec![match link.standing {
        Standing::Confirmed => "The analyst confirmed this parent, so its probability is no finding.".to_owned(),
        Standing::Doubtful => format!("This is the likeliest parent, but {probability:.2} is under the threshold."),
        Standing::Found | Standing::Contrary => format!("The probability of this parent is {probability:.2}."),
    }];
    sentences.extend(result.grounds(from, to).into_iter().chain(result.reading_note(from, to)));
    if shown.tree.parent(to) == Some(from) {
        sentences.extend(result.behaviours.describe(&shown.versions[to].turn));
    }
    let tasks = study.new_tasks(from, to);
    sentences.extend((!tasks.is_empty()).then(|| format!("Tasks that appear here: {}.", tasks.join(", "))));
    sentences
}

fn items(explanation: &Explanation, mask: &Mask) -> Vec<(String, Vec<String>)> {
    // A name that is cut first would no longer be masked.
    let quote = |text: &str, most: usize| shorten(&mask.text(text), most);
    let mut items = Vec::new();
    for function in explanation.functions.iter().take(MOST_FUNCTIONS) {
        let name = quote(&function.name, LONGEST_QUOTE);
        let details = function.sentences(MOST_LISTED / 2).iter().map(|line| quote(line, LONGEST_SENTENCE)).collect();
        items.push((format!("Function {name}, {} ({})", function.fate.title(), function.measures()), details));
    }
    let more = explanation.functions.len().saturating_sub(MOST_FUNCTIONS);
    let mut lines = Vec::from_iter((more > 0).then(|| counted(more, "more function", "more functions")));
    for (view, changes) in &explanation.texts {
        for group in changes.chunk_by(|one, other| one.fate == other.fate) {
            let texts = group.iter().map(|change| format!("“{}”", quote(&change.text, LONGEST_QUOTE))).collect();
            lines.push(format!("{}, {}: {}", view.title(), group[0].fate.title(), few(texts, MOST_LISTED)));
        }
    }
    let parts = explanation.parts.iter().map(|(_, change)| format!("{} {}", change.fate.title(), change.text));
    for (title, all) in [("Tools and libraries", explanation.libraries.clone()), ("Parts", parts.collect_vec())] {
        lines.extend((!all.is_empty()).then(|| format!("{title}: {}", mask.text(&few(all, MOST_LISTED)))));
    }
    lines.extend(explanation.facts.iter().map(|fact| quote(fact, LONGEST_SENTENCE)));
    items.extend(lines.into_iter().map(|line| (line, Vec::new())));
    items
}
