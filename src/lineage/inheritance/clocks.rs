//! Compilers and dependencies are upgraded far more often than they are taken back, so their versions give direction.

use itertools::Itertools;

use crate::sample::{Build, platform::Platform};

/// For each program, the number of each of its components and the rank of its version, in order of the first.
pub(super) struct Clocks(Vec<Vec<(u32, u32)>>);

impl Clocks {
    /// Each program comes as its builds.
    pub fn new<'a>(programs: impl Iterator<Item = Vec<&'a Build>>) -> Self {
        let versions = |builds: Vec<&'a Build>| {
            let all = builds.into_iter().flat_map(|build| {
                // Each platform has its own build machine.
                let tools = build.toolchain.iter().map(|tool| (Some(build.platform), tool));
                tools.chain(build.dependencies.iter().map(|it| (None, it)))
            });
            let all = all.map(|(platform, it)| ((platform, it.name.as_str()), it.numbers()));
            // A program may hold two versions of one crate.
            all.filter(|(_, numbers)| !numbers.is_empty())
                .sorted()
                .rev()
                .dedup_by(|one, other| one.0 == other.0)
                .collect_vec()
        };
        let programs = programs.map(versions).collect_vec();
        let all = programs.iter().flatten().sorted().dedup().collect_vec();
        let place = |entry: &((Option<Platform>, &str), Vec<u64>)| {
            (all.partition_point(|other| other.0 < entry.0) as u32, all.partition_point(|other| *other < entry) as u32)
        };
        Self(programs.iter().map(|program| program.iter().rev().map(place).collect()).collect())
    }

    /// From 0 if nothing in the child is older than in the parent, towards 1 if much is and nothing is newer. The
    /// same for the opposite edge follows.
    pub fn backwardness(&self, parent: usize, child: usize) -> [f64; 2] {
        let pairs = self.0[parent].iter().merge_join_by(&self.0[child], |one, other| one.0.cmp(&other.0));
        let (mut older, mut newer) = (0.0, 0.0);
        for (before, after) in pairs.filter_map(itertools::EitherOrBoth::both) {
            older += f64::from(after.1 < before.1);
            newer += f64::from(after.1 > before.1);
        }
        [older, newer].map(|count| count / (older + newer + 0.5))
    }
}
