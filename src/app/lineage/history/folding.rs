//! Which lines the history has: headings, versions, and folded runs of them.

use std::ops::Range;

use itertools::Itertools;
use stemma::figure::lanes::Lanes;

use crate::lineage::Props;

/// A shorter run is not worth a fold.
const SHORTEST_FOLD: usize = 4;

#[derive(Clone, PartialEq)]
pub enum Line {
    /// The heading of this version's family.
    Family(usize),
    /// A row of the lanes.
    Version(usize),
    /// Several rows in which nothing branches.
    Fold(Range<usize>),
}

/// `is_kept` tells the versions that must stay in sight.
pub fn lines(props: &Props, lanes: &Lanes, is_kept: impl Fn(usize) -> bool) -> Vec<Line> {
    let (versions, tree) = (&props.shown().versions, &props.shown().tree);
    let children = tree.parents.iter().flatten().counts();
    let is_plain = |row: usize| {
        let (version, before) = (lanes.rows[row].node, row.checked_sub(1).map(|row| lanes.rows[row].node));
        let is_link = before.is_some_and(|it| tree.parents[version] == [it] && children[&it] == 1);
        is_link && children.get(&version) == Some(&1) && !is_kept(version)
    };
    let has_several = !versions.iter().map(|version| version.family).all_equal();
    let mut lines = Vec::new();
    for (_, family) in &(0..lanes.rows.len()).chunk_by(|&row| versions[lanes.rows[row].node].family) {
        let family = family.collect_vec();
        lines.extend(has_several.then(|| Line::Family(lanes.rows[family[0]].node)));
        for run in family.chunk_by(|&one, &next| is_plain(one) && is_plain(next)) {
            match run.len() {
                SHORTEST_FOLD.. => lines.push(Line::Fold(run[0]..run[0] + run.len())),
                _ => lines.extend(run.iter().copied().map(Line::Version)),
            }
        }
    }
    lines
}
