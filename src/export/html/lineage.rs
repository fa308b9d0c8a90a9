//! The report's part on a lineage.

use itertools::Itertools;

use super::{
    beliefs,
    markup::{self, aside, cells, element, figure, list, paragraphs, part, table, table_of},
    settings,
    steps::{self, Step},
    story,
};
use crate::{
    analysis::lineage::{Annotation, Course, LineageStudy, Shown, Status, shown::Standing},
    export::{Export, diagram, document::Document},
    figure::lanes::{Lanes, Row},
    job::Context,
    sample::Mark,
    text::{few, markup},
};

/// The graph of a larger lineage cannot be read on one page, and its history says as much.
const MOST_DRAWN: usize = 16;
/// The most versions that are named in one cell.
const MOST_NAMED: usize = 6;

pub(super) fn write(
    export: &Export,
    document: &Document,
    (study, shown): (&LineageStudy, &Shown),
    context: &Context,
) -> String {
    let (lanes, steps) = (shown.tree.lanes(&shown.result), steps::all(export, (study, shown), context));
    let order = lanes.rows.iter().map(|row| row.node).collect_vec();
    let graph = match shown.versions.len() {
        ..=MOST_DRAWN => figure(&document.figure()),
        _ => aside("This report leaves out the graph, which is too large for a page."),
    };
    let setup = &shown.result.setup;
    let used = [
        ("model", setup.model.to_string()),
        ("views", setup.views.iter().map(|view| view.title()).join(", ")),
        ("dates", setup.use_dates.to_string()),
        ("seed", setup.seed.to_string()),
    ];
    let in_order = order.iter().flat_map(|&version| &steps[version]);
    [
        part("h3", "Summary", paragraphs(story::summary(shown))),
        part("h3", "History", history(shown, &lanes, &steps) + &graph),
        part("h3", "Behaviours", behaviours(shown)),
        part("h3", "The analyst's notes", notes(shown, &order)),
        part("h3", "Doubts", list(story::doubts(shown, &order))),
        part("h3", "Files that were not read whole", unread(shown)),
        part("h3", "What changed at each step", in_order.map(|it| step(shown, it)).collect()),
        part("h3", "Samples", files(shown, &order)),
        part("h3", "Method", paragraphs(story::method(setup.model))),
        beliefs(&setup.priors.renamed(study.version_namer())),
        settings(used.map(|(name, value)| [name.to_owned(), value])),
    ]
    .concat()
}

fn date(shown: &Shown, version: usize) -> String {
    shown.versions[version].date.map(|date| date.period().day()).unwrap_or_default()
}

fn history(shown: &Shown, lanes: &Lanes, steps: &[Vec<Step>]) -> String {
    let has_changes = steps.iter().flatten().any(|step| !step.changes.is_empty());
    let row = |row: &Row| {
        let version = row.node;
        let odds = steps[version].iter().map(|Step { link, .. }| match link.standing {
            Standing::Confirmed => "confirmed".to_owned(),
            Standing::Doubtful => format!("{:.2} (under the threshold)", link.probability),
            Standing::Found | Standing::Contrary => format!("{:.2}", link.probability),
        });
        let lines = match steps[version].first() {
            None => Vec::from_iter(shown.result.why_unplaced(version)),
            Some(step) if has_changes => step.changes.iter().map(|changes| changes.headline.clone()).collect(),
            Some(step) => Vec::from_iter(shown.result.shared(step.link.from, version).words()),
        };
        let platforms = shown.versions[version].platforms.iter().join(", ");
        format!(
            "<tr><td>{}</td>{}<td>{}</td></tr>\n",
            lanes.svg(row, shown.tree.is_doubtful[version], false),
            cells([shown.name(version), &date(shown, version), &platforms, &odds.format(", ").to_string()]),
            lines.iter().map(|line| markup(line)).join("<br>"),
        )
    };
    let columns = [("", 1.5 * lanes.aspect()), ("Version", 9.0), ("Date", 6.0), ("Platforms", 8.5), ("Parent", 5.5)];
    let columns = columns.map(|(title, width)| format!("<th style=\"width:{width:.1}em\">{title}</th>")).concat();
    let last = if has_changes { "What changed" } else { "In common with its parent" };
    let mut html = String::new();
    for rows in lanes.rows.chunk_by(|one, other| shown.versions[one.node].family == shown.versions[other.node].family) {
        html += &element("h4", shown.family_name(rows[0].node));
        html += &format!(
            "<table class=\"history\"><thead><tr>{columns}<th>{last}</th></tr></thead>\n<tbody>\n{}</tbody></table>\n",
            rows.iter().map(row).join("")
        );
    }
    html
}

