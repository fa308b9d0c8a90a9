//! Families from the names of folders.

use itertools::Itertools;

use crate::sample::Sample;

/// Gives samples without a family the name of a folder that they lie in.
///
/// A folder named as a known family always serves. If there is none, and `may_guess`, the folders serve in which the
/// paths first differ: `emotet` in `reports/emotet/17/report.json`.
pub(super) fn label(samples: &mut [Sample], is_family: impl Fn(&str) -> bool, may_guess: impl Fn(&[&str]) -> bool) {
    let paths = samples.iter().map(|sample| {
        let mut folders = sample.path.split('/').collect_vec();
        folders.truncate(if sample.family.is_some() { 0 } else { folders.len() - 1 });
        folders.into_iter().map(without_archive_endings).collect_vec()
    });
    let paths = paths.collect_vec();
    let at = |depth: usize| paths.iter().filter_map(move |folders| folders.get(depth).copied());
    let deepest = paths.iter().map(Vec::len).max().unwrap_or(0);
    let parting = (0..deepest).find(|&depth| !at(depth).all_equal());
    // What all paths share is where the user keeps their work, unless it is the one folder that they gave.
    let first_own = parting.unwrap_or(deepest.saturating_sub(1));
    let depth = (first_own..deepest).find(|&depth| at(depth).any(&is_family));
    let depth = depth.or(parting.filter(|&depth| may_guess(&at(depth).collect_vec())));
    let Some(depth) = depth else { return };

    // Beside a family's folder stand other families', unless they have a different parent.
    let parents: Vec<&[&str]> = (paths.iter())
        .filter(|folders| folders.get(depth).is_some_and(|folder| depth == first_own || is_family(folder)))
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
