//! Program lineage, task identification, and Bayesian network discovery with order priors.
//!
//! Stemma builds on two papers:
//!
//! - Oyen, Anderson, Sentz and Anderson-Cook, *Order priors for Bayesian network discovery with an application to
//!   malware phylogeny* (2017): [`discovery`], and the `paper` model of lineage.
//! - Thomson, Lebiere, Bennati, Shakarian and Nunes, *Malware identification using cognitively-inspired inference*: the
//!   four classic models of task identification.
//!
//! It departs from them in its defaults. A lineage is scored by a model of inheritance, in which any date may be wrong,
//! and tasks come from a blend of instances that calibrates itself on the user's library.
//!
//! The library uses no file system, clock or network. Turn off default features to leave out the command's
//! dependencies.
//!
//! # Interface
//!
//! Three blocking functions take files as bytes, in any format that the page takes: [`find_lineage`],
//! [`identify_samples`] and [`discover_edges`]. Each has an example. For data that is already in memory, [`discovery`]
//! and [`network`] are the engines themselves. Modules that are not listed here serve the page and the command, and
//! change without notice.
//!
//! # Example
//!
//! Data alone cannot tell whether smoking leads to bronchitis or the reverse. A belief about order settles it.
//!
//! ```
//! use stemma::{
//!     crew::Crew,
//!     discovery::{Belief, Data, Knowledge, Settings, discover},
//!     network::asia,
//! };
//!
//! let network = asia::network();
//! let data = Data::new(network.names(), vec![2; 8], network.simulate(1000, 1))?;
//! let (smoke, bronc) = (network.position("smoke").unwrap(), network.position("bronc").unwrap());
//!
//! let order = vec![Belief { from: smoke, to: bronc, belief: 1.0 }, Belief { from: bronc, to: smoke, belief: 0.0 }];
//! let knowledge = Knowledge { order, order_strength: 3.0, ..Knowledge::default() };
//! let posterior = pollster::block_on(discover(&data, &knowledge, &Settings::default(), &Crew::threads(2)))?;
//!
//! assert!(posterior.probability(smoke, bronc) > 0.95);
//! # Ok::<(), stemma::discovery::Error>(())
//! ```

mod acyclic;
pub mod crew;
pub mod discovery;
mod entry;
pub mod network;

pub use entry::{Answer, Edge, Error, File, Graph, discover_edges, find_lineage, identify_samples};
#[doc(hidden)]
pub use stemma_evidence::{behaviour, limits, text, unicode};

// The page, its worker and the command are crates of their own.
#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod beliefs;
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod figure;
#[doc(hidden)]
pub mod identify;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod job;
#[doc(hidden)]
pub mod lessons;
#[doc(hidden)]
pub mod lineage;
#[doc(hidden)]
pub mod packed;
#[doc(hidden)]
pub mod period;
#[doc(hidden)]
pub mod registry;
#[doc(hidden)]
pub mod sample;
#[doc(hidden)]
pub mod saved;
#[doc(hidden)]
pub mod table;
#[doc(hidden)]
pub mod workspace;
