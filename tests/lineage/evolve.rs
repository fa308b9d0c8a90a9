//! C programs with a known history: written at random, then edited, branched, merged and compiled.

use std::{collections::BTreeMap, fmt::Write as _};

use rand::{RngExt, SeedableRng, seq::IteratorRandom};
use rand_chacha::ChaCha8Rng;

use super::common::compile::compile;

/// The statements of each function, by a number that never changes.
#[derive(Clone, Default)]
pub struct Program(BTreeMap<u32, Vec<String>>);

/// The versions of one program in the order in which they were made, and each edge between them.
pub struct Family {
    pub versions: Vec<Program>,
    pub edges: Vec<(usize, usize)>,
    random: ChaCha8Rng,
}

impl Family {
    pub fn new(seed: u64) -> Self {
        let mut family = Self { versions: Vec::new(), edges: Vec::new(), random: ChaCha8Rng::seed_from_u64(seed) };
        let mut first = Program::default();
        (0..24).for_each(|_| family.add_function(&mut first));
        family.versions.push(first);
        family
    }

    /// A family with one edit for each of `parents`, in which version `i + 1` is made from `parents[i]`.
    pub fn tree(seed: u64, parents: impl IntoIterator<Item = usize>) -> Self {
        let mut family = Self::new(seed);
        for parent in parents {
            family.edit(parent);
        }
        family
    }

    /// Twenty versions: a trunk, two side branches that are merged back, and one that is not.
    pub fn with_merges(seed: u64) -> Self {
        let mut family = Self::tree(seed, [0, 1, 2, 2, 3, 4]);
        family.merge(2, [5, 6]);
        for parent in [7, 8, 8, 9, 10, 11, 11, 12, 13] {
            family.edit(parent);
        }
        family.merge(11, [14, 16]);
        family.edit(17);
        family.edit(15);
        family
    }

    /// Adds a child with a few functions changed, and sometimes one added or removed.
    pub fn edit(&mut self, parent: usize) {
        let mut child = self.versions[parent].clone();
        for _ in 0..self.random.random_range(1..5) {
            let chosen = *child.0.keys().choose(&mut self.random).unwrap();
            let statement = self.statement();
            match self.random.random_range(0..10) {
                0..3 => self.add_function(&mut child),
                3..6 => child.0.get_mut(&chosen).unwrap().push(statement),
                6..9 => child.0.get_mut(&chosen).unwrap()[0] = statement,
                _ => drop(child.0.remove(&chosen)),
            }
        }
        self.edges.push((parent, self.versions.len()));
        self.versions.push(child);
    }

    /// Adds the three-way merge of two versions. Where both changed a function, the first wins.
    pub fn merge(&mut self, base: usize, sides: [usize; 2]) {
        let [base, ours, theirs] = [base, sides[0], sides[1]].map(|version| &self.versions[version].0);
        let winner = |id: &u32| if ours.get(id) == base.get(id) { theirs.get(id) } else { ours.get(id) };
        let merged = ours.keys().chain(theirs.keys()).filter_map(|id| Some((*id, winner(id)?.clone()))).collect();
        self.edges.extend(sides.map(|side| (side, self.versions.len())));
        self.versions.push(Program(merged));
    }

    fn add_function(&mut self, program: &mut Program) {
        let statements = (0..self.random.random_range(2..7)).map(|_| self.statement()).collect();
        program.0.insert(self.random.random(), statements);
    }

    fn statement(&mut self) -> String {
        let (a, b, number) = (self.expression(2), self.expression(2), self.random.random_range(2..90_000));
        match self.random.random_range(0..5) {
            0 => format!("if ({a} > {number}) printf(\"stage {number} reached %u\\n\", {b});"),
            1 => format!("for (unsigned i = 0; i < (y & 15); i++) state[(i + {number}) & 63] += {a};"),
            2 => format!("if ({a} & 4) y = {b}; else state[x & 63] ^= {number};"),
            3 => format!("while (x > {number}) {{ x /= 3; y += {a}; }}"),
            _ => format!("x += {a}; if (x == {number}) return {b};"),
        }
    }

    fn expression(&mut self, depth: u32) -> String {
        match (depth, self.random.random_range(0..6)) {
            (0, 0 | 1) => "x".to_owned(),
            (0, 2 | 3) => "y".to_owned(),
            (0, 4) => format!("state[{}]", self.random.random_range(0..64)),
            (0, _) => format!("{}u", self.random.random_range(3..5000)),
            (_, sign) => {
                format!(
                    "({} {} {})",
                    self.expression(depth - 1),
                    ["+", "-", "*", "^", "|", "+"][sign],
                    self.expression(depth - 1)
                )
            }
        }
    }
}

impl Program {
    /// The stripped executable that `cc` makes of it with these options.
    pub fn compile(&self, options: &[&str]) -> Vec<u8> {
        let mut source = "#include <stdio.h>\nunsigned state[64];\n".to_owned();
        let mut main = String::new();
        for (id, statements) in &self.0 {
            let body = statements.join("\n");
            writeln!(
                source,
                "__attribute__((noinline)) unsigned f{id}(unsigned x, unsigned y) {{ {body} return x ^ y; }}"
            )
            .unwrap();
            writeln!(main, "x = f{id}(x, count);").unwrap();
        }
        writeln!(source, "int main(int count, char **words) {{ unsigned x = **words; {main} return x; }}").unwrap();
        compile(&source, options)
    }
}
