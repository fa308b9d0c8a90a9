//! Rules and lists of symbols, which are for one version or family; and the words of refusals and remarks.

use itertools::Itertools;
use stemma::{
    analysis::{Area, network::NetworkStudy},
    export::{Choice, Focus, Format},
    workspace,
};

use super::support::{Folder, NAMES, releases, try_export};

#[test]
fn a_choice_that_has_gone_is_not_offered_and_each_file_is_named_for_its_choice() {
    let analysis = releases(&Folder::new(), "");
    let gone = Focus { choice: Some(Choice::Version("54fe".to_owned())), ..Focus::default() };
    let stems = |format: Format, focus: &Focus| {
        let stem = |(choice, words)| {
            let focus = Focus { choice: Some(choice), ..Focus::default() };
            let stem = try_export(&analysis, format, NAMES, &focus).unwrap().stem;
            // It ends with a hash or a platform.
            format!("{words}: {}", stem.split('-').take(if stem.matches('-').count() > 1 { 3 } else { 1 }).join("-"))
        };
        Choice::offered(&analysis.lineage, focus, format).into_iter().map(stem).collect_vec()
    };
    let rules = [
        "All of Weather: Weather",
        "The branch from Spring: Weather-from-Spring",
        "The branch from Summer: Weather-from-Summer",
    ];
    assert_eq!(stems(Format::Yara, &gone), rules);
    let chosen = Focus { choice: Some(Choice::Version("new-arm".to_owned())), ..Focus::default() };
    assert_eq!(stems(Format::Yara, &chosen), [rules[2], rules[0], rules[1]]);
    assert_eq!(stems(Format::Idc, &gone), ["Summer since Spring: Summer-since-Spring"]);
}

#[test]
fn only_the_command_speaks_of_options() {
    let folder = Folder::new();
    let lineage = releases(&folder, "");
    let root = Focus { choice: Some(Choice::Version("Spring".to_owned())), ..Focus::default() };
    let mut network = workspace::demo(Area::Network);
    network.study_mut::<NetworkStudy>().result = None;
    for (analysis, focus) in [(&lineage, &Focus::default()), (&lineage, &root), (&network, &root)] {
        for format in Format::ALL {
            let words = match try_export(analysis, format, NAMES, focus) {
                Ok(exported) => exported.remarks.iter().join(" "),
                Err(error) => error.to_string(),
            };
            assert!(!words.contains("--") && !words.contains("stemma "), "{words}");
        }
    }
    assert!(folder.refusal("export saved.json --format idc").contains("with --sample"));
    assert!(folder.refusal("export saved.json --format idc --sample Spring").contains("--against"));
    assert!(folder.refusal("export saved.json --format yara --branch 54fe").contains("54fe"));
}
