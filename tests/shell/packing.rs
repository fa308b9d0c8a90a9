//! What keeps a large case small, and cheap to send.

use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;
use stemma::{
    analysis::{
        Analysis,
        identify::{self, Shelf},
        lineage::LineageStudy,
    },
    packed::{Blob, Link, Packed},
    registry,
    sample::{Coder, Features, Function, Origin, Reason, Sample, SampleFormat, View},
    saved,
    workspace::{Destination, Edit, Workspace},
};

use super::common::items;

/// Gives the message as it arrives, and the size of each packet.
fn send(from: &mut Link, to: &mut Link, message: &Blob) -> (Blob, Vec<usize>) {
    from.keep_only(message);
    let (mut arrived, mut sizes) = (None, Vec::new());
    for (packet, is_last) in from.send(message) {
        arrived = to.receive(&packet);
        assert_eq!(arrived.is_some(), is_last);
        sizes.push(packet.len());
    }
    (arrived.unwrap(), sizes)
}

#[test]
fn a_link_sends_small_packets_and_nothing_twice() {
    let (mut page, mut worker) = (Link::default(), Link::default());
    let (large, other) = (Packed::new(&"large ".repeat(2_000_000)), Packed::new(&"other ".repeat(1000)));
    let (arrived, sizes) = send(&mut page, &mut worker, &Blob::pack(&(&large, &other)));
    assert!(arrived.unpack::<(Packed<String>, Packed<String>)>().0.unpack() == large.unpack());
    assert!(sizes.len() > 2 && sizes.iter().all(|&size| size < 5 << 20), "{sizes:?}");

    assert!(send(&mut worker, &mut page, &Blob::pack(&large)).1[0] < 100);
    // That message left the other value out, so both ends have let it go.
    assert!(send(&mut page, &mut worker, &Blob::pack(&other)).1[0] > 6000);
    assert!(send(&mut page, &mut worker, &Blob::pack(&())).0.bytes().is_empty());
}

#[test]
fn an_edit_to_a_large_library_leaves_nearly_all_of_it_shared() {
    let line =
        |number| format!(r#"{{"id": "s{number}", "family": "f{}", "attributes": ["a{number}", "b"]}}"#, number % 7);
    let mut workspace = Workspace::default();
    workspace.receive(items("library.jsonl", (0..20_000).map(line).join("\n")), Destination::Page(None));
    let (mut page, mut worker) = (Link::default(), Link::default());
    let mut cost =
        |workspace: &Workspace| send(&mut page, &mut worker, &Blob::pack(workspace.analysis())).1.iter().sum::<usize>();
    let whole = cost(&workspace);
    let relabel = identify::Edit::Relabel { id: "s9000".into(), family: "other".into(), tasks: BTreeSet::new() };
    for edit in [relabel, identify::Edit::Remove(Shelf::Library, "s12".into())] {
        workspace.edit(Edit::Identify(edit)).unwrap();
        assert!(cost(&workspace) * 15 < whole);
    }
    let library = &workspace.analysis().identify.library;
    assert_eq!((library.len(), library.get(8999).unwrap().family.unwrap()), (19_999, "other".to_owned()));
    assert!(library.iter().enumerate().step_by(97).all(|(position, sample)| library.get(position) == Some(sample)));
}

#[test]
fn features_come_back_from_a_dictionary_and_from_a_file_as_they_were() {
    let features = |shift: u64| {
        let name = |number: u64| format!("function:{number}");
        let location = |number: u64| Function {
            attribute: name(number),
            size: 9,
            uses: ["string:text".to_owned()].into(),
            constants: vec![2, u64::MAX - number],
            address: u64::MAX - 1000 + 7 * number + shift,
            name: number.is_multiple_of(3).then(|| format!("é{number}")),
            landmarks: vec![number as u32],
            callees: (shift..number).step_by(9).map(|callee| u64::MAX - 1000 + 7 * callee + shift).collect(),
            origin: match number % 4 {
                0 => Origin::library("libc", Reason::Code),
                1 => Origin::own(Reason::Callers),
                _ => Origin::default(),
            },
        };
        Features {
            views: [(View::Functions, (shift..shift + 40).map(name).collect()), (View::Imports, BTreeSet::new())]
                .into(),
            functions: (shift..shift + 40).map(location).collect(),
            origins: [("libc".to_owned(), [name(7)].into())].into(),
            wide_strings: ["string:text".to_owned()].into(),
            spellings: ["Text".to_owned()].into(),
            overlay_strings: ["string:appended".to_owned()].into(),
            decoded_strings: ["string:hidden".to_owned()].into(),
            ..Features::default()
        }
    };
    let (mut coder, mut samples) = (Coder::default(), Vec::new());
    for shift in [0, 5, 3, 0] {
        let mut one = [Sample::new(SampleFormat::Program(stemma::sample::platform::Format::Jar), &features(shift))];
        let plain = one[0].features.clone();
        coder.code(&mut one);
        assert_eq!((one[0].features.unpack(), one[0].features.digest()), (features(shift), plain.digest()));
        samples.extend(one);
    }
    let file = saved::write(&Analysis::of(LineageStudy { samples: Arc::new(samples), ..LineageStudy::default() }));
    assert_eq!(String::from_utf8_lossy(&file).matches("\"20\"").count(), 1);
    let opened = saved::read(&file).unwrap().unwrap();
    assert_eq!(
        opened.lineage.samples.iter().map(|sample| sample.features.unpack()).collect_vec(),
        [0, 5, 3, 0].map(features)
    );
}

#[test]
fn the_progress_of_several_files_never_falls() {
    let mut shares = stemma::import::Shares::new(2);
    let steps = [(0, 0.5), (1, 1.0), (0, 0.25), (0, 1.0)];
    assert_eq!(steps.map(|(file, share)| shares.advance(file, share)), [0.25, 0.75, 0.75, 1.0]);
}

#[test]
fn no_two_jobs_share_a_name() {
    assert!(registry::jobs().iter().map(|kind| kind.name).all_unique());
}
