//! Format version 1, and its migration.
//!
//! Only the types whose shape version 2 changed are here. The others have gained fields with defaults, or new names
//! with the old ones as aliases, so the present types read them.

mod samples;

use std::{collections::BTreeMap, sync::Arc};

use rustc_hash::FxHashMap;
use samples::Samples;
use serde::{Deserialize, Serialize};

use super::v3::samples::View;
use super::{
    convert::{Opened, Stores},
    v3::{
        self,
        common::{KnownGraph, Labels, Stored},
        discover, identify, lineage, network,
    },
};
use crate::{
    analysis::{self, Study},
    packed::hash_of,
};

/// The [`analysis::METHODS`] of the release that wrote this version.
const METHODS: u32 = 1;

#[derive(Deserialize)]
pub struct Analysis {
    read_only: bool,
    notes: String,
    discover: DiscoverStudy,
    lineage: LineageStudy,
    identify: IdentifyStudy,
    network: NetworkStudy,
}

#[derive(Deserialize)]
struct DiscoverStudy {
    source: Option<discover::TableFile>,
    setup: discover::DiscoverSetup,
    known_graph: Option<KnownGraph>,
    threshold: f64,
    result: Option<discover::Discovery>,
    baseline: Option<discover::Discovery>,
    sweep: Option<discover::Sweep>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LineageStudy {
    samples: Samples,
    refused: Vec<lineage::Refused>,
    newcomers: Vec<String>,
    is_demo: bool,
    setup: lineage::LineageSetup,
    known_graph: Option<KnownGraph>,
    threshold: Option<f64>,
    result: Option<lineage::Lineage>,
    tasks: Vec<Vec<(String, f64)>>,
}

#[derive(Deserialize)]
struct IdentifyStudy {
    library: Samples,
    queries: Samples,
    tasks: identify::Tasks,
    waiting_labels: Labels,
    input_hashes: Vec<String>,
    made_up: bool,
    settings: identify::TaskSettings,
    plan: identify::Plan,
    result: Option<identify::Identification>,
    result_is_stale: bool,
    evaluation: Option<identify::Evaluation>,
    evaluation_is_stale: bool,
}

#[derive(Deserialize)]
struct NetworkStudy {
    model: Option<network::NamedNetwork>,
    evidence: BTreeMap<usize, usize>,
    result: Option<network::QueryResult>,
}

fn stored<T>(result: Option<T>, outdated: bool) -> Option<Stored<T>> {
    result.map(|value| Stored { outdated, methods: METHODS, value })
}

/// Version 1 told that a result was outdated by comparing the setup within it with the study's.
fn differ(one: &impl Serialize, other: &impl Serialize) -> bool {
    hash_of(one) != hash_of(other)
}

impl DiscoverStudy {
    fn migrate(self) -> discover::DiscoverStudy {
        let Self { source, setup, known_graph, threshold, result, baseline, sweep } = self;
        let outdated = result.as_ref().is_some_and(|result| differ(&result.setup, &setup));
        discover::DiscoverStudy {
            source,
            setup,
            known_graph,
            threshold,
            result: stored(result, outdated),
            baseline,
            sweep,
        }
    }
}

impl LineageStudy {
    fn migrate(self, read_only: bool) -> lineage::LineageStudy {
        let Self {
            samples: Samples(mut samples),
            refused,
            newcomers,
            mut setup,
            known_graph,
            threshold,
            mut result,
            tasks,
            ..
        } = self;
        // A shared copy calls its samples by their ids, as one of version 2 does.
        samples.samples.iter_mut().filter(|_| read_only).for_each(|sample| sample.key = sample.id.clone());
        let mut outdated = false;
        if let Some(result) = &mut result {
            let files = result.files.iter().map(|file| (&file.id, &file.sha256));
            let has_same_files = files.eq(samples.samples.iter().map(|sample| (&sample.id, &sample.sha256)));
            outdated = !read_only && (!has_same_files || differ(&result.setup, &setup));
            let by_id: FxHashMap<_, _> =
                samples.samples.iter().map(|it| ((it.id.clone(), it.sha256.clone()), it)).collect();
            let by_hash: FxHashMap<_, _> = samples.samples.iter().map(|it| (it.key.clone(), it)).collect();
            for file in &mut result.files {
                let sample = by_id.get(&(file.id.clone(), file.sha256.clone())).or_else(|| by_hash.get(&file.sha256));
                file.key = sample.map_or(&file.id, |sample| &sample.key).clone();
                if let Some(version) = result.versions.get_mut(file.version) {
                    version.readers = version.readers.take().or_else(|| sample?.readers.clone());
                }
            }
        }
        // Each view that version 1 lacked is chosen with the one that it is most like.
        for (old, new) in [(View::Strings, View::Names), (View::Strings, View::Arguments), (View::Blocks, View::Tokens)]
        {
            if setup.views.contains(&old) {
                setup.views.insert(new);
            }
        }
        lineage::LineageStudy {
            clean: Default::default(),
            annotations: Default::default(),
            samples,
            refused,
            newcomers,
            setup,
            known_graph,
            threshold: threshold.unwrap_or(0.5),
            result: stored(result, outdated),
            has_unscreened_tasks: !tasks.is_empty(),
            tasks: tasks.into_iter().map(Some).collect(),
        }
    }
}

impl IdentifyStudy {
    fn migrate(self) -> identify::IdentifyStudy {
        identify::IdentifyStudy {
            library: self.library.0,
            queries: self.queries.0,
            rules: Vec::new(),
            rule_paths: Vec::new(),
            matches: Default::default(),
            partial_matches: Default::default(),
            tasks: self.tasks,
            waiting_labels: self.waiting_labels,
            input_hashes: self.input_hashes,
            settings: self.settings,
            plan: self.plan,
            result: stored(self.result, self.result_is_stale),
            evaluation: stored(self.evaluation, self.evaluation_is_stale),
        }
    }
}

impl NetworkStudy {
    fn migrate(self) -> network::NetworkStudy {
        let Self { mut model, evidence, result } = self;
        // Only the note told a fitted network from a loaded one.
        model.iter_mut().for_each(|model| model.has_cell_values = model.note.starts_with("Fitted to "));
        let outdated = result.as_ref().is_some_and(|result| result.evidence != evidence);
        network::NetworkStudy { model, evidence, interventions: Default::default(), result: stored(result, outdated) }
    }
}

impl Analysis {
    pub fn open(self) -> Opened<analysis::Analysis> {
        let Self { read_only, notes, discover, lineage, identify, network } = self;
        let demos = [
            (v3::Area::Lineage, lineage.is_demo),
            (v3::Area::Identify, identify.made_up),
            (v3::Area::Discover, discover.source.as_ref().is_some_and(|source| source.simulated)),
        ];
        let migrated = v3::Analysis {
            read_only,
            notes,
            demos: demos.into_iter().filter_map(|(area, is_demo)| is_demo.then_some(area)).collect(),
            discover: discover.migrate(),
            lineage: lineage.migrate(read_only),
            identify: identify.migrate(),
            network: network.migrate(),
        };
        let mut analysis: analysis::Analysis = migrated.open()?;
        // Dates and beliefs called samples by their ids.
        let mut lineage = Arc::unwrap_or_clone(analysis.lineage);
        let is_current = lineage.is_current();
        lineage.bind();
        analysis.lineage = Arc::new(lineage.current_if(is_current));
        Ok(analysis)
    }
}
