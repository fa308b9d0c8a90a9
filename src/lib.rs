//! Program lineage, task identification, and Bayesian network discovery with order priors.
//!
//! Stemma builds on two papers:
//!
//! - Oyen, Anderson, Sentz and Anderson-Cook, *Order priors for Bayesian network discovery with an application to
//!   malware phylogeny* (2017): [`discovery`], and the `paper` model of [`lineage`].
//! - Thomson, Lebiere, Bennati, Shakarian and Nunes, *Malware identification using cognitively-inspired inference*: the
//!   four classic models of [`identify`].
//!
//! It departs from them in its defaults. A lineage is scored by a model of inheritance, in which any date may be wrong,
//! and tasks come from a blend of instances that calibrates itself on the user's library.
//!
//! The library uses no file system, clock or network. [`import`] takes bytes, [`analysis`] holds the jobs that the page
//! and the command run, and [`export`] gives bytes. Turn off default features to leave out the command's dependencies.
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

pub mod analysis;
pub mod crew;
pub mod discovery;
pub mod export;
pub mod figure;
pub mod identify;
pub mod import;
pub mod job;
pub mod lessons;
pub mod limits;
pub mod lineage;
pub mod network;
pub mod packed;
pub mod period;
pub mod sample;
pub mod table;
mod unicode;
pub mod workspace;
