//! Gathers the files that tell of one program: its binary, copies of that, and its reports and traces.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    copies,
    views::{Witness, witness},
};
use crate::sample::{Features, Flag, Layer, Readers, Sample, SampleKind, View, companions, payload};

/// Whether a sample is a record of a program, and not the program itself.
pub fn is_record(sample: &Sample) -> bool {
    matches!(sample.source, SampleKind::Report | SampleKind::Trace)
}

/// The samples of each program, its binary first. A record of a wrapper goes with its payload. `by_hand` maps a record to the sample that it belongs with.
pub fn programs(samples: &[Sample], by_hand: &BTreeMap<usize, usize>) -> Vec<Vec<usize>> {
    let mut owners: Vec<usize> = (0..samples.len()).collect();
    let mut by_hash = FxHashMap::<&str, usize>::default();
    let mut by_stem = FxHashMap::<String, Vec<usize>>::default();
    for (index, sample) in samples.iter().enumerate().filter(|(_, sample)| !is_record(sample)) {
        for hash in &sample.hashes {
            by_hash.entry(hash).or_insert(index);
        }
        if sample.source == SampleKind::Binary {
            owners[index] = *by_hash.entry(&sample.sha256).or_insert(index);
        }
        // The name of an inner file starts with its wrapper's, which is not its stem.
        let own_stems = stems(&sample.name).take(2).filter(|_| sample.nesting.outermost().is_none());
        own_stems.for_each(|stem| by_stem.entry(stem).or_default().push(index));
    }

    let companions = companions(samples);
    for (wrapper, carried) in wrappers(samples) {
        let Some(owner) = payload(samples, &companions, carried).map(|index| owners[index]) else { continue };
        let own = by_hash.get(wrapper.sha256()).copied();
        if own.is_none_or(|own| samples[own].is_wrapper()) {
            by_hash.extend(wrapper.hashes.iter().map(|hash| (hash.as_str(), owner)));
            for stem in stems(&wrapper.name).take(2) {
                let named = by_stem.entry(stem).or_default();
                named.retain(|&other| Some(owners[other]) != own);
                named.push(owner);
            }
        }
    }

    let mut strays = FxHashMap::<(&str, String), usize>::default();
    for (index, record) in samples.iter().enumerate().filter(|(_, sample)| is_record(sample)) {
        let named = |stem: String| {
            let all = by_stem.get(&stem).map_or(&[][..], Vec::as_slice);
            let beside = all.iter().filter(|&&other| folder(&samples[other]) == folder(record));
            let only =
                |found: &mut dyn Iterator<Item = &usize>| found.map(|&other| owners[other]).all_equal_value().ok();
            by_hash.get(stem.as_str()).copied().or_else(|| only(&mut all.iter())).or_else(|| only(&mut { beside }))
        };
        // Sandboxes call every report `report.json`, and name its folder after the sample.
        let folder_name = folder(record).rsplit('/').next().filter(|_| record.name.starts_with("report."));
        let owner = (by_hand.get(&index).map(|&owner| owners[owner]))
            .or_else(|| record.hashes.iter().find_map(|hash| by_hash.get(hash.as_str()).copied()))
            .or_else(|| stems(&record.name).chain(folder_name.map(str::to_lowercase)).find_map(named));
        owners[index] = owner.unwrap_or_else(|| {
            // Without a binary, `a.strace` and `a.objdump` still tell of one program, but `a.1` and `a.2` do not.
            let key = (folder(record), stems(&record.name).take(2).last().unwrap_or_default());
            let first = *strays.entry(key).or_insert(index);
            let is_other_kind = samples[first].format != record.format;
            if is_other_kind && (record.hashes.is_empty() || samples[first].hashes.is_empty()) { first } else { index }
        });
        for hash in &record.hashes {
            by_hash.entry(hash).or_insert(owners[index]);
        }
    }
    let groups = (0..samples.len()).into_group_map_by(|&index| owners[index]).into_values();
    let in_order = |group: Vec<usize>| group.into_iter().sorted_by_key(|&index| is_record(&samples[index])).collect();
    groups.map(in_order).sorted().collect()
}

