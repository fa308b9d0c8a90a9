//! The HTML report.

use itertools::Itertools;
use stemma::{
    analysis::{Analysis, Area, Study, identify::IdentifyStudy},
    export::{Focus, Format},
    job::Job,
    sample::Site,
    text::markup,
    workspace,
};

use super::{
    parsing::matches,
    support::{EVERYTHING, Folder, NAMES, export, releases, saved},
};
use crate::{
    common,
    shell::command::{IDENTIFY, fixture},
};

fn report(analysis: &Analysis) -> String {
    export(analysis, Format::Html, EVERYTHING, &Focus::default())
}

#[test]
fn a_lineages_report_has_each_platforms_changes_or_those_in_view() {
    let folder = Folder::new();
    let analysis = releases(&folder, "");
    let changes = |html: &str| {
        matches(r"<p>Changed: ([^:]+): ([^<]*)</p>", html).iter().map(|it| it.map(str::to_owned)).collect_vec()
    };
    let all = changes(&report(&analysis));
    let platforms = &analysis.lineage.result.as_ref().unwrap().versions[0].platforms;
    assert!(
        all.iter()
            .map(|[platform, _]| platform.clone())
            .sorted()
            .eq(platforms.iter().map(ToString::to_string).sorted()),
        "{all:?}"
    );
    assert_ne!(all[0][1], all[1][1]);
    for told in all {
        let output = folder.command("export saved.json --format html --evidence --platform").arg(&told[0]).output();
        let html = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(html.contains(&format!("Its changes are those on {}.", told[0])));
        assert_eq!(changes(&html), [told]);
    }
    // A shared copy has no samples to compare, and heads the column for what it holds.
    let shared = report(&analysis.for_sharing(&[Area::Lineage], &NAMES));
    assert!(shared.contains("<th>In common with its parent</th>") && !shared.contains("<th>What changed</th>"));
}

#[test]
fn a_lineages_report_lists_refused_and_cut_files_and_labels_every_hash() {
    let folder = Folder::new();
    let whole = std::fs::read(fixture("programs/native/mingw.exe")).unwrap();
    folder.write("case/partial.exe", &whole[..whole.len() / 2]);
    let analysis = releases(&folder, "");
    let html = report(&analysis);
    assert_eq!(
        matches(r"<td>\S*?([\w.]+)</td>\n<td>It (is cut short|was refused)", &html),
        [["partial.exe", "is cut short"], ["broken.json", "was refused"]]
    );
    for sample in analysis.lineage.samples.iter().filter(|sample| sample.build.is_some()) {
        for (label, hash) in ["MD5", "SHA-1", "SHA-256"].iter().zip(sample.hashes.iter().sorted_by_key(|it| it.len())) {
            assert!(html.contains(&format!("<b>{label}</b> {hash}<")), "{label} of {}", sample.id);
        }
    }
}

#[test]
fn an_identifications_report_holds_what_the_page_shows_or_says_what_it_leaves_out() {
    let mut analysis = workspace::demo_report();
    let study = analysis.study_mut::<IdentifyStudy>();
    study.record(study.job().finish(&common::context()).unwrap());
    let (html, shown) = (report(&analysis), analysis.identify.shown().unwrap());
    let sample = &shown.samples[0];
    let sites = sample.behaviours().flat_map(|behaviour| &behaviour.sites).map(Site::line).collect_vec();
    let indicators = sample.indicators.iter().flat_map(|all| &all.values);
    for text in sites.iter().chain(indicators).chain(&sample.summary).chain(&sample.hashes).chain([&sample.hash]) {
        assert!(html.contains(&markup(text)), "{text}");
    }
    let plain = export(&analysis, Format::Html, NAMES, &Focus::default());
    assert!(!plain.contains(&markup(&sites[0])) && plain.contains("leaves out the places where rules matched"));
}

#[test]
fn a_report_holds_the_whole_evaluation() {
    let folder = Folder::new();
    saved(&folder, IDENTIFY);
    let analysis = saved(&folder, "evaluate --library saved.json");
    let (html, evaluation) = (report(&analysis), analysis.identify.evaluation.as_ref().unwrap());
    for comparison in &evaluation.comparisons {
        assert!(html.contains(&markup(&comparison.title())));
    }
    for part in ["F1 by family", "Calibration", "Similarity of tasks", "Similarity of attributes"] {
        assert!(html.contains(part), "{part}");
    }
}
