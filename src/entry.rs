//! The library's blocking entry points. They use the default settings of the page and the command.

use std::num::NonZero;

use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    analysis::{
        Area, Notice, Study,
        discover::DiscoverStudy,
        identify::{IdentifyStudy, Placement, Shelf},
        lineage::{Infer, LineageStudy},
    },
    crew::Crew,
    discovery,
    import::Options,
    job::{Context, Job},
    workspace::{self, Destination, Workspace},
};

/// A file's name or path, and its bytes.
pub type File<'a> = (&'a str, &'a [u8]);

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file was refused. The message names it, the place and the cause.
    #[error("{0}")]
    File(String),
    /// The files hold nothing to work on, such as no table or no sample.
    #[error("these files hold nothing for this study")]
    Empty,
    /// The inputs cannot be run. The message gives the cause.
    #[error("{0}")]
    Run(String),
}

/// An edge from a parent to a child.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// The parent's id or name.
    pub from: String,
    /// The child's.
    pub to: String,
    /// Its posterior probability.
    pub probability: f64,
}

/// The probabilities of edges.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Graph {
    /// Every edge of probability 1e-6 or more, the most probable first.
    pub edges: Vec<Edge>,
    /// Whether the sampler's chains agree, if there was a sampler. If not, do not rely on the probabilities.
    pub converged: bool,
}

impl Graph {
    fn new<'a>(edges: &[discovery::Edge], name: impl Fn(usize) -> &'a str, converged: bool) -> Self {
        let edges = edges.iter().sorted_by(|one, other| other.probability.total_cmp(&one.probability));
        let edges = edges.map(|edge| Edge {
            from: name(edge.from).into(),
            to: name(edge.to).into(),
            probability: edge.probability,
        });
        Self { edges: edges.collect(), converged }
    }

    /// The probability of the edge from one name to another.
    pub fn probability(&self, from: &str, to: &str) -> f64 {
        self.edges.iter().find(|edge| edge.from == from && edge.to == to).map_or(0.0, |edge| edge.probability)
    }
}

/// What a library says of one new sample.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The sample's id.
    pub id: String,
    /// Whether it is unlike anything in the library. It then has no families and no tasks.
    pub unfamiliar: bool,
    /// Each family with its probability, the most probable first.
    pub families: Vec<(String, f64)>,
    /// Each task, likewise.
    pub tasks: Vec<(String, f64)>,
}

fn give(workspace: &mut Workspace, files: &[File], destination: Destination) -> Result<(), Error> {
    // Without a clock, no date lies in the future.
    let (reader, options) = (workspace::Reader::default(), Options::at(Timestamp::MAX));
    let items = files.iter().flat_map(|&(path, bytes)| reader.items((path, bytes.len() as u64, bytes), &options));
    let mut notices = workspace.receive(items.collect(), destination).notices.into_iter();
    notices
        .try_for_each(|notice| if let Notice::Failure(message) = notice { Err(Error::File(message)) } else { Ok(()) })
}

fn run<S: Study>(workspace: &Workspace, job: impl FnOnce(&S) -> S::Run) -> Result<S::Result, Error> {
    let study = S::of(workspace.analysis());
    let crew = Crew::threads(std::thread::available_parallelism().map_or(1, NonZero::get));
    let job = study.can_run().then(|| job(study)).ok_or(Error::Empty)?;
    job.finish(&Context::new(crew)).map_err(|error| Error::Run(error.to_string()))
}

/// Tells which program descends from which.
///
/// The files are binaries, reports, traces, JSON Lines or archives of them, with any dates and priors files. Where
/// several files are one version, the edges name the first of them.
///
/// ```
/// let version = |id: &str, strings: usize| {
///     let attributes: Vec<_> = (0..strings).map(|number| format!("string:message {number}")).collect();
///     serde_json::json!({ "id": id, "attributes": attributes }).to_string()
/// };
/// let samples = [version("first", 30), version("second", 36), version("third", 42)].join("\n");
/// let dates = "sample,date\nfirst,2020-01-01\nsecond,2021-01-01\nthird,2022-01-01";
///
/// let lineage = stemma::find_lineage(&[("samples.jsonl", samples.as_bytes()), ("dates.csv", dates.as_bytes())])?;
///
/// assert!(lineage.probability("second", "third") > 0.9);
/// # Ok::<(), stemma::Error>(())
/// ```
pub fn find_lineage(files: &[File]) -> Result<Graph, Error> {
    let mut workspace = Workspace::default();
    give(&mut workspace, files, Destination::Study(Area::Lineage))?;
    let lineage = run(&workspace, |study: &LineageStudy| Infer::new(study, false))?;
    Ok(Graph::new(&lineage.estimate.edges, |version| &lineage.versions[version].name, lineage.estimate.converged))
}

/// Gives the likely families and tasks of new samples.
///
/// `library` holds the known samples, with any labels and tasks files. Without labels, folder names are families.
///
/// ```
/// let known = r#"{"id": "a1", "family": "Heron", "attributes": ["mutex:reeds", "host:marsh.example", "api:send"]}
///                {"id": "b1", "family": "Egret", "attributes": ["mutex:plume", "file-write:c:/log.txt", "api:bitblt"]}"#;
/// let tasks = "family,task\nHeron,beacon\nEgret,takeScreenShots";
/// let new = r#"{"id": "new", "attributes": ["mutex:reeds", "host:marsh.example", "api:send"]}"#;
///
/// let library = [("known.jsonl", known.as_bytes()), ("tasks.csv", tasks.as_bytes())];
/// let answers = stemma::identify_samples(&library, &[("new.jsonl", new.as_bytes())])?;
///
/// assert_eq!((answers[0].families[0].0.as_str(), answers[0].tasks[0].0.as_str()), ("Heron", "beacon"));
/// # Ok::<(), stemma::Error>(())
/// ```
pub fn identify_samples(library: &[File], samples: &[File]) -> Result<Vec<Answer>, Error> {
    let mut workspace = Workspace::default();
    give(&mut workspace, library, Destination::Identify(Placement::On(Shelf::Library)))?;
    give(&mut workspace, samples, Destination::Identify(Placement::On(Shelf::Queries)))?;
    let result = run(&workspace, IdentifyStudy::job)?;
    let owned = |ranked: Vec<(&str, f64)>| ranked.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    let answers = result.answers.iter().map(|answer| Answer {
        id: answer.id.clone(),
        unfamiliar: answer.is_unfamiliar(),
        families: owned(result.likely_families(answer, 0.0)),
        tasks: owned(result.likely_tasks(answer, 0.0)),
    });
    Ok(answers.collect())
}

/// Gives the probability of every edge of a Bayesian network over a table's columns.
///
/// The files are one table, and any priors files.
///
/// ```
/// let table = format!("rain,wet\n{}", "yes,yes\nno,no\nno,no\nyes,yes\nno,yes\n".repeat(20));
/// let priors = "kind,from,to,belief\nbefore,rain,wet,";
///
/// let graph = stemma::discover_edges(&[("garden.csv", table.as_bytes()), ("priors.csv", priors.as_bytes())])?;
///
/// assert!(graph.probability("rain", "wet") > 0.99);
/// # Ok::<(), stemma::Error>(())
/// ```
pub fn discover_edges(files: &[File]) -> Result<Graph, Error> {
    let mut workspace = Workspace::default();
    give(&mut workspace, files, Destination::Study(Area::Discover))?;
    let posterior = run(&workspace, DiscoverStudy::job)?.posterior;
    Ok(Graph::new(&posterior.edges, |variable| &posterior.names[variable], posterior.converged))
}
