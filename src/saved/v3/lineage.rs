//! The lineage study.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    common::{Edge, KnownGraph, Labels, Priors, Stored, Stretch, Time},
    nesting::Nesting,
    observed::Basis,
    platform::{Platform, SampleFormat},
    samples::{Collection, Flag, Mark, Readers, View},
};
use crate::{
    analysis::{Study, lineage as live},
    lineage, period, sample,
    saved::{
        convert::{Opened, Stores, choice, record},
        v2,
    },
};

choice! {
    /// A way to infer a lineage.
    LineageModel: lineage::LineageModel {
        /// Descent with merges, in which any date may be wrong.
        Inheritance,
        /// The Bayesian network of Oyen et al., with dates as its order prior.
        Paper,
        /// The most similar earlier sample.
        Nearest,
        /// The minimum spanning tree, directed by the dates.
        SpanningTree,
        /// The graphical lasso with learned view weights and clustering.
        Lasso,
        /// Gupta's pruning of the graph of shared attributes.
        Pruning,
    }
}

record! {
    /// When one sample was made.
    Dated: sample::Dated {
        /// The sample's id, name, path or hash.
        sample: String,
        /// Its date.
        date: Stretch,
        /// The line of the file.
        line: u32,
        /// The other hashes that the row gives, until it has found its sample.
        #[serde(default)]
        hashes: Vec<String>,
        /// The name that the row gives its file beside a hash, likewise.
        #[serde(default)]
        file_name: Option<String>,
    }
}

record! {
    /// When samples were made.
    Dates: sample::Dates {
        /// The rows that give a date.
        rows: Vec<Dated>,
        /// The families that the file gives beside them.
        #[serde(default)]
        labels: Labels,
    }
}

record! {
    /// All that decides a result, beside the samples. Samples are named by key, or as a file named them if they
    /// are not here.
    #[serde(default)]
    LineageSetup: live::Setup {
        /// How the lineage is inferred.
        model: LineageModel,
        /// The views that are compared.
        views: BTreeSet<View>,
        /// Seeds the chains and the folds.
        seed: u64,
        /// Whether dates count, from whatever source.
        use_dates: bool,
        /// The rows of dates files.
        dates: Dates,
        /// Dates that the user typed, or took away.
        edited_dates: BTreeMap<String, Option<Stretch>>,
        /// Beliefs and hard knowledge about order and edges.
        priors: Priors,
        /// Reports and traces, each with the sample that the user paired it with.
        pairs: BTreeMap<String, String>,
        /// Whether each of these functions, strings and origins is a library's, as the user has marked it.
        marks: BTreeMap<String, bool>,
    }
}

impl Default for LineageSetup {
    fn default() -> Self {
        Self::of(&live::Setup::default())
    }
}

record! {
    /// A file that could not be read.
    Refused: live::Refused {
        /// Its path.
        path: String,
        /// Why not.
        cause: String,
    }
}

choice! {
    /// How much of a date is known.
    #[derive(Default)]
    Precision: period::Precision {
        /// The time of day or, if that is midnight, the day.
        #[default]
        Full,
        /// The month.
        Month,
        /// The year.
        Year,
    }
}

choice! {
    /// Where a date comes from, in order of precedence.
    DateSource: live::DateSource {
        /// The user typed it.
        Edit,
        /// A dates file.
        File,
        /// The binary's header.
        Header,
        /// When a report or a record says that it was first seen.
        FirstSeen,
    }
}

record! {
    /// A version's date.
    Date: live::Date {
        /// When, or the start of its month or year.
        time: Time,
        /// How much of that is known.
        #[serde(default)]
        precision: Precision,
        /// Where it comes from.
        source: DateSource,
        /// Whether it is a header's, and later than the sample was first seen.
        is_after_first_seen: bool,
    }
}

choice! {
    /// What became of a file that was read.
    FileStatus: live::Status {
        /// It gives a version its name.
        Read,
        /// It is a copy of its version's first file. In format version 1, it may be a variant.
        Duplicate,
        /// It matches its version's first file in every chosen view, and differs in something else.
        Variant,
        /// It is its version's build for another platform.
        OtherPlatform,
        /// It is packed or an installer, or its managed code cannot be read, so its machine code is left out.
        Flagged,
        /// It is a report or a trace of another file.
        Paired,
        /// It is a report or a trace whose binary is not here, and it stands as a sample of its own.
        Unpaired,
    }
}

