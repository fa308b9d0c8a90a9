//! All that a lineage takes from its samples alone. It is kept while dates and beliefs change.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::{
    Kinship, Libraries, Shared,
    call_graph::CallGraph,
    heirs, hidden,
    kinship::Judge,
    linked,
    overlap::{Catalogue, Indexer, Overlap, spanning_forest},
    own::Own,
    pairing,
    portable::{self, Mixture},
    profile::{self, Profile, Profiler},
    stamps, start_up,
    strands::{self, Strand},
    versions,
};
use crate::{
    crew::Crew,
    limits::{self, OverLimit},
    sample::{Build, Features, Sample, View, platform::Platform},
};

/// What this many families have is no sign of kinship, whoever wrote it, and keeps its origin. Two families may be one
/// program before and after a rewrite.
const COMMON_FAMILIES: usize = 3;

/// A program of which less than one part in so many is left without that is the common code itself.
const LEAST_LEFT: u32 = 20;

/// Two programs that are each other's link to the rest of their family.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub ends: [usize; 2],
    /// The log odds that they are related.
    pub log_odds: f64,
}

/// The members of each family, largest family first.
pub(super) fn families(count: usize, joined: impl Iterator<Item = [usize; 2]>) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::new(count);
    joined.for_each(|[one, other]| _ = sets.union(one, other));
    let families = (0..count).into_group_map_by(|&member| sets.find(member)).into_values();
    families.sorted_by_key(|family| (std::cmp::Reverse(family.len()), family[0])).collect()
}

/// The distinct builds among some samples, and how alike they are. A build is one version for one platform.
pub struct Inventory {
    /// The samples of each build. The first gives it its name. Builds are in order of a hash of their content, so that
    /// no result depends on a name.
    pub builds: Vec<Vec<usize>>,
    pub(super) samples: Vec<Sample>,
    views: BTreeSet<View>,
    /// What each build's file says of its making.
    pub(super) facts: Vec<Option<Arc<Build>>>,
    pub(super) catalogue: Arc<Catalogue>,
    pub(super) overlap: Arc<Overlap>,
    own: Own,
    /// The strand of each build whose platform is known.
    pub(super) strands: Vec<Option<Strand>>,
    /// How many strings that are compared across platforms each build alone has.
    pub(super) private_strings: Vec<u32>,
    /// Links that span each family.
    pub(super) links: Vec<Link>,
    /// Those of them that join two builds of one release by its number.
    pub(super) ports: Vec<Link>,
    /// For each build, the views in which it is out of line with its relatives, and that are left out.
    pub(super) hidden: Vec<Vec<View>>,
}

impl Inventory {
    /// Pairs, collapses and compares samples. `by_hand` maps a report or trace to its binary.
    pub fn new(
        samples: &[Sample],
        by_hand: &BTreeMap<usize, usize>,
        views: &BTreeSet<View>,
        libraries: &Libraries,
        crew: &Crew,
    ) -> Result<Self, OverLimit> {
        Self::with(&Kinship::default(), samples, by_hand, views, libraries, crew)
    }

