//! What the chains have found so far, and how far they agree.

use super::tempering::Batch;
use crate::discovery::{Estimate, ancestry::Graph, posterior::mean};

/// The batches of one chain.
#[derive(Clone, Default)]
pub struct Record {
    pub samples: usize,
    batches: usize,
    /// For each edge, the sums of its batch means and of their squares, weighted by the batches' sizes. The same for
    /// either direction of it follows.
    moments: Vec<[(f64, f64); 2]>,
    /// Every 2^`halvings`-th graph.
    pub graphs: Vec<Graph>,
    halvings: u32,
}

impl Record {
    /// Adds a batch, and keeps at most about `most_graphs` graphs, evenly spaced.
    pub fn add(&mut self, batch: Batch, reverses: &[Option<usize>], most_graphs: usize) {
        let size = batch.graphs.len() as f64;
        self.moments.resize(batch.means.len(), Default::default());
        for ((moments, &own), reverse) in self.moments.iter_mut().zip(&batch.means).zip(reverses) {
            for ((sum, squares), mean) in
                moments.iter_mut().zip([own, own + reverse.map_or(0.0, |edge| batch.means[edge])].map(f64::from))
            {
                *sum += size * mean;
                *squares += size * mean * mean;
            }
        }
        self.batches += 1;
        for graph in batch.graphs {
            if most_graphs > 0 && self.samples.trailing_zeros() >= self.halvings {
                self.graphs.push(graph);
            }
            if self.graphs.len() > most_graphs {
                self.graphs = std::mem::take(&mut self.graphs).into_iter().step_by(2).collect();
                self.halvings += 1;
            }
            self.samples += 1;
        }
    }

    fn estimate(&self, (sum, squares): (f64, f64)) -> Estimate {
        let probability = sum / self.samples as f64;
        let spread = (squares / self.samples as f64 - probability * probability).max(0.0);
        Estimate { probability, error: (spread / (self.batches.max(2) - 1) as f64).sqrt() }
    }
}

/// Each edge's probability. Its error is the larger of those from the batches within chains, and between chains.
pub fn estimates(records: &[Record]) -> impl Iterator<Item = Estimate> {
    (0..records[0].moments.len())
        .map(|edge| mean(records.iter().map(move |record| record.estimate(record.moments[edge][0]))))
}

/// The same for an edge in either direction.
pub fn adjacency(records: &[Record], edge: usize) -> Estimate {
    mean(records.iter().map(|record| record.estimate(record.moments[edge][1])))
}
