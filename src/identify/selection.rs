//! Published data sets, which keep a chosen few of the attributes that their samples showed.
//!
//! What a selection left out of every row, it would have left out of any other sample. So a sample is compared with
//! its rows on the chosen attributes alone.

use std::{collections::BTreeSet, rc::Rc};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::facet::{self, Facets};
use crate::sample::{Sample, SampleKind};

/// A sample with fewer of the chosen attributes says too little in them to stand as a row.
const FEWEST_IN_ROW: usize = 5;

pub(super) struct Selection {
    attributes: FxHashSet<Rc<str>>,
    facets: Facets,
    /// Whether its rows are most of the library.
    is_majority: bool,
}

impl Selection {
    /// The selection among a library's ready-made lists, each given with its attributes as indices into `names`. Equal
    /// sets have one order.
    ///
    /// Lists that were added to a data set later do not hide it, as its own file is tried alone too.
    pub fn find(lists: &[(&Sample, &[u32])], names: &[Rc<str>], library_size: usize) -> Option<Self> {
        let files = lists.iter().into_group_map_by(|(sample, _)| &sample.sha256);
        let largest = files.into_iter().max_by_key(|(file, rows)| (rows.len(), *file))?.1;
        let candidates = [lists.iter().collect(), largest].into_iter().filter(|rows| 2 * rows.len() > lists.len());
        candidates.dedup_by(|all, some| all.len() == some.len()).find_map(|rows| {
            let mut counts = vec![0_u32; names.len()];
            let distinct: FxHashSet<&[u32]> = rows.iter().map(|(_, set)| *set).collect();
            distinct.into_iter().flatten().for_each(|&number| counts[number as usize] += 1);
            let holders = names.iter().zip(counts).filter(|(_, count)| *count > 0);
            // Where nothing was chosen, a third or more of all attributes occur in one sample only.
            let singles = holders.clone().filter(|(_, count)| *count == 1).count();
            (singles * 5 < holders.clone().count()).then(|| {
                let attributes: FxHashSet<_> = holders.map(|(name, _)| name.clone()).collect();
                Self { facets: facet::of_all(&attributes), attributes, is_majority: 2 * rows.len() > library_size }
            })
        })
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.contains(attribute)
    }

    /// The row that a sample would have had, if it records most of what the rows do.
    ///
    /// Among hundreds of rows, two whole reports would look alike for all that every report has and no row does.
    pub fn row_of(&self, sample: &Sample, attributes: [&BTreeSet<String>; 2]) -> Option<BTreeSet<String>> {
        if !self.is_majority || sample.source == SampleKind::List {
            return None;
        }
        let all = || attributes.into_iter().flatten();
        let recorded = facet::of_all(all());
        let chosen = (0..facet::COUNT).filter(|&facet| self.facets[facet]).collect_vec();
        let records_most = 2 * chosen.iter().filter(|&&facet| recorded[facet]).count() > chosen.len();
        let row: BTreeSet<String> = all().filter(|attribute| self.has(attribute)).cloned().collect();
        (records_most && row.len() >= FEWEST_IN_ROW).then_some(row)
    }
}