record! {
    /// One sample.
    LineageFile: live::File {
        /// The sample's key. In a shared copy, it is the id.
        #[serde(default)]
        key: String,
        /// The sample's id.
        id: String,
        /// The SHA-256 of its file.
        sha256: String,
        /// The hash that stands for it where names are withheld: the program's own, if that is known.
        hash: String,
        /// Its format in words.
        format: String,
        /// The wrappers that it lies in, and what it carries.
        #[serde(default, skip_serializing_if = "Nesting::is_empty")]
        nesting: Nesting,
        /// What became of it.
        status: FileStatus,
        /// What a variant differs in.
        difference: Option<String>,
        /// The version that it belongs to.
        #[serde(alias = "node")]
        version: usize,
    }
}

record! {
    /// One version of a program.
    Version: live::Version {
        /// The id of its first file.
        name: String,
        /// Its files, as indices into `files`.
        files: Vec<usize>,
        /// Why its machine code is left out.
        flags: Vec<Flag>,
        /// How its best binary differs from the file that its linker wrote.
        #[serde(default)]
        marks: Vec<Mark>,
        /// The readers of that binary.
        #[serde(alias = "reading")]
        readers: Option<Readers>,
        /// The platforms of its builds.
        #[serde(default)]
        platforms: Vec<Platform>,
        /// The version that it gives itself.
        label: Option<String>,
        /// The views that are left out because it is out of line with its relatives in them.
        #[serde(default)]
        hidden: Vec<View>,
        /// Its date, unless it has none or dates are ignored.
        date: Option<Date>,
        /// Its family, counted from 0 by size, or nothing if it is unplaced: no chosen view tells anything of it.
        family: Option<usize>,
    }
}

record! {
    /// What a model says of some versions.
    Estimate: lineage::Estimate {
        /// Every edge of probability 1e-6 or more, by parent and then child.
        edges: Vec<Edge>,
        /// For each version, the probability that no parent of it is here.
        no_parent: Vec<f64>,
        /// For each version, the probability that its date is wrong. Only `inheritance` doubts a date.
        wrong_date: Vec<f64>,
        /// Whether the sampler's chains agree on every edge, if there was a sampler.
        converged: bool,
        /// The edges, by parent and child, that only the order of the dates picks.
        #[serde(default)]
        by_dates: Vec<(usize, usize)>,
    }
}

record! {
    /// Much of what a version gained was already in an earlier one that is not its ancestor.
    Borrowing: lineage::Borrowing {
        /// The version that had it first.
        from: usize,
        /// The version that gained it.
        to: usize,
        /// The view that was compared.
        view: View,
        /// How many attributes it gained that the other has.
        borrowed: u32,
        /// How many it gained in all.
        gained: u32,
    }
}

record! {
    /// What two programs have in common, as a share of what is their own.
    Shared: lineage::Shared {
        /// Of their code, if it is for one platform.
        code: Option<f64>,
        /// Of their strings and names.
        text: Option<f64>,
    }
}

record! {
    /// A lineage.
    Lineage: live::Lineage {
        /// The setup that gave it.
        setup: LineageSetup,
        /// The samples, in the study's order.
        files: Vec<LineageFile>,
        /// The versions. Everything else refers to them by index.
        #[serde(alias = "nodes")]
        versions: Vec<Version>,
        /// The versions by family, and within that by date.
        order: Vec<usize>,
        /// The edges.
        estimate: Estimate,
        /// The same without dates and beliefs, if there were any and it was asked for.
        without_prior: Option<Estimate>,
        /// Code that came from a version other than a parent.
        borrowings: Vec<Borrowing>,
        /// What the ends of each likely edge share, by parent and then child.
        #[serde(default)]
        shared: Vec<((usize, usize), Shared)>,
        /// What the built-in rules found in each version.
        #[serde(default)]
        behaviours: Behaviours,
    }
}

record! {
    /// What rules found in a version's files from one vantage, as positions in the list of names.
    Sighting: live::Sighting {
        /// The findings.
        own: BTreeSet<u32>,
        /// The matches in runtime code.
        in_runtime: BTreeSet<u32>,
        /// Those that it has the APIs and strings for, though no call was seen.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        unconfirmed: BTreeSet<u32>,
    }
}

/// What a version's behaviours were seen in.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Vantage {
    /// Its program for a platform, and the edition of the readers that read that.
    Program(Platform, Option<u8>),
    /// Its reports or traces of one format.
    Record(SampleFormat),
}

impl Stores<live::Vantage> for Vantage {
    fn of(vantage: &live::Vantage) -> Self {
        match vantage {
            live::Vantage::Program(platform, edition) => Self::Program(Stores::of(platform), *edition),
            live::Vantage::Record(format) => Self::Record(Stores::of(format)),
        }
    }

    fn open(self) -> Opened<live::Vantage> {
        Ok(match self {
            Self::Program(platform, edition) => live::Vantage::Program(platform.open()?, edition),
            Self::Record(format) => live::Vantage::Record(format.open()?),
        })
    }
}

