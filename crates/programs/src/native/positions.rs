//! From an address to the index of its instruction, without a search of all the code.

use super::code::Instruction;

/// About so many instructions are left to search.
const PER_BUCKET: usize = 4;

/// Instructions in order of address, cut into buckets that each span the same number of bytes.
pub struct Positions<'a> {
    code: &'a [Instruction],
    first_address: u64,
    /// A bucket spans two to the power of this many bytes.
    shift: u32,
    /// The index at which each bucket starts, and then the end.
    bounds: Vec<u32>,
}

impl<'a> Positions<'a> {
    pub fn of(code: &'a [Instruction]) -> Self {
        let [first_address, last_address] = [code.first(), code.last()].map(|it| it.map_or(0, |it| it.address));
        let span = last_address.saturating_sub(first_address);
        let shift = (span / (code.len() / PER_BUCKET + 1) as u64).max(1).ilog2();
        let mut bounds = vec![0; (span >> shift) as usize + 2];
        for instruction in code {
            let distance = instruction.address.saturating_sub(first_address).min(span);
            bounds[(distance >> shift) as usize + 1] += 1;
        }
        for bucket in 1..bounds.len() {
            bounds[bucket] += bounds[bucket - 1];
        }
        Self { code, first_address, shift, bounds }
    }

    /// The index of the first instruction at an address or after it.
    pub fn first_from(&self, address: u64) -> Option<usize> {
        let bucket = usize::try_from(address.saturating_sub(self.first_address) >> self.shift).ok()?;
        let [start, end] = self.bounds.get(bucket..)?.first_chunk()?.map(|bound| bound as usize);
        let index = start + self.code[start..end].partition_point(|instruction| instruction.address < address);
        (index < self.code.len()).then_some(index)
    }

    /// As [`super::code::index_of`].
    pub fn index_of(&self, address: u64) -> Option<usize> {
        self.first_from(address).filter(|_| address >= self.first_address)
    }
}

#[cfg(test)]
mod tests {
    use super::{super::code::index_of, *};

    #[test]
    fn it_agrees_with_a_search_of_all_the_code() {
        let addresses = [9, 10, 12, 13, 14, 20, 21, 22, 23, 24, 25, 300, 301, 4000, u64::MAX];
        for count in 0..=addresses.len() {
            let code: Vec<_> =
                addresses[..count].iter().map(|&address| Instruction { address, ..Instruction::default() }).collect();
            let positions = Positions::of(&code);
            for address in (0..5000).chain([u64::MAX - 1, u64::MAX]) {
                assert_eq!(positions.index_of(address), index_of(&code, address), "{address} among {count}");
            }
        }
    }
}
