//! The blocks and the loops of a function, as operations.

use std::ops::{Range, RangeInclusive};

use crate::native::{
    code::Routine,
    machine::{
        operation::{Kind, Operation},
        x86::Translator,
    },
};

/// A loop of more operations does more than decode.
const LONGEST_LOOP: usize = 256;

/// A function as operations.
pub struct Graph {
    operations: Vec<Operation>,
    pub blocks: Vec<Node>,
    /// The block at the function's address.
    pub entry: usize,
}

pub struct Node {
    operations: Range<usize>,
    /// The blocks that may follow it.
    pub next: [Option<usize>; 2],
    /// The blocks of the smallest loop around it.
    pub around: Option<RangeInclusive<usize>>,
    /// Whether that loop has an XOR.
    pub may_decode: bool,
    /// Whether it is code that the compiler has moved out of the way, and that jumps back when it is done.
    pub is_detour: bool,
}

impl Graph {
    pub fn of(routine: &Routine, translator: &mut Translator) -> Self {
        let blocks = routine.blocks();
        let (count, holding) = (blocks.len(), |address| blocks.partition_point(|block| block.addresses.end <= address));
        let mut graph = Self {
            operations: Vec::with_capacity(routine.instructions as usize),
            blocks: Vec::with_capacity(count),
            entry: holding(routine.address),
        };
        for (index, block) in blocks.iter().enumerate() {
            let start = graph.operations.len();
            let target = block.target.filter(|&target| routine.contains(target));
            translator.translate(block, target.is_none(), &mut graph.operations);
            let jumped = target.map(holding);
            let next = [block.goes_on.then_some(index + 1), jumped].map(|next| next.filter(|&next| next < count));
            graph.blocks.push(Node {
                operations: start..graph.operations.len(),
                next,
                around: None,
                may_decode: false,
                is_detour: false,
            });
        }
        // Of several jumps back to one block, the last closes the loop.
        let mut ends = vec![None; count];
        for (last, block) in graph.blocks.iter().enumerate() {
            if let Some(first) = block.next[1].filter(|&first| first <= last && last - first <= LONGEST_LOOP)
                && graph.operations(first..=last).len() <= LONGEST_LOOP
                && graph.leads(first, last)
            {
                ends[first] = Some(last);
            }
        }
        // Loops that overlap are one loop with several ways round.
        for first in (0..count).rev() {
            while let Some(last) = ends[first]
                && let Some(other) = (first + 1..=last).find(|&other| ends[other] > Some(last))
            {
                ends[first] = ends[other]
                    .take()
                    .filter(|&end| graph.operations(first..=end).len() <= LONGEST_LOOP && end - first <= LONGEST_LOOP);
            }
        }
        // An inner loop starts later, and so has the last word.
        for blocks in ends.into_iter().enumerate().filter_map(|(first, last)| Some(first..=last?)) {
            let may_decode = graph.operations(blocks.clone()).iter().any(|it| it.kind == Kind::Xor);
            for block in &mut graph.blocks[blocks.clone()] {
                (block.around, block.may_decode) = (Some(blocks.clone()), may_decode);
            }
        }
        let mut is_detour = false;
        for (index, block) in graph.blocks.iter_mut().enumerate().rev() {
            let goes_back = block.next[1].is_some_and(|target| target < index);
            is_detour = block.around.is_none() && if block.next[0].is_some() { is_detour } else { goes_back };
            block.is_detour = is_detour;
        }
        graph
    }

    /// Whether the blocks from one to a later one hold a way between these two.
    fn leads(&self, first: usize, last: usize) -> bool {
        let (mut is_reached, mut open) = ([false; LONGEST_LOOP + 1], vec![first]);
        while let Some(block) = open.pop() {
            if (first..=last).contains(&block) && !std::mem::replace(&mut is_reached[block - first], true) {
                open.extend(self.blocks[block].next.into_iter().flatten());
            }
        }
        is_reached[last - first]
    }

    /// All its operations, if it is short and neither jumps nor calls.
    pub fn straight(&self) -> Option<&[Operation]> {
        let has_call = || self.operations.iter().any(|it| matches!(it.kind, Kind::Call { .. }));
        (self.blocks.len() == 1 && self.operations.len() <= LONGEST_LOOP && !has_call()).then_some(&self.operations)
    }

    pub fn operations(&self, blocks: RangeInclusive<usize>) -> &[Operation] {
        &self.operations[self.blocks[*blocks.start()].operations.start..self.blocks[*blocks.end()].operations.end]
    }
}
