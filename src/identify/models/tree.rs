//! The decision tree (section 4.1).

use itertools::Itertools;

use super::Prediction;
use crate::identify::{library::Query, memory::Memory};

/// A node with a smaller share of the samples is a leaf.
const LEAST_SHARE: f64 = 0.05;
/// Where no attribute is shared, each test peels off one sample, and the tree would take quadratic time.
const MOST_TESTS: usize = 256;
/// Gains that differ by less differ by rounding.
const TOLERANCE: f64 = 1e-9;

enum Branch {
    /// The chunks that end here, with their counts.
    Leaf(Vec<(usize, u32)>),
    /// An attribute, and the nodes for samples that lack it and that have it.
    Test(u32, Box<[Branch; 2]>),
}

pub(in crate::identify) struct Tree(Branch);

impl Tree {
    pub fn grow(memory: &Memory) -> Self {
        let attributes = memory.library.postings.len();
        let mut grower = Grower {
            memory,
            terms: (0..=memory.members.len()).map(|count| count as f64 * libm::log(count.max(1) as f64)).collect(),
            in_family: vec![0; attributes],
            in_node: vec![(0, 0.0); attributes],
        };
        Self(grower.grow(memory.chunks().map(|chunk| (chunk, memory.counts[chunk])).collect(), 0))
    }

    pub fn predict(&self, memory: &Memory, query: &Query) -> Prediction {
        let (mut node, mut tests) = (&self.0, Vec::new());
        let leaf = loop {
            match node {
                Branch::Leaf(chunks) => break chunks,
                Branch::Test(attribute, branches) => {
                    tests.push(*attribute);
                    node = &branches[usize::from(query.attributes.binary_search(attribute).is_ok())];
                }
            }
        };
        let mut shares = vec![0.0; memory.counts.len()];
        leaf.iter().for_each(|&(chunk, count)| shares[chunk] = f64::from(count) / size(leaf) as f64);
        Prediction { tests, ..Prediction::blend(memory, shares) }
    }
}

fn size(chunks: &[(usize, u32)]) -> usize {
    chunks.iter().map(|(_, count)| *count as usize).sum()
}

struct Grower<'a> {
    memory: &'a Memory<'a>,
    /// n ln n, for each count n.
    terms: Vec<f64>,
    /// By attribute, and zero between uses: how many samples of one family have it.
    in_family: Vec<usize>,
    /// The same for a whole node, with the change in the families' sum of n ln n that a split on it makes.
    in_node: Vec<(usize, f64)>,
}

impl Grower<'_> {
    fn grow(&mut self, chunks: Vec<(usize, u32)>, depth: usize) -> Branch {
        let library = self.memory.library;
        let may_split = depth < MOST_TESTS
            && size(&chunks) as f64 >= LEAST_SHARE * self.memory.members.len() as f64
            && !chunks.iter().map(|(chunk, _)| library.chunks[*chunk].family).all_equal();
        let Some(attribute) = may_split.then(|| self.best_attribute(&chunks)).flatten() else {
            return Branch::Leaf(chunks);
        };
        let (having, lacking) = chunks
            .into_iter()
            .partition(|(chunk, _)| library.chunks[*chunk].attributes.binary_search(&attribute).is_ok());
        Branch::Test(attribute, Box::new([self.grow(lacking, depth + 1), self.grow(having, depth + 1)]))
    }

    /// The attribute of most information gain, if any has some.
    fn best_attribute(&mut self, chunks: &[(usize, u32)]) -> Option<u32> {
        let library = self.memory.library;
        let terms = &self.terms;
        let split = |part: usize, whole: usize| terms[part] + terms[whole - part] - terms[whole];
        let (mut of_node, mut of_family) = (Vec::new(), Vec::new());
        for family in chunks.chunk_by(|a, b| library.chunks[a.0].family == library.chunks[b.0].family) {
            for &(chunk, count) in family {
                for &attribute in &library.chunks[chunk].attributes {
                    let having = &mut self.in_family[attribute as usize];
                    if *having == 0 {
                        of_family.push(attribute as usize);
                    }
                    *having += count as usize;
                }
            }
            let family_size = size(family);
            for attribute in of_family.drain(..) {
                let having = std::mem::take(&mut self.in_family[attribute]);
                let (total, change) = &mut self.in_node[attribute];
                if *total == 0 {
                    of_node.push(attribute);
                }
                *total += having;
                *change += split(having, family_size);
            }
        }
        let node_size = size(chunks);
        let gains = of_node.into_iter().map(|attribute| {
            let (having, change) = std::mem::take(&mut self.in_node[attribute]);
            (attribute as u32, change - split(having, node_size))
        });
        let gains = gains.collect_vec();
        let best = gains.iter().map(|(_, gain)| *gain).fold(2.0 * TOLERANCE, f64::max);
        gains.into_iter().filter(|(_, gain)| *gain > best - TOLERANCE).map(|(attribute, _)| attribute).min()
    }
}