    /// The same with other parameters.
    pub fn with(
        parameters: &Kinship,
        samples: &[Sample],
        by_hand: &BTreeMap<usize, usize>,
        views: &BTreeSet<View>,
        libraries: &Libraries,
        crew: &Crew,
    ) -> Result<Self, OverLimit> {
        let programs = pairing::programs(samples, by_hand);
        limits::LINEAGE_SAMPLES.check(programs.len())?;
        let builds = versions::collapse(samples, &programs, views, crew);
        let members = |build: usize| builds[build].iter().map(|&index| &samples[index]);
        let count = builds.len();

        // Kinship rests on these views, whichever are chosen for the history.
        let read = views.iter().copied().chain(Libraries::NEEDED).chain(profile::VIEWS).collect();
        let is_any_overlay_unknown = (0..count).any(|build| pairing::lacks_overlay(members(build)));
        let (mut indexer, mut profiler) = (Indexer::default(), Profiler::default());
        let (mut own, mut graphs) = (Own::default(), Vec::new());
        // A browser optimises a function only for its next call, so what this loop calls is kept out of line.
        for build in 0..count {
            crew.report("Indexing attributes", build as f64 / count as f64);
            // Most builds count just as they are stored, and need not be spelt out.
            let stored = pairing::sole(members(build)).filter(|_| libraries.is_empty());
            let entries = stored.and_then(|sample| sample.features.entries());
            let entries = entries.filter(|it| !is_any_overlay_unknown || it.numbered().overlay_strings.count() == 0);
            let profile = if let Some(entries) = &entries
                && let Some(mut profile) = profiler.profile(entries)
            {
                linked::recognise_in(&mut profile);
                indexer.add_entries(build, entries, views);
                profile
            } else {
                let mut features = pairing::features(members(build), &read);
                // A dump has no overlay, which must not count as a loss of the overlay's strings.
                if is_any_overlay_unknown {
                    features.forget_overlay();
                }
                libraries.apply(&mut features);
                if members(build).any(pairing::is_record) {
                    start_up::leave_out(&mut features);
                }
                indexer.add(build, &features, views);
                Profile::of(&features)
            };
            if pairing::binary(members(build)).is_some() {
                own.add(build, &profile);
            }
            graphs.push(CallGraph::of(&profile));
        }
        drop(profiler);
        let catalogue = indexer.finish();
        let readers = (0..count).map(|build| pairing::readers(members(build))).collect_vec();
        let facts = (0..count).map(|build| pairing::binary(members(build))?.build.clone()).collect_vec();
        let mut overlap = Overlap::count(&catalogue, &readers, crew);

        // Only nearest neighbours are put to the test: of all pairs, some strangers would pass it by chance.
        let channels = own.channels(&readers);
        let forest = spanning_forest(&(0..count).collect_vec(), |one, other| {
            let whole = overlap.dissimilarity(one, other)?;
            let own = channels.iter().filter_map(|channel| channel.similarity(one, other)).reduce(f64::max);
            Some(own.map_or(whole, |own| 1.0 - own))
        });
        let platforms = portable::platforms(&facts);
        let joined = |links: &[Link]| families(count, links.iter().map(|link| link.ends));
        crew.report("Finding families", 0.0);
        let judge =
            Judge { overlap: &overlap, own: &own, graphs: &graphs, facts: &facts, readers: &readers, parameters };
        let pairs = forest.into_iter().filter_map(|(build, nearest)| Some([nearest?, build]));
        let mut links = pairs.map(|ends| Link { ends, log_odds: judge.log_odds(ends) }).collect_vec();
        let [_, text] = &channels;
        links.retain(|link| link.log_odds > 0.0 && !heirs::is_borrowing(link.ends, text, &own, parameters));
        let first = joined(&links);
        if first.len() >= COMMON_FAMILIES {
            let sizes = (0..count).map(|build| own.size(build)).collect_vec();
            own.discount_common(&first, COMMON_FAMILIES);
            CallGraph::discount_common(&mut graphs, &first, COMMON_FAMILIES);
            let judge =
                Judge { overlap: &overlap, own: &own, graphs: &graphs, facts: &facts, readers: &readers, parameters };
            let is_all_common = |build: usize| own.size(build) * LEAST_LEFT < sizes[build];
            for link in
                links.iter_mut().filter(|it| !judge.is_donor(it.ends) && !it.ends.into_iter().any(is_all_common))
            {
                link.log_odds = judge.log_odds(link.ends);
            }
            links.retain(|link| link.log_odds > 0.0);
        }
        let ports = stamps::links(&catalogue, &own, &joined(&links), &platforms);
        links.extend(&ports);

        let families = joined(&links);
        let hidden = hidden::leave_out(&mut overlap, &channels, &families, &platforms);
        let strands = strands::find(&channels, &families, &platforms, parameters);
        let is_rebuild = |ends: [usize; 2]| strands::fidelity(&channels, ends) < parameters.rebuild_fidelity;
        let mixtures = families.iter().filter_map(|it| Mixture::of(it, &overlap, &platforms, &strands, is_rebuild));
        let mixtures = mixtures.collect_vec();
        let private_strings = portable::add_channels(&mut overlap, &catalogue, &mixtures, &readers);
        let (samples, views, catalogue, overlap) = (samples.to_vec(), views.clone(), catalogue.into(), overlap.into());
        Ok(Self {
            builds,
            samples,
            views,
            facts,
            catalogue,
            overlap,
            own,
            strands,
            private_strings,
            links,
            ports,
            hidden,
        })
    }

    /// How much of their own code and text two builds share.
    pub(super) fn shared(&self, one: usize, other: usize) -> Shared {
        let dice = |counts: Option<[f64; 3]>| {
            counts.filter(|it| it[0] + it[1] > 0.0).map(|[a, b, shared]| 2.0 * shared / (a + b))
        };
        let [code, text] = self.own.counts(one, other).map(dice);
        let is_hidden = [one, other].iter().any(|&build| self.hidden[build].contains(&View::Strings));
        Shared { code: code.filter(|_| self.platform(one) == self.platform(other)), text: text.filter(|_| !is_hidden) }
    }

    pub(super) fn platform(&self, build: usize) -> Option<Platform> {
        self.facts[build].as_ref().map(|facts| facts.platform)
    }

    pub(super) fn features(&self, build: usize) -> Features {
        pairing::features(self.builds[build].iter().map(|&index| &self.samples[index]), &self.views)
    }
}
