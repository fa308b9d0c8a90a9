//! How often each variable is an ancestor of each other in drawn graphs.

use super::{Ancestry, Estimate, model::Model, posterior::mean};

/// A graph, as the index of each variable's family.
pub type Graph = Vec<u32>;

/// The variables of a graph, parents first, and otherwise as they are wished for.
pub fn sort(model: &Model, graph: &Graph, wish: impl Iterator<Item = usize>) -> Vec<usize> {
    fn visit(model: &Model, graph: &Graph, child: usize, seen: &mut [bool], order: &mut Vec<usize>) {
        if !std::mem::replace(&mut seen[child], true) {
            for parent in model.parents(child, graph[child] as usize) {
                visit(model, graph, parent, seen, order);
            }
            order.push(child);
        }
    }
    let (mut seen, mut order) = (vec![false; graph.len()], Vec::with_capacity(graph.len()));
    wish.for_each(|child| visit(model, graph, child, &mut seen, &mut order));
    order
}

/// A count for every pair, stored one binary digit to a bit matrix, so that 64 pairs are counted at once.
struct Counts {
    words: usize,
    digits: Vec<Vec<u64>>,
    draws: usize,
}

impl Counts {
    fn of(model: &Model, graphs: &[Graph]) -> Self {
        let words = model.variables().div_ceil(64);
        let mut ancestors = vec![0u64; model.variables() * words];
        let mut digits = vec![ancestors.clone(); graphs.len().ilog2() as usize + 1];
        for graph in graphs {
            ancestors.fill(0);
            for child in sort(model, graph, 0..graph.len()) {
                for parent in model.parents(child, graph[child] as usize) {
                    (0..words).for_each(|word| ancestors[child * words + word] |= ancestors[parent * words + word]);
                    ancestors[child * words + parent / 64] |= 1 << (parent % 64);
                }
            }
            for digit in &mut digits {
                for (bits, carry) in digit.iter_mut().zip(&mut ancestors) {
                    (*bits, *carry) = (*bits ^ *carry, *bits & *carry);
                }
            }
        }
        Self { words, digits, draws: graphs.len() }
    }

    fn estimate(&self, from: usize, to: usize) -> Estimate {
        let bits = self.digits.iter().rev().map(|digit| digit[to * self.words + from / 64] >> (from % 64) & 1);
        let probability = bits.fold(0, |count, bit| count << 1 | bit) as f64 / self.draws as f64;
        Estimate { probability, error: (probability * (1.0 - probability) / self.draws as f64).sqrt() }
    }
}

/// Ancestry from the graphs of independent chains.
pub fn of(model: &Model, chains: &[Vec<Graph>]) -> Ancestry {
    if chains.iter().any(Vec::is_empty) {
        return Ancestry::default();
    }
    let counts: Vec<_> = chains.iter().map(|graphs| Counts::of(model, graphs)).collect();
    let variables = model.variables();
    let mut each = Vec::new();
    let cells = (0..variables * variables).map(|cell| {
        each.clear();
        each.extend(counts.iter().map(|counts| counts.estimate(cell / variables, cell % variables)));
        mean(each.iter().copied())
    });
    Ancestry::new(chains.iter().map(Vec::len).sum(), cells)
}
