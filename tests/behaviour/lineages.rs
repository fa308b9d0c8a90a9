//! Where behaviours enter and leave a family.

use itertools::Itertools;
use stemma::{
    analysis::{Analysis, Disclosure, Study, lineage::LineageStudy},
    export::{Export, Format},
    job::Job,
};

use super::common::{self, compile::compile};

#[test]
fn a_behaviour_enters_with_one_version_and_leaves_with_another() {
    let version = |number: usize| {
        let body = (0..40 + 4 * number)
            .map(|it| format!("int f{it}(int x) {{ return puts(\"the message of step {it}\") + x % {}; }}", it + 3));
        let extra = if (1..=2).contains(&number) { "unlink(\"/tmp/scratch file\");" } else { "" };
        let source = format!("{} int main() {{ getenv(\"HOME\"); {extra} }}", body.format("\n"));
        common::items(&format!("v{number}"), compile(&source, &["-O0"]))
    };
    let dates = format!("sample,date\n{}", (0..4).map(|it| format!("v{it},202{it}-01-01")).join("\n"));
    let mut study = LineageStudy::default();
    study.receive((0..4).flat_map(version).chain(common::items("dates.csv", dates)).collect());
    study.record(study.job().finish(&common::context()).unwrap());

    let shared = study.for_sharing(&Disclosure { names: true, ..Disclosure::default() });
    let reopened = stemma::saved::read(common::as_text(&shared).as_bytes()).unwrap().unwrap().lineage;
    let (result, tree) = (reopened.result.as_ref().unwrap(), reopened.tree().unwrap());
    let names = |versions: &[usize]| versions.iter().map(|&version| &result.versions[version].name).join(" ");
    let courses = result.behaviours.courses(&tree, &result.order).into_iter().map(|it| {
        format!(
            "{}: {} in, [{}] [{}] [{}]",
            result.behaviours.title(it.behaviour),
            it.holders,
            names(&it.first),
            names(&it.entering),
            names(&it.leaving)
        )
    });
    assert_eq!(
        courses.collect_vec(),
        ["delete files (can do): 2 in, [] [v1] [v3]", "read environment variables (can do): 4 in, [v0] [] []"]
    );

    let (analysis, now, disclosure) = (Analysis::of(study), common::options().now, Disclosure::default());
    let job = Export { analysis, format: Format::Html, areas: Vec::new(), disclosure, focus: Default::default(), now };
    let html = String::from_utf8(job.finish(&common::context()).unwrap().bytes).unwrap();
    assert!(html.contains("Behaviours that leave here: delete files (can do).") && html.contains("<th>Enters at</th>"));
}
