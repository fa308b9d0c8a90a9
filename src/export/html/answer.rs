//! The report's part on new samples, and on the evaluation of the library.

use itertools::Itertools;

use super::{FAINTEST, element, list, paragraphs, part, table};
use crate::{
    behaviour::{attack, summary},
    export::finding::{Finding, Subject},
    figure::Figure,
    identify::evaluation::{Score, title},
    sample::{Behaviour, Site},
    text::markup,
};

/// The most places that are quoted for one behaviour, and the most indicators of one kind.
const MOST: [usize; 2] = [2, 40];

pub(super) fn all(finding: &Finding) -> String {
    let answers = finding.nodes.iter().map(|node| answer(finding, node)).join("");
    let notice = paragraphs((!finding.nodes.is_empty()).then_some(attack::NOTICE));
    answers + &evaluation(finding) + &notice
}

fn answer(finding: &Finding, node: &Subject) -> String {
    let observed = &node.observed;
    let roles = node.roles.iter().filter(|role| role.probability >= FAINTEST);
    let roles = roles.map(|role| [role.name.clone(), format!("{:.2}", role.probability), role.reasons.join(", ")]);
    let tactics = summary::by_tactic(observed.findings());
    let digest = summary::digest(observed).into_iter().map(|all| {
        let more = (all.count as usize).saturating_sub(MOST[1]);
        let values = all.values.iter().take(MOST[1]).cloned().chain((more > 0).then(|| format!("and {more} more")));
        element("p", &all.title()) + &list(&values.collect_vec())
    });
    let pairs = |header, pairs: &[(String, String)]| table(header, pairs.iter().cloned().map(Into::into));
    let claims = [
        paragraphs(
            (!observed.claims.families.is_empty())
                .then(|| format!("Families: {}", observed.claims.families.join(", "))),
        ),
        pairs(["Configuration", "Value"], &observed.claims.configuration),
        pairs(["Signature", "Description"], &observed.claims.signatures),
        list(&node.stated_tasks),
    ];
    let skipped =
        observed.skipped.iter().into_group_map_by(|it| it.reason()).into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    let skipped = skipped.map(|(reason, rules)| [rules.iter().map(|it| &it.rule).join("; "), reason]);
    [
        element("h3", &node.name),
        paragraphs(node.summary.iter().chain(&node.remarks)),
        part("h4", "Likely roles", table(["Role", "Probability", "Because it can"], roles)),
        tactics.iter().map(|(tactic, all)| part("h4", tactic, behaviours(all))).collect(),
        part("h4", "Indicators", digest.collect()),
        part("h4", "The report says", claims.concat()),
        part("h4", "Inferred from the library", inferred(finding, node)),
        part(
            "h4",
            "In runtime code, and no findings",
            paragraphs(observed.in_runtime().next().map(|_| observed.in_runtime().map(|it| &it.rule).join("; "))),
        ),
        part("h4", "Your rules that were skipped", table(["Rules", "Why"], skipped)),
    ]
    .concat()
}

fn behaviours(all: &[&Behaviour]) -> String {
    let row = |behaviour: &&Behaviour| {
        let techniques = behaviour.techniques.iter().map(|id| element("code", &attack::title(id))).join("");
        let sites = behaviour.sites.iter().take(MOST[0]).map(Site::line).map(|line| element("code", &line)).join("");
        let own = if behaviour.built_in { "" } else { " (your rule)" };
        format!(
            "<tr><td>{}{own}{techniques}</td>{}<td>{sites}</td></tr>\n",
            markup(&behaviour.rule),
            element("td", behaviour.basis.title())
        )
    };
    let evidence = if all.iter().any(|it| !it.sites.is_empty()) { "Evidence" } else { "" };
    let head = ["Behaviour", "Basis", evidence].map(|title| element("th", title)).concat();
    format!(
        "<div class=\"behaviours\"><table><thead><tr>{head}</tr></thead>\n<tbody>\n{}</tbody></table></div>\n",
        all.iter().map(row).join("")
    )
}

fn inferred(finding: &Finding, node: &Subject) -> String {
    let two = |value: f64| format!("{value:.2}");
    let is_shown = |(_, probability): &&(String, f64)| *probability >= FAINTEST;
    let families = node.families.iter().filter(is_shown).map(|(name, probability)| [name.clone(), two(*probability)]);
    let tasks = node.tasks.iter().filter(is_shown).map(|(task, probability)| {
        let (base_rate, mark) =
            (finding.base_rates.get(task).copied(), if *probability >= finding.threshold { "likely" } else { "" });
        [attack::titled(task), two(*probability), base_rate.map(two).unwrap_or_default(), mark.to_owned()]
    });
    let known = node.neighbours.iter().map(|it| [it.id.clone(), it.family.clone(), two(it.similarity), two(it.weight)]);
    table(["Family", "Probability"], families)
        + &table(["Inferred task", "Probability", "Base rate", ""], tasks)
        + &table(["Nearest known sample", "Family", "Similarity", "Weight"], known)
        + &list(&node.evidence)
}

fn evaluation(finding: &Finding) -> String {
    let Some((evaluation, cautions)) = &finding.evaluation else { return String::new() };
    let row = |score: &Score| {
        let mut cells = [title(score.model).to_owned()].into_iter().chain(score.figures().map(|it| format!("{it:.3}")));
        Score::HEADERS.map(|_| cells.next().unwrap_or_default())
    };
    let words = cautions
        .iter()
        .map(|caution| format!("This evaluation is {}.", caution.title()))
        .chain([evaluation.description()]);
    let figure = format!("<figure>{}</figure>\n", evaluation.calibration_plot().svg());
    part("h3", "Evaluation", paragraphs(words) + &table(Score::HEADERS, evaluation.scores.iter().map(row)) + &figure)
}
