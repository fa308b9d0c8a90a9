//! Makes one sample of the files to which Cuckoo 3 writes one run.
//!
//! The report of a task has the behaviour and no hash. The files of its analysis have the hashes and the imports.
//! Each sample is named by its id, and a task's id is its analysis's with `_1`, `_2` and so on.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Sample, SampleFormat};
use crate::packed::Packed;

/// Moves what the files of each analysis say into the reports of its tasks. Without a task, they become one sample.
pub fn join(samples: &mut Vec<Sample>) {
    for side_format in [SampleFormat::Cuckoo3Summary, SampleFormat::Cuckoo3Static] {
        let sides = samples.iter().filter(|sample| sample.format == side_format).cloned();
        let sides = sides.into_group_map_by(|side| side.name.clone());
        let mut joined = FxHashSet::default();
        for sample in samples.iter_mut().filter(|sample| sample.format != side_format) {
            let analysis = match sample.format {
                SampleFormat::Cuckoo3 => sample.name.rsplit_once('_').map_or("", |(analysis, _)| analysis),
                SampleFormat::Cuckoo3Static => &sample.name,
                _ => continue,
            };
            if let Some((analysis, sides)) = sides.get_key_value(analysis) {
                absorb(sample, &sides[0]);
                joined.insert(analysis);
            }
        }
        samples.retain(|sample| sample.format != side_format || !joined.contains(&sample.name));
    }
}

fn absorb(sample: &mut Sample, side: &Sample) {
    let mut features = sample.features.unpack();
    for (view, attributes) in side.features.unpack().views {
        features.views.entry(view).or_default().extend(attributes);
    }
    let whole = Sample::new(sample.format, &features);
    (sample.sizes, sample.features) = (whole.sizes, whole.features);
    sample.hashes = sample.hashes.iter().chain(&side.hashes).unique().cloned().collect();
    sample.stated_tasks = sample.stated_tasks.iter().merge(&side.stated_tasks).dedup().cloned().collect();
    if let Some((own, side)) = sample.observed.as_mut().zip(side.observed.as_ref()) {
        let (mut all, side) = (own.unpack(), side.unpack());
        let known = all.behaviours.iter().map(|behaviour| behaviour.rule.clone()).collect::<FxHashSet<_>>();
        all.behaviours.extend(side.behaviours.into_iter().filter(|behaviour| !known.contains(&behaviour.rule)));
        all.claims.families = all.claims.families.into_iter().chain(side.claims.families).unique().collect();
        all.claims.signatures = all.claims.signatures.into_iter().chain(side.claims.signatures).unique().collect();
        all.run_names = all.run_names.into_iter().merge(side.run_names).dedup().collect();
        *own = Packed::new(&all);
    }
    sample.family = sample.family.take().or_else(|| side.family.clone());
}