/// A version's sighting from each vantage.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Sightings {
    List(Vec<(Vantage, Sighting)>),
    /// By the words for a platform or a format, as version 2 wrote them.
    #[schemars(skip)]
    ByWords(BTreeMap<String, Sighting>),
}

impl Stores<BTreeMap<live::Vantage, live::Sighting>> for Sightings {
    fn of(live: &BTreeMap<live::Vantage, live::Sighting>) -> Self {
        Self::List(live.iter().map(|(vantage, sighting)| (Stores::of(vantage), Stores::of(sighting))).collect())
    }

    fn open(self) -> Opened<BTreeMap<live::Vantage, live::Sighting>> {
        let vantage = |words: &str| match v2::platform(words) {
            Ok(platform) => Ok(live::Vantage::Program(platform, Some(v2::EDITION))),
            Err(_) => v2::format(words).map(live::Vantage::Record),
        };
        match self {
            Self::List(all) => all.into_iter().map(|(vantage, it)| Ok((vantage.open()?, it.open()?))).collect(),
            Self::ByWords(all) => all.into_iter().map(|(words, it)| Ok((vantage(&words)?, it.open()?))).collect(),
        }
    }
}

record! {
    /// The behaviours of every version.
    #[derive(Default)]
    Behaviours: live::Behaviours {
        /// Each rule that matched, with how it is known.
        names: Vec<(String, Basis)>,
        /// The ids of the ATT&CK techniques of those rules that have any, by the rule's name.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        techniques: BTreeMap<String, BTreeSet<String>>,
        /// For each version, its sightings.
        versions: Vec<Sightings>,
    }
}

record! {
    /// What the user has written of one version or family.
    Annotation: live::Annotation {
        /// Its name, or nothing.
        name: String,
        /// Its tags.
        tags: Vec<String>,
        /// Free text.
        note: String,
    }
}

record! {
    /// Each is kept under the key of a sample, and holds for that sample's version or family.
    #[derive(Default)]
    Annotations: live::Annotations {
        /// Those of versions.
        versions: BTreeMap<String, Annotation>,
        /// Those of families.
        families: BTreeMap<String, Annotation>,
    }
}

/// Samples and their lineage.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LineageStudy {
    /// What was read from each file.
    pub samples: Collection,
    /// Known-clean files, whose code counts as a library.
    pub clean: Collection,
    /// The files that could not be read.
    pub refused: Vec<Refused>,
    /// The keys of the samples that were last added to a lineage that already had a result.
    pub newcomers: Vec<String>,
    /// The user's names, tags and notes.
    #[serde(default)]
    pub annotations: Annotations,
    /// The model, dates and beliefs.
    pub setup: LineageSetup,
    /// The true history, to compare the result with.
    pub known_graph: Option<KnownGraph>,
    /// The probability from which an edge is shown.
    pub threshold: f64,
    /// The last result.
    pub result: Option<Stored<Lineage>>,
    /// For each version of the result, its likely tasks with their probabilities, or null if it is unfamiliar.
    pub tasks: Vec<Option<Vec<(String, f64)>>>,
    /// Whether those come from release 0.1.0, which gave tasks to unfamiliar samples too.
    pub has_unscreened_tasks: bool,
}

impl Stores<live::LineageStudy> for LineageStudy {
    fn of(study: &live::LineageStudy) -> Self {
        let live::LineageStudy {
            samples,
            clean,
            refused,
            newcomers,
            annotations,
            setup,
            known_graph,
            threshold,
            result,
            tasks,
            has_unscreened_tasks,
        } = study;
        Self {
            samples: Stores::of(samples),
            clean: Stores::of(clean),
            refused: Stores::of(refused),
            newcomers: newcomers.clone(),
            annotations: Stores::of(annotations),
            setup: Stores::of(setup),
            known_graph: Stores::of(known_graph),
            threshold: *threshold,
            result: Stored::of(result, study.inputs_hash()),
            tasks: Stores::of(tasks),
            has_unscreened_tasks: *has_unscreened_tasks,
        }
    }

    fn open(self) -> Opened<live::LineageStudy> {
        let (result, is_current) = Stored::open(self.result)?;
        let study = live::LineageStudy {
            samples: self.samples.open()?,
            clean: self.clean.open()?,
            refused: self.refused.open()?,
            newcomers: self.newcomers,
            annotations: self.annotations.open()?,
            setup: self.setup.open()?,
            known_graph: self.known_graph.open()?,
            threshold: self.threshold,
            result,
            tasks: self.tasks.open()?,
            has_unscreened_tasks: self.has_unscreened_tasks,
        };
        Ok(study.current_if(is_current))
    }
}
