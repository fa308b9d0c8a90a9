//! A lineage as its report tells it: in words, as a history, and step by step.

use itertools::Itertools;

use super::gather::{Hashes, hashes_of};
use crate::{
    analysis::{
        Disclosure,
        lineage::{Compare, Course, Lineage, LineageStudy, Scope, Status, Tree},
    },
    job::Context,
    lineage::{LineageModel, SURE, changes::Explanation},
    text::{counted, few, shorten},
};

/// How many functions a step lists, how many attributes of each kind, and how many characters of each.
const MOST: [usize; 3] = [5, 6, 90];

pub(super) struct Case {
    /// A paragraph each.
    pub summary: Vec<String>,
    /// Each family's name and rows.
    pub histories: Vec<(String, Vec<Row>)>,
    /// The width of the lanes, in heights of a row.
    pub lanes: f64,
    pub files: Vec<File>,
    pub steps: Vec<Step>,
    /// For each family, its name and a row for each behaviour: its name, where it enters and where it leaves.
    pub behaviours: Vec<(String, Vec<[String; 3]>)>,
    /// What is annotated, and the tags and the note.
    pub notes: Vec<(String, Vec<String>)>,
    pub doubts: Vec<String>,
    pub method: Vec<&'static str>,
}

pub(super) struct Row {
    pub svg: String,
    /// The name, the date, the platforms, the parent's probability, and what changed.
    pub cells: [String; 5],
}

pub(super) struct Step {
    pub title: String,
    pub sentences: Vec<String>,
    /// Each change, with its details.
    pub items: Vec<(String, Vec<String>)>,
}

pub(super) struct File {
    pub name: String,
    pub hashes: Vec<String>,
    /// The version, the date, and the platform or format.
    pub cells: [String; 3],
}

impl Case {
    /// All names and notes come from `shared`, the copy of `study`. Of `study` come only counts, unless evidence is
    /// disclosed.
    pub fn new(
        [study, shared]: [&LineageStudy; 2],
        disclosure: &Disclosure,
        hashes: &Hashes,
        context: &Context,
    ) -> Option<Self> {
        let (result, tree) = (&**shared.result.as_ref()?, shared.tree()?);
        let (lanes, name) = (tree.lanes(result), |version: usize| shared.version_name(version));
        let date = |version: usize| result.versions[version].date.map(|date| date.period().day()).unwrap_or_default();
        let (mut rows, mut steps) = (Vec::new(), Vec::new());
        for (done, row) in lanes.rows.iter().enumerate() {
            context.crew.report("Writing the report", done as f64 / lanes.rows.len() as f64);
            let (child, mut line, mut odds) = (row.node, result.why_unplaced(row.node), Vec::new());
            for &parent in &tree.parents[child] {
                let probability = result.estimate.probability(parent, child);
                let explanation = Compare::in_tree(study, &tree, parent, child).map(|it| it.explain(context));
                let headline = explanation.as_ref().map(|it| it.headline(disclosure.evidence));
                let mut sentences = vec![format!("The probability of this parent is {probability:.2}.")];
                sentences.extend(result.grounds(parent, child).into_iter().chain(result.reading_note(parent, child)));
                sentences.extend(headline.iter().map(|headline| format!("Changed: {headline}.")));
                sentences.extend(result.behaviours.sentences(&tree, child).into_iter().filter(|_| odds.is_empty()));
                let tasks = shared.new_tasks(parent, child);
                sentences.extend((!tasks.is_empty()).then(|| format!("Tasks that appear here: {}.", tasks.join(", "))));
                let items = explanation.filter(|_| disclosure.evidence).map(|it| evidence(&it)).unwrap_or_default();
                steps.push(Step { title: format!("{} → {}", name(parent), name(child)), sentences, items });
                line = line.or(headline);
                odds.push(format!("{probability:.2}"));
            }
            let platforms = result.versions[child].platforms.join(", ");
            let cells = [name(child), date(child), platforms, odds.join(", "), line.unwrap_or_default()];
            rows.push((child, Row { svg: lanes.svg(row, tree.is_doubtful[child], false), cells }));
        }
        let order = rows.iter().map(|(version, _)| *version).collect_vec();
        let file = |(version, file): (usize, usize)| {
            let file = &result.files[file];
            // Which of several platforms is this file's shows in its format.
            let platform = result.versions[version].platforms.iter().exactly_one().ok().cloned();
            let standing = (file.status != Status::Read).then(|| file.standing());
            let cells = [
                name(version),
                date(version),
                platform.into_iter().chain([file.format.clone()]).chain(standing).join("; "),
            ];
            File { name: file.id.clone(), hashes: hashes_of(hashes, &file.hash), cells }
        };
        let files = order.iter().flat_map(|&it| result.versions[it].files.iter().map(move |&file| (it, file)));
        let by_family = rows.into_iter().chunk_by(|(version, _)| result.versions[*version].family);
        let history = |(_, rows): (_, itertools::Group<_, _, _>)| {
            let (versions, rows): (Vec<usize>, Vec<Row>) = Iterator::unzip(rows);
            (shared.family_name(versions[0]), rows)
        };
        Some(Self {
            summary: summary(shared, result, &tree),
            histories: by_family.into_iter().map(history).collect(),
            lanes: lanes.aspect(),
            files: files.map(file).collect(),
            steps,
            behaviours: result.families().iter().map(|family| courses(shared, result, &tree, family)).collect(),
            notes: notes(shared, result, &order),
            doubts: doubts(shared, result, &tree, &order),
            method: method(result.setup.model),
        })
    }
}

