//! Which programs are one version, and how the files of a version differ.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
};

use itertools::Itertools;

use super::{
    copies::{self, Candidate},
    pairing,
    views::is_code,
};
use crate::{
    crew::Crew,
    packed::hash_of,
    sample::{Features, Mark, Part, Sample, SampleKind, View, readers, vocabulary::Kind},
};

/// A difference names no more parts than this.
const MOST_NAMED: usize = 8;

/// Programs with the same content.
struct Group {
    members: Vec<usize>,
    /// A hash of the views of its code, if it has any.
    code: OnceCell<Option<u64>>,
    parts: BTreeMap<String, Part>,
    /// Whether all its bytes are known: it is not a dump, cut short, unpacked, or read without its parts.
    is_whole: bool,
    /// Whether it is flagged, or nothing is known of it in the chosen views.
    is_hidden: bool,
}

/// The samples of each version, in order of a hash of their content.
///
/// Whole binaries are one version if their code is the same, and their data and overlays differ in no more than a
/// configuration. Any other binary joins the whole one that it could be a copy of.
pub(super) fn collapse(
    samples: &[Sample],
    programs: &[Vec<usize>],
    views: &BTreeSet<View>,
    crew: &Crew,
) -> Vec<Vec<usize>> {
    let compared: BTreeSet<View> = views.iter().copied().chain([View::Strings, View::Blocks]).collect();
    let of = |members: &[usize]| members.iter().map(|&index| &samples[index]).collect_vec();
    let merged = |members: &[usize]| pairing::features(of(members), &compared);
    let mut by_content = BTreeMap::<_, Group>::new();
    for (index, members) in programs.iter().enumerate() {
        crew.report("Finding duplicates", index as f64 / programs.len() as f64);
        let binary = pairing::binary(of(members));
        let parts = binary.map(|binary| binary.features.parts()).unwrap_or_default();
        let is_whole = !parts.is_empty() && binary.is_some_and(|binary| binary.marks.is_empty());
        let is_flagged = binary.is_some_and(|binary| !binary.flags.is_empty());
        // A running program changes its data, so the bytes of two dumps are no test.
        let has_bytes = binary.is_some_and(|binary| !binary.marks.iter().any(|mark| mark.is_partial()));
        let bytes =
            parts.values().filter(|part| has_bytes && part.is_content).map(|part| &part.hash).sorted().collect_vec();
        // The digest of a whole file that stands alone tells as much as its views do, which then need no unpacking.
        let digest = members.iter().map(|&member| samples[member].features.digest()).all_equal_value().ok();
        let (content, spellings, is_empty) = match digest.filter(|_| is_whole && views.len() == View::ALL.len()) {
            Some(digest) => (digest, BTreeSet::new(), samples[members[0]].sizes.values().all(|&size| size == 0)),
            None => {
                let Features { views: content, spellings, .. } = merged(members);
                let is_empty = !content.iter().any(|(view, set)| views.contains(view) && !set.is_empty());
                (hash_of(&content), spellings, is_empty)
            }
        };
        let own_file = (is_flagged || is_empty).then(|| (&samples[members[0]].sha256, index));
        let key = (content, own_file, hash_of(&(spellings, bytes)));
        let group =
            Group { members: Vec::new(), code: OnceCell::new(), parts, is_whole, is_hidden: own_file.is_some() };
        by_content.entry(key).or_insert(group).members.extend(members);
    }

    let code = |group: &Group| {
        *group.code.get_or_init(|| {
            // Releases differ in where functions end.
            let wanted = compared.iter().copied().filter(|&view| is_code(view) && view != View::Functions).collect();
            let code = pairing::features(of(&group.members), &wanted).views;
            (!group.is_hidden && !code.is_empty()).then(|| hash_of(&code))
        })
    };
    let mut groups = by_content.into_values().collect_vec();
    for index in 0..groups.len() {
        let copy = &groups[index];
        let Some(binary) = pairing::binary(of(&copy.members)).filter(|_| !copy.is_whole) else { continue };
        let is_cut = binary.marks == [Mark::CutShort];
        let has_same_code = |whole: &Group| code(whole) == code(copy) || (is_cut && has_same_text(copy, whole));
        let wholes = groups.iter().positions(|whole| whole.is_whole && code(whole).is_some() && has_same_code(whole));
        let is_shared = |whole: &Group, name: &String, part: &Part| {
            part.is_content && whole.parts.get(name).is_some_and(|theirs| theirs.hash == part.hash)
        };
        let shared =
            |&whole: &usize| copy.parts.iter().filter(|(name, part)| is_shared(&groups[whole], name, part)).count();
        let [whole] = wholes.max_set_by_key(shared)[..] else { continue };
        let [mut own, mut theirs] = [copy, &groups[whole]].map(|group| merged(&group.members));
        for view in readers::differing(binary.readers, pairing::readers(of(&groups[whole].members))) {
            own.views.remove(&view);
            theirs.views.remove(&view);
        }
        if is_cut && has_same_text(copy, &groups[whole]) {
            // Without the tables past the cut, the same bytes are decoded into other functions.
            own.views.retain(|&view, _| !is_code(view) && view != View::Arguments);
        }
        if is_cut && let Some(strings) = own.views.get_mut(&View::Strings) {
            // The file may end inside a string.
            let whole_strings = theirs.views.get(&View::Strings);
            let next = |text: &String| whole_strings?.range::<String, _>(text..).next();
            strings.retain(|text| !next(text).is_some_and(|whole| whole.starts_with(text)));
        }
        let fits = if binary.marks.is_empty() { own.views == theirs.views } else { is_within(&own, &theirs) };
        if fits {
            let members = std::mem::take(&mut groups[index].members);
            groups[whole].members.extend(members);
        }
    }
    join_copies(samples, &mut groups);
    // A version keeps the name of its first file, unless that is less than a whole one.
    let mut places = vec![(false, 0); samples.len()];
    for (index, members) in programs.iter().enumerate() {
        members.iter().for_each(|&member| places[member] = (!samples[members[0]].marks.is_empty(), index));
    }
    let in_order = |group: Group| group.members.into_iter().sorted_by_key(|&member| places[member]).collect();
    groups.into_iter().filter(|group| !group.members.is_empty()).map(in_order).collect()
}

