//! Every kind of job and piece that a worker can be asked for, and the messages between the page and a worker.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{
    analysis::{discover, identify, lineage, network},
    behaviour::RuleFile,
    crew::{PieceKind, Progress},
    export::{Export, ExportRule},
    figure::Arrange,
    import::{Options, archive::Mark},
    job::JobKind,
    lessons,
    saved::Save,
    workspace::{Change, Gather, Inspection},
};

/// Every kind of job.
pub fn jobs() -> Vec<JobKind> {
    vec![
        JobKind::of::<Change>(),
        JobKind::of::<Gather>(),
        JobKind::of::<Save>(),
        JobKind::of::<Export>(),
        JobKind::of::<ExportRule>(),
        JobKind::of::<Arrange>(),
        JobKind::of::<discover::Inspect>(),
        JobKind::of::<discover::Discover>(),
        JobKind::of::<discover::WithoutBeliefs>(),
        JobKind::of::<discover::SweepStrengths>(),
        JobKind::of::<discover::Intervene>(),
        JobKind::of::<discover::Profile>(),
        JobKind::of::<lineage::Infer>(),
        JobKind::of::<lineage::Compare>(),
        JobKind::of::<lineage::Summarise>(),
        JobKind::of::<lineage::Trace>(),
        JobKind::of::<lineage::Distinguish>(),
        JobKind::of::<lineage::OfferLabels>(),
        JobKind::of::<lineage::Dissect>(),
        JobKind::of::<lineage::Share>(),
        JobKind::of::<lineage::Configure>(),
        JobKind::of::<lineage::search::Search>(),
        JobKind::of::<identify::Identify>(),
        JobKind::of::<identify::TasksOf>(),
        JobKind::of::<identify::Evaluate>(),
        JobKind::of::<identify::Search>(),
        JobKind::of::<network::Query>(),
        JobKind::of::<network::Fit>(),
        JobKind::of::<network::SimulateStudy>(),
        JobKind::of::<network::SimulateCsv>(),
        JobKind::of::<lessons::Learn>(),
        JobKind::of::<lessons::Experiment>(),
    ]
}

/// Every kind of piece.
pub fn pieces() -> Vec<PieceKind> {
    let engines = [crate::discovery::pieces(), crate::lineage::pieces(), crate::identify::pieces(), lessons::pieces()];
    engines.into_iter().flatten().collect()
}

/// A file reaches a worker in slices of this size. Each costs a round trip to the browser.
pub const SLICE_BYTES: u64 = 4 << 20;

/// What the page asks of a worker. Jobs and outputs travel as the packets of a [`crate::packed::Link`].
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Take a packet that is not a job's last, and answer with [`Event::Alive`].
    Packet(ByteBuf),
    /// Run a job.
    Job {
        /// Its [`crate::job::Job::NAME`].
        name: String,
        /// Its last packet.
        packet: ByteBuf,
        /// How many other workers it may start.
        workers: usize,
    },
    /// Read the file that comes with the message.
    Read {
        /// The file's path.
        path: String,
        /// How to read it.
        options: Options,
        /// The part of it that ended the last worker, after which this one goes on.
        after: Option<Mark>,
    },
    /// List a function or a section of two samples, whose files are among those that come with the message.
    Inspect {
        /// What to list.
        inspection: Inspection,
        /// How to open archives.
        options: Options,
    },
    /// Find byte patterns for a rule, in the files that come with the message.
    BytePatterns {
        /// A [`lineage::Signature`] whose rule needs them. It is encoded, as an address may not fit a JavaScript number.
        signature: ByteBuf,
        /// How to open archives.
        options: Options,
    },
    /// Read the values of a builder's copies, in the files that come with the message.
    Values {
        /// The copies.
        copies: Vec<lineage::Configuration>,
        /// How to open archives.
        options: Options,
    },
    /// Match the user's rules against samples, whose files are among those that come with the message.
    Match {
        /// The files of the rules.
        rules: Vec<RuleFile>,
        /// As in [`identify::Unmatched`].
        files: BTreeMap<String, identify::Source>,
        /// How to open archives.
        options: Options,
    },
    /// Put an inner file in a zip, if it is in one of the files that come with the message.
    Extract {
        /// Its SHA-256.
        sha256: String,
        /// How to open archives.
        options: Options,
    },
    /// Run the pieces that arrive at the port that comes with the message.
    Serve,
}

/// What a worker tells the page.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// How far the job has come.
    Progress(Progress),
    /// A packet that is not an output's last.
    Packet(ByteBuf),
    /// The last packet of a result so far or, of a read, of the next [`crate::import::archive::Step`].
    Partial(ByteBuf),
    /// The last packet of the output, or why there is none.
    Done(Result<ByteBuf, String>),
    /// Start another worker, to serve the port that comes with the message.
    Start,
    /// A piece is finished, or a packet has arrived.
    Alive,
    /// The worker has panicked, and is of no more use.
    Crashed(String),
}