fn summary(study: &LineageStudy, result: &Lineage, tree: &Tree) -> Vec<String> {
    let (families, alone): (Vec<_>, Vec<_>) = result.families().into_iter().partition(|family| family.len() > 1);
    let children = tree.parents.iter().flatten().counts();
    let describe = |family: &Vec<usize>| {
        let versions = || family.iter().map(|&version| &result.versions[version]);
        let platforms = versions().flat_map(|version| version.platforms.iter().cloned()).unique().collect_vec();
        let platforms = (!platforms.is_empty()).then(|| format!(" for {}", few(platforms, 4)));
        let trusted = family.iter().filter(|&&version| result.suspicion(version).is_none());
        let dates = trusted.filter_map(|&version| Some(result.versions[version].date?.period())).minmax().into_option();
        let dates = dates.map(|(first, last)| format!(", dated from {} to {}", first.day(), last.day()));
        let named = |test: &dyn Fn(&usize) -> bool| {
            family.iter().filter(|it| test(it)).map(|&it| study.version_name(it)).collect_vec()
        };
        let (roots, tips) = (named(&|&it| tree.parents[it].is_empty()), named(&|it| !children.contains_key(it)));
        let shape = match tips.len() {
            1 => format!("runs in one line to {}", tips[0]),
            count => format!("parts into {count} branches, which end in {}", few(tips, 8)),
        };
        let merges = named(&|&it| tree.parents[it].len() > 1);
        let merges = (!merges.is_empty()).then(|| format!(" Branches merge in {}.", few(merges, 4)));
        let links = family.iter().flat_map(|&to| tree.parents[to].iter().map(move |&from| (from, to)));
        let sure = links.clone().filter(|&(from, to)| result.estimate.probability(from, to) >= SURE).count();
        let certainty = format!(
            " Of its {}, {sure} have a probability of {SURE} or more.",
            counted(links.count(), "step", "steps")
        );
        format!(
            "{} has {} versions{}{}. It starts with {} and {shape}.{}{}",
            study.family_name(family[0]),
            family.len(),
            platforms.unwrap_or_default(),
            dates.unwrap_or_default(),
            few(roots, 3),
            merges.unwrap_or_default(),
            if result.setup.model.is_probabilistic() { &certainty } else { "" },
        )
    };
    let alone = alone.iter().map(|family| study.version_name(family[0])).collect_vec();
    let alone = (!alone.is_empty()).then(|| format!("No relative was found for {}.", few(alone, 8)));
    families.iter().map(describe).chain(alone).collect()
}

fn courses(study: &LineageStudy, result: &Lineage, tree: &Tree, family: &[usize]) -> (String, Vec<[String; 3]>) {
    let names =
        |versions: &[usize]| few(versions.iter().map(|&version| study.version_name(version)).collect(), MOST[1]);
    let row = |course: &Course| {
        let first = (!course.first.is_empty()).then(|| format!("already in {}", names(&course.first)));
        let entering = first.into_iter().chain((!course.entering.is_empty()).then(|| names(&course.entering)));
        [result.behaviours.title(course.behaviour), entering.format("; ").to_string(), names(&course.leaving)]
    };
    (study.family_name(family[0]), result.behaviours.courses(tree, family).iter().map(row).collect())
}