/// Moves the members of each group that is a copy of an earlier one to that.
fn join_copies(samples: &[Sample], groups: &mut [Group]) {
    let binaries = groups.iter().map(|group| pairing::binary(group.members.iter().map(|&member| &samples[member])));
    let binaries =
        binaries.enumerate().filter_map(|(index, binary)| Some((copies::outline(binary?)?, (index, binary?))));
    let by_outline = binaries.into_group_map().into_values().filter(|alike| alike.len() > 1);
    let by_code = by_outline.flat_map(|alike| {
        alike.into_iter().into_group_map_by(|(_, binary)| copies::unconfigured(binary)).into_values()
    });
    for alike in by_code.filter(|alike| alike.len() > 1) {
        let mut firsts = BTreeMap::<u64, Vec<(usize, Candidate)>>::new();
        for (index, binary) in alike {
            let candidate = Candidate::of(binary);
            let firsts = firsts.entry(candidate.releases).or_default();
            match firsts.iter().find(|(_, first)| candidate.is_copy_of(first)) {
                Some(&(first, _)) => {
                    let members = std::mem::take(&mut groups[index].members);
                    groups[first].members.extend(members);
                }
                None => firsts.push((index, candidate)),
            }
        }
    }
}

/// Whether the part of this name is the section that holds a program's code.
pub(super) fn is_text(name: &str) -> bool {
    name == ".text" || name.ends_with("__text")
}

/// Whether the sections that hold the code of both have the same bytes.
fn has_same_text(one: &Group, other: &Group) -> bool {
    let text = one.parts.iter().find(|(name, _)| is_text(name));
    !one.is_hidden && text.is_some_and(|(name, part)| other.parts.get(name) == Some(part))
}

/// Whether a whole binary has every attribute of a copy, spelled the same. UPX changes the case of the names of
/// libraries.
fn is_within(copy: &Features, whole: &Features) -> bool {
    let has_attributes =
        copy.views.iter().all(|(view, own)| whole.views.get(view).is_some_and(|theirs| own.is_subset(theirs)));
    let strings = copy.views.get(&View::Strings);
    let differing = copy.spellings.symmetric_difference(&whole.spellings).filter_map(|it| Kind::String.attribute(it));
    let mut respelt = differing.filter(|string| strings.is_some_and(|all| all.contains(string)));
    has_attributes && respelt.all(|string| string.ends_with(".dll"))
}

/// What sets a file apart from the first of its version, in words that follow "differs in". Nothing, if it is a copy.
pub fn difference(first: &Sample, other: &Sample) -> Option<String> {
    let is_copy = match other.source {
        // The records of one file share its hash.
        SampleKind::List => first.features == other.features,
        _ => first.sha256 == other.sha256,
    };
    if is_copy {
        return None;
    }
    if [first.source, other.source] != [SampleKind::Binary; 2] {
        let is_alike = first.features == other.features;
        return Some(
            if is_alike { "bytes that give no attribute" } else { "attributes that are not compared" }.to_owned(),
        );
    }
    let [ours, theirs] = [first, other].map(|sample| sample.features.parts());
    if ours.is_empty() || theirs.is_empty() {
        return Some("bytes that an earlier Stemma did not record".to_owned());
    }
    let is_partial = !(first.marks.is_empty() && other.marks.is_empty());
    let is_cut = [first, other].iter().any(|sample| sample.marks.contains(&Mark::CutShort));
    let differs = |name: &&String| match (ours.get(*name), theirs.get(*name)) {
        // Its parts may have lost their ends, or their relocations.
        _ if is_cut => false,
        (Some(ours), Some(theirs)) if is_partial => ours.is_content && ours.hash != theirs.hash,
        (ours, theirs) => !is_partial && ours != theirs,
    };
    let being = other.marks.iter().map(|mark| mark.title()).join(" and ");
    let being = match other.marks.first() {
        _ if first.marks == other.marks => None,
        Some(Mark::Dump) => Some(format!("being a {being}")),
        Some(Mark::CutShort) => Some(format!("being {being}")),
        Some(Mark::Unpacked) => Some("being packed with UPX".to_owned()),
        None => None,
    };
    let names = ours.keys().merge(theirs.keys()).dedup().filter(differs).take(MOST_NAMED).cloned();
    let words = being.into_iter().chain(names).join(", ");
    Some(if words.is_empty() { "headers, addresses or padding".to_owned() } else { words })
}
