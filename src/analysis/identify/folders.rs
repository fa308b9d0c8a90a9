//! Families from the names of folders.

use itertools::Itertools;

use crate::{sample::Sample, unicode::fold};

/// Gives samples without a family the name of a folder that they lie in.
///
/// A folder named as a known family always serves. If there is none, and `may_guess`, the folders serve in which the
/// paths first differ by names that could be families': `emotet` in `reports/emotet/17/report.json`. Failing that, and
/// with `may_share`, a folder that holds them all serves.
pub(super) fn label(
    samples: &mut [Sample],
    is_family: impl Fn(&str) -> bool,
    may_guess: impl Fn(&[&str]) -> bool,
    may_share: bool,
) {
    let paths = samples.iter().map(|sample| {
        let mut folders = sample.outer_path().split('/').collect_vec();
        folders.truncate(if sample.family.is_some() { 0 } else { folders.len() - 1 });
        folders.into_iter().map(without_archive_endings).collect_vec()
    });
    let paths = paths.collect_vec();
    let at = |depth: usize| paths.iter().filter_map(move |folders| folders.get(depth).copied());
    let deepest = paths.iter().map(Vec::len).max().unwrap_or(0);
    let parting = (0..deepest).find(|&depth| !at(depth).all_equal());
    // What all paths share is where the user keeps their work, unless it is the one folder that they gave.
    let first_own = parting.unwrap_or(deepest.saturating_sub(1));
    let known = (first_own..deepest).find(|&depth| at(depth).any(&is_family));
    let has_names =
        |depth: &usize| at(*depth).filter(|folder| could_be_family(folder)).count() * 2 > at(*depth).count();
    let differing = (first_own..deepest).filter(|&depth| !at(depth).all_equal()).find(has_names);
    let guessed = differing.filter(|&depth| may_guess(&at(depth).collect_vec()));
    let shared = (0..parting.unwrap_or(deepest)).rfind(has_names).filter(|_| may_share);
    let depth = known.or(guessed).or(shared);
    let Some(depth) = depth else { return };

    // Beside a family's folder stand other families', unless they have a different parent.
    let parents: Vec<&[&str]> = (paths.iter())
        .filter(|folders| {
            folders.get(depth).is_some_and(|folder| known.is_none() || depth == first_own || is_family(folder))
        })
        .map(|folders| &folders[..depth])
        .unique()
        .collect();
    let family = |folders: &Vec<&str>| {
        folders.get(depth).filter(|_| parents.contains(&&folders[..depth])).map(|folder| (*folder).to_owned())
    };
    let families = paths.iter().map(family).collect_vec();
    for (sample, family) in samples.iter_mut().zip(families) {
        sample.family = sample.family.take().or(family);
    }
}

/// Folders are also named after a run's number, a date, a hash, a tool or a kind of file.
fn could_be_family(folder: &str) -> bool {
    const OTHER_NAMES: &str = "analyses analysis anubis binaries capa cape capev cuckoo data files json library \
                               malware report reports run runs sample samples sandbox speakeasy triage virustotal vt";
    let letters: String = fold(folder).chars().filter(|character| !character.is_ascii_digit()).collect();
    let is_hash =
        folder.len() >= 16 && folder.chars().all(|character| character.is_ascii_hexdigit() || character == '-');
    !letters.is_empty() && !is_hash && !OTHER_NAMES.split(' ').any(|name| name == letters)
}

/// An archive counts as a folder, so `emotet.tar.gz` is the folder `emotet`.
fn without_archive_endings(mut name: &str) -> &str {
    const ENDINGS: [&str; 9] = ["zip", "7z", "tar", "gz", "tgz", "xz", "txz", "bz2", "tbz2"];
    while let Some((stem, ending)) = name.rsplit_once('.')
        && ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending))
    {
        name = stem;
    }
    name
}