/// Each wrapper, with the samples within it.
fn wrappers(samples: &[Sample]) -> impl Iterator<Item = (&Layer, Vec<usize>)> {
    let mut all = BTreeMap::<&str, (&Layer, Vec<usize>)>::new();
    for (index, sample) in samples.iter().enumerate() {
        for layer in sample.nesting.wrappers() {
            all.entry(layer.sha256()).or_insert((layer, Vec::new())).1.push(index);
        }
    }
    all.into_values()
}

/// A name in lower case, then with one extension fewer each time. A number, as in `tool-1.2`, is no extension.
fn stems(name: &str) -> impl Iterator<Item = String> {
    let shorter = |name: &&str| -> Option<usize> {
        let (stem, extension) = name.rsplit_once('.')?;
        (!stem.is_empty() && extension.parse::<u64>().is_err()).then_some(stem.len())
    };
    std::iter::successors(Some(name), move |name| Some(&name[..shorter(name)?])).map(str::to_lowercase)
}

fn folder(sample: &Sample) -> &str {
    sample.outer_path().rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The binary that speaks for a version: a whole one if there is one, as it was last read.
pub fn binary<'a>(members: impl IntoIterator<Item = &'a Sample>) -> Option<&'a Sample> {
    let binaries = members.into_iter().filter(|sample| sample.source == SampleKind::Binary).collect_vec();
    // An earlier release may have missed a mark of the same file.
    let newest = binaries.iter().map(|sample| (&sample.sha256, sample.readers)).into_grouping_map().max();
    let latest = binaries.iter().copied().filter(|sample| sample.readers == newest[&sample.sha256]);
    latest.min_by_key(|sample| (sample.marks.len(), Reverse(sample.readers)))
}

/// The readers of a version's binary, if it has one.
pub fn readers<'a>(members: impl IntoIterator<Item = &'a Sample>) -> Option<Readers> {
    binary(members)?.readers
}

/// Whether a version's overlay is unknown, because its binary is a dump or cut short.
pub fn lacks_overlay<'a>(members: impl IntoIterator<Item = &'a Sample>) -> bool {
    binary(members).is_some_and(|binary| binary.marks.iter().any(|mark| mark.is_partial()))
}

/// The sample whose features are all that [`features`] gives, if it need neither merge any nor leave any out.
pub(super) fn sole<'a>(members: impl Iterator<Item = &'a Sample> + Clone) -> Option<&'a Sample> {
    let is_one = members.clone().map(|sample| sample.features.digest()).all_equal() && !members.clone().any(is_record);
    binary(members.clone()).or({ members }.next()).filter(|sample| is_one && sample.flags.is_empty())
}

/// What is known of one program in the chosen views, without anything that comes from a stub or from the
/// configuration of one copy.
pub fn features<'a>(members: impl IntoIterator<Item = &'a Sample>, views: &BTreeSet<View>) -> Features {
    let members: Vec<&Sample> = members.into_iter().collect();
    let binary = binary(members.iter().copied());
    let flags = binary.map_or(&[][..], |binary| &binary.flags);
    let copies = binary.map(|binary| copies::of(binary, members.iter().copied())).unwrap_or_default();
    let others = members.into_iter().filter(|sample| sample.source != SampleKind::Binary);
    let mut merged = Features::default();
    for sample in binary.into_iter().chain(others).unique_by(|sample| sample.features.digest()) {
        let tells = |view: &View| match witness(*view) {
            Witness::Run | Witness::Other => true,
            _ if binary.is_some() && is_record(sample) => false,
            _ => flags.iter().all(|&flag| flag == Flag::DotNet && *view == View::Strings),
        };
        let mut own = sample.features.unpack_views(|view| views.contains(&view) && tells(&view));
        if sample.source == SampleKind::Binary {
            copies::forget_configuration(&mut own, &copies);
        }
        for (view, mut attributes) in own.views {
            merged.views.entry(view).or_default().append(&mut attributes);
        }
        if flags.is_empty() {
            merged.functions.append(&mut own.functions);
            merged.origins.append(&mut own.origins);
        }
        merged.spellings.append(&mut own.spellings);
        merged.wide_strings.append(&mut own.wide_strings);
        merged.overlay_strings.append(&mut own.overlay_strings);
        merged.decoded_strings.append(&mut own.decoded_strings);
        merged.parts.append(&mut own.parts);
    }
    merged
}