fn evidence(explanation: &Explanation) -> Vec<(String, Vec<String>)> {
    let [functions, items, length] = MOST;
    let listed = explanation.functions.iter().take(functions).map(|function| {
        let head = format!(
            "Function {}, {} ({})",
            shorten(&function.name, length),
            function.fate.title(),
            function.measures()
        );
        (head, function.sentences(items / 2).iter().map(|line| shorten(line, 3 * length)).collect())
    });
    let mut lines = Vec::new();
    let more = explanation.functions.len().saturating_sub(functions);
    lines.extend((more > 0).then(|| counted(more, "more function", "more functions")));
    for (view, changes) in &explanation.texts {
        for group in changes.chunk_by(|one, other| one.fate == other.fate) {
            let texts = group.iter().map(|change| format!("“{}”", shorten(&change.text, length))).collect();
            lines.push(format!("{}, {}: {}", view.title(), group[0].fate.title(), few(texts, items)));
        }
    }
    let parts = explanation.parts.iter().map(|(_, change)| format!("{} {}", change.fate.title(), change.text));
    let lists = [("Tools and libraries", explanation.libraries.clone()), ("Parts", parts.collect())];
    let lists = lists.into_iter().filter(|(_, all)| !all.is_empty());
    lines.extend(lists.map(|(title, all)| format!("{title}: {}", few(all, items))));
    lines.extend(explanation.facts.iter().map(|fact| shorten(fact, 3 * length)));
    listed.chain(lines.into_iter().map(|line| (line, Vec::new()))).collect()
}

fn notes(study: &LineageStudy, result: &Lineage, order: &[usize]) -> Vec<(String, Vec<String>)> {
    let families = result.families().into_iter().map(|it| (study.family_name(it[0]), Scope::Family(it[0])));
    let versions = order.iter().map(|&version| (study.version_name(version), Scope::Version(version)));
    let written = families.chain(versions).map(|(name, scope)| {
        let annotation = study.annotation(&scope);
        let tags = (!annotation.tags.is_empty()).then(|| format!("Tags: {}", annotation.tags.join(", ")));
        (name, tags.into_iter().chain(annotation.note.lines().map(str::to_owned)).collect_vec())
    });
    written.filter(|(_, lines)| !lines.is_empty()).collect()
}

fn doubts(study: &LineageStudy, result: &Lineage, tree: &Tree, order: &[usize]) -> Vec<String> {
    let of = |&version: &usize| {
        let unsure = tree.parent(version).filter(|&parent| result.estimate.probability(parent, version) < SURE);
        let unsure = unsure.map(|_| {
            let options = result.estimate.parents(version).into_iter().take(3).filter(|edge| edge.probability >= 0.05);
            let options = options.map(|edge| format!("{} {:.2}", study.version_name(edge.from), edge.probability));
            let none = Some(result.estimate.no_parent[version]).filter(|&none| none >= 0.05);
            format!(
                "its parent is uncertain ({})",
                options.chain(none.map(|it| format!("none here {it:.2}"))).join(", ")
            )
        });
        let by_dates = tree.parent(version).filter(|&parent| result.is_by_dates(parent, version));
        let hidden = result.versions[version].hidden.iter().map(|view| view.title().to_lowercase()).join(", ");
        let borrowing = result.borrowings.iter().find(|borrowing| borrowing.to == version);
        let doubts = [
            unsure,
            by_dates.map(|_| "only the order of the dates picks its parent".to_owned()),
            result.suspicion(version).map(|cause| format!("its date is suspect, as {cause}")),
            (!hidden.is_empty()).then(|| format!("these were left out as hidden or scrambled: {hidden}")),
            borrowing.map(|it| format!("much of its new code was already in {}", study.version_name(it.from))),
            result.why_unplaced(version).map(|cause| format!("it is unplaced: {cause}")),
        ];
        let doubts = doubts.into_iter().flatten().join("; ");
        (!doubts.is_empty()).then(|| format!("{}: {doubts}.", study.version_name(version)))
    };
    result.limitations().into_iter().map(str::to_owned).chain(order.iter().filter_map(of)).collect()
}

fn method(model: LineageModel) -> Vec<&'static str> {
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
        crate::analysis::lineage::MEANING,
        "Shared code shows descent, and not who wrote it. Nothing here is a verdict on whether a file is malicious.",
    ]
}