fn behaviours(shown: &Shown) -> String {
    let behaviours = &shown.result.behaviours;
    let names = |versions: &[usize]| few(versions.iter().map(|&it| shown.name(it).to_owned()).collect(), MOST_NAMED);
    let row = |course: &Course| {
        let first = (!course.first.is_empty()).then(|| format!("already in {}", names(&course.first)));
        let mut entering = first.into_iter().chain((!course.entering.is_empty()).then(|| names(&course.entering)));
        [behaviours.title(course.behaviour), entering.join("; "), names(&course.leaving)]
    };
    let mut html = String::new();
    for family in &shown.families {
        let courses = behaviours.courses(&shown.tree, &family.versions);
        html += &part("h4", &family.name, table(&["Behaviour", "Enters at", "Leaves at"], courses.iter().map(row)));
    }
    html
}

fn notes(shown: &Shown, order: &[usize]) -> String {
    let written = |name: &str, Annotation { tags, note, .. }: &Annotation| {
        let tags = (!tags.is_empty()).then(|| format!("Tags: {}", tags.join(", ")));
        part("h4", name, paragraphs(tags.as_deref().into_iter().chain(note.lines())))
    };
    let families = shown.families.iter().map(|family| written(&family.name, &family.annotation));
    families.chain(order.iter().map(|&it| written(shown.name(it), &shown.versions[it].annotation))).collect()
}

fn unread(shown: &Shown) -> String {
    let mut rows = Vec::new();
    for version in &shown.versions {
        for file in version.files.iter().filter(|file| file.marks.contains(&Mark::CutShort)) {
            let consequence = format!("It is cut short, so what {} has past the cut is unknown.", version.name);
            rows.push([file.name.clone(), consequence]);
        }
    }
    for file in &shown.refused {
        let cause = if file.cause.is_empty() { String::new() } else { format!(": {}", file.cause) };
        rows.push([file.path.clone(), format!("It was refused, and is not in the lineage{cause}.")]);
    }
    table(&["File", "What became of it"], rows)
}

fn step(shown: &Shown, Step { link, sentences, changes }: &Step) -> String {
    let mark = diagram::mark(link.standing).map(|mark| format!(" ({mark})")).unwrap_or_default();
    let mut html = element("h4", &format!("{} → {}{mark}", shown.name(link.from), shown.name(link.to)));
    html += &element("p", &sentences.join(" "));
    for changes in changes {
        html += &element("p", &format!("Changed: {}.", changes.headline.trim_end_matches('.')));
        html += &paragraphs(&changes.caveat);
        let items = changes.items.iter().map(|(head, details)| format!("<li>{}{}</li>\n", markup(head), list(details)));
        html.extend((!changes.items.is_empty()).then(|| format!("<ul>{}</ul>", items.format(""))));
    }
    format!("<div class=\"step\">{html}</div>\n")
}

fn files(shown: &Shown, order: &[usize]) -> String {
    let mut rows = String::new();
    for &version in order {
        for file in &shown.versions[version].files {
            let mut hashes = markup::hashes(&file.hashes);
            if !file.input_sha256.is_empty() && diagram::sha256(&file.hashes) != Some(&file.input_sha256) {
                hashes += &format!("Read from a file with{}", markup::hash("SHA-256", &file.input_sha256));
            }
            let platform = file.platform.map(|platform| platform.to_string());
            let mut facts = platform.iter().chain([&file.format]).map(String::as_str).collect_vec();
            facts.extend(
                (![Status::Read, Status::OtherPlatform].contains(&file.status)).then_some(file.standing.as_str()),
            );
            facts.extend(file.marks.iter().map(|mark| mark.title()));
            let route = shown.result.files[file.index].nesting.route().map(|route| format!("wrapper: {route}"));
            facts.extend(route.as_deref());
            for wrapper in shown.result.files[file.index].nesting.wrappers() {
                hashes += &format!("Within a file with{}", markup::hash("SHA-256", wrapper.sha256()));
            }
            let others = cells([shown.name(version), &facts.join("; ")]);
            rows += &format!("<tr><td>{}{hashes}</td>{others}</tr>\n", markup(&file.name));
        }
    }
    table_of("files", &["File, with its program's hashes", "Version", "Platform and format"], rows)
}
