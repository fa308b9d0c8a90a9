//! What lies past the end of a file that is cut short is unknown.

use std::collections::BTreeMap;

use itertools::Itertools;
use stemma::{
    analysis::{
        Study,
        lineage::{Edit, Status, Trace},
    },
    beliefs::{Claim, Statement},
    job::Job,
    lineage::changes::Fate,
};

use super::{
    common::{context, corpus, items},
    corpus::binaries,
    explanations::{explained, patched},
    support::{program, run, study},
};

/// The file up to the middle of one of its strings. Its imports and its table of functions come later.
fn cut_in_strings(file: &[u8]) -> &[u8] {
    &file[..memchr::memmem::find(file, b"Heavy rain until dusk").unwrap() + 15]
}

#[test]
fn a_cut_file_has_lost_nothing_and_a_change_before_the_cut_is_told() {
    let first = program("native/mingw.exe");
    let second = patched(&first, &[0xfb, 0x20, 0, 0], &[0x5c, 0x11, 0, 0]);
    for (parent, child) in [(&first[..], cut_in_strings(&second)), (cut_in_strings(&first), &second[..])] {
        let explanation = explained(parent, child);
        let changes = explanation.functions.iter().map(|function| (function.fate, function.sentences(9))).collect_vec();
        assert_eq!(changes, [(Fate::Edited, vec!["constant: 8443 (0x20fb) → 4444 (0x115c)".to_owned()])]);
        assert_eq!((&explanation.texts, &explanation.libraries), (&Vec::new(), &Vec::new()));
        assert_eq!((&explanation.parts, &explanation.facts), (&Vec::new(), &Vec::new()));
        assert_eq!(explanation.headline(false), "constants in 1 function; the rest is unknown, as a file is cut short");
    }
}

#[test]
fn nothing_disappears_in_a_cut_file() {
    let first = program("native/mingw.exe");
    let second = patched(&first, &[0xfb, 0x20, 0, 0], &[0x5c, 0x11, 0, 0]);
    let mut study = study([items("whole", &first), items("cut", cut_in_strings(&second))]);
    study.apply(Edit::State(Statement::new("whole", "cut", Claim::Require))).unwrap();
    run(&mut study);
    let tree = study.tree().unwrap();
    assert!(tree.parent(study.version_called("cut").unwrap()).is_some());
    let Ok(traced) = Trace::new(&study, &tree, "e").unwrap().finish(&context());
    assert!(traced.occurrences.iter().any(|it| it.holders.len() == 1));
    assert!(traced.occurrences.iter().all(|it| it.disappears.is_empty()));
}

#[test]
fn a_cut_copy_joins_the_whole_file() {
    // Relocations that point into the code are left out of its hash, which the cut copy could not do.
    const RELOCATION_DIRECTORY: usize = 0x130;
    let mut whole = program("native/mingw.exe");
    whole[RELOCATION_DIRECTORY..][..8].fill(0);
    let outcome = run(&mut study([items("cut", cut_in_strings(&whole)), items("whole", &whole)]));
    assert_eq!(outcome.versions.iter().map(|version| &version.name).collect_vec(), ["whole"]);
    assert_eq!(
        (outcome.files[0].status, outcome.files[0].difference.as_deref()),
        (Status::Variant, Some("being cut short"))
    );
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn a_cut_release_changes_no_function_that_the_whole_one_does_not() {
    let files = BTreeMap::from_iter(binaries(&corpus("lineage/protobuf-win64")));
    let [parent, whole] = ["112cfae68c9c", "f4044724034b"].map(|id| &files[id][..]);
    let addresses = |child: &[u8]| explained(parent, child).functions.iter().map(|it| it.addresses()[1]).collect_vec();
    let (certain, all) = (addresses(&whole[..200_000]), addresses(whole));
    assert!(!certain.is_empty() && certain.iter().all(|address| all.contains(address)), "{certain:x?} {all:x?}");
}
