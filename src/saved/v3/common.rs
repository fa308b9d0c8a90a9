//! What several studies hold: times, beliefs, known graphs and stored results.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    analysis, beliefs, discovery, period, sample,
    saved::convert::{Opened, Stores, choice, record},
};

/// An RFC 3339 time.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Time(String);

impl Stores<Timestamp> for Time {
    fn of(live: &Timestamp) -> Self {
        Self(live.to_string())
    }

    fn open(self) -> Opened<Timestamp> {
        self.0.parse().map_err(|error: jiff::Error| error.to_string())
    }
}

/// A year (2019), a month (2023-01) or an RFC 3339 time.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Stretch(String);

impl Stores<period::Period> for Stretch {
    fn of(live: &period::Period) -> Self {
        Self((*live).into())
    }

    fn open(self) -> Opened<period::Period> {
        self.0.try_into().map_err(|error: jiff::Error| error.to_string())
    }
}

/// A result, with what must be said of it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Stored{T}")]
pub struct Stored<T> {
    /// Whether its inputs or settings have changed since it was computed.
    pub outdated: bool,
    /// The number of the methods that computed it. Release 0.1.0 has 1.
    pub methods: u32,
    /// The result.
    pub value: T,
}

impl<T> Stored<T> {
    pub fn of<Live>(result: &Option<analysis::Stored<Live>>, inputs_hash: u64) -> Option<Self>
    where
        T: Stores<Live>,
    {
        result.as_ref().map(|result| Self {
            outdated: !result.is_of(inputs_hash),
            methods: result.methods,
            value: T::of(result),
        })
    }

    /// The live result, which has yet to be told its inputs, and whether it is current.
    pub fn open<Live>(result: Option<Self>) -> Opened<(Option<analysis::Stored<Live>>, bool)>
    where
        T: Stores<Live>,
    {
        let Some(Self { outdated, methods, value }) = result else { return Ok((None, false)) };
        Ok((Some(analysis::Stored::of_release(value.open()?, methods)), !outdated))
    }
}

choice! {
    /// What is said of a pair.
    Claim: beliefs::Claim {
        /// The belief, from 0 to 1, that `from` comes before `to`. The reverse gets the rest, unless it is stated too.
        Order(value: f64),
        /// The belief, from 0 to 1, in the edge `from` → `to`.
        Edge(value: f64),
        /// `from` must come before `to`.
        Before,
        /// The edge must be there.
        Require,
        /// The edge must not be there.
        Forbid,
    }
}

record! {
    /// One claim about one ordered pair.
    Statement: beliefs::Statement {
        /// The earlier one, or the parent.
        from: String,
        /// The later one, or the child.
        to: String,
        /// What is said.
        claim: Claim,
        /// Its line in the file that it came from, if any.
        line: Option<u32>,
    }
}

record! {
    /// Statements and tiers, by name. All that they leave unsaid has belief 0.5.
    Priors: beliefs::Priors {
        /// Claims about single pairs.
        statements: Vec<Statement>,
        /// Groups of names, earliest first. A name is in at most one.
        tiers: Vec<Vec<String>>,
        /// Whether the tiers must hold. If not, each pair in different tiers has belief 1.
        hard_tiers: bool,
    }
}

record! {
    /// One true edge.
    KnownEdge: beliefs::KnownEdge {
        /// Any one of these is the right parent, and a second one is a false edge. A file writes them as `a|b`.
        parents: Vec<String>,
        /// The child.
        child: String,
    }
}

record! {
    /// A graph to compare a result with.
    KnownGraph: beliefs::KnownGraph {
        /// Its edges.
        edges: Vec<KnownEdge>,
    }
}

record! {
    /// The posterior of one directed edge.
    Edge: discovery::Edge {
        /// The parent's index.
        from: usize,
        /// The child's index.
        to: usize,
        /// The probability of the edge.
        probability: f64,
        /// Its Monte Carlo standard error, 0 when it is exact.
        error: f64,
    }
}

record! {
    /// One sample's family.
    Label: sample::Label {
        /// The sample's id, name or hash.
        sample: String,
        /// Its family.
        family: String,
        /// The line of the file.
        line: u32,
    }
}

record! {
    /// The families of samples.
    #[derive(Default)]
    Labels: sample::Labels {
        /// The rows that give a family.
        rows: Vec<Label>,
    }
}
