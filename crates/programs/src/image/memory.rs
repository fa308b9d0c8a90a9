//! A program as it would lie in memory, and the pointers in its data.

use itertools::Itertools;

use super::{Image, MOST_ENTRIES, Region, Role, tail};

/// The bits of a chained pointer that hold its target.
const CHAINED_TARGET: u64 = (1 << 36) - 1;

pub struct Memory<'a> {
    pub image: &'a Image<'a>,
    /// In order of address.
    regions: Vec<&'a Region<'a>>,
    /// Where each pointer lies and where it points, in order of the first.
    pub pointers: Vec<(u64, u64)>,
}

impl<'a> Memory<'a> {
    pub fn of(image: &'a Image) -> Self {
        let loaded = image.regions.iter().filter(|region| !matches!(region.role, Role::Overlay | Role::Trailer));
        let regions = loaded.sorted_by_key(|region| region.address).collect();
        let mut memory = Self { image, regions, pointers: Vec::new() };
        let found =
            memory.regions.iter().filter(|region| memory.may_point(region)).flat_map(|region| memory.scan(region));
        let all = image.relocated.iter().copied().chain(found).take(MOST_ENTRIES);
        memory.pointers = all.sorted_by_key(|(slot, _)| *slot).dedup_by(|one, other| one.0 == other.0).collect();
        memory
    }

    /// Any small number would pass for a pointer into a position-independent image, whose constants hold none.
    fn may_point(&self, region: &Region) -> bool {
        let is_relocated = [".data", ".got", "__data", "__const"].iter().any(|start| region.name.starts_with(start));
        is_relocated || region.is_segment() || (region.role == Role::Data && self.image.has_fixed_base())
    }

    fn scan(&self, region: &Region) -> impl Iterator<Item = (u64, u64)> {
        let (image, size) = (self.image, self.image.word_size);
        let padding = region.address.wrapping_neg() % size as u64;
        let slots = (region.address.saturating_add(padding)..u64::MAX).step_by(size);
        slots.zip(tail(region.bytes, padding).chunks_exact(size)).filter_map(move |(slot, word)| {
            let mut target = image.number(word, size).filter(|&word| word != 0)?;
            if image.has_chained_pointers {
                target &= CHAINED_TARGET;
                target = target.saturating_add(if target < image.span.start { image.span.start } else { 0 });
            }
            (image.span.contains(&target) && self.region(target).is_some()).then_some((slot, target))
        })
    }

    pub fn region(&self, address: u64) -> Option<&'a Region<'a>> {
        let region = self.regions[..self.regions.partition_point(|region| region.address <= address)].last()?;
        (address - region.address < region.bytes.len() as u64).then_some(region)
    }

    /// Whether an address lies in the program's code, or where the linker's stubs do.
    pub fn may_be_code(&self, address: u64) -> bool {
        self.region(address).is_some_and(|region| matches!(region.role, Role::Code | Role::Linkage))
    }

    /// The bytes from an address to the end of its region.
    pub fn at(&self, address: u64) -> &'a [u8] {
        self.region(address).map_or(&[], |region| tail(region.bytes, address - region.address))
    }

    /// The address-sized word that lies `index` words after an address.
    pub fn word(&self, address: u64, index: u64) -> Option<u64> {
        self.image.number(self.at(self.after(address, index)), self.image.word_size)
    }

    /// The same, if it is a pointer.
    pub fn pointer(&self, address: u64, index: u64) -> Option<u64> {
        let found = self.pointers.binary_search_by_key(&self.after(address, index), |(slot, _)| *slot);
        found.ok().map(|index| self.pointers[index].1)
    }

    /// The word at an address, if it lies in a table that only the linker and the loader write.
    pub fn linked_word(&self, address: u64) -> Option<u64> {
        let region = self.region(address)?;
        // Without sections, the table cannot be told from the data around it.
        let is_linked = region.role == Role::Linkage || region.is_segment();
        is_linked.then(|| self.pointer(address, 0).or_else(|| self.word(address, 0))).flatten()
    }

    fn after(&self, address: u64, words: u64) -> u64 {
        address.wrapping_add(words * self.image.word_size as u64)
    }

    /// The text of a Go or Rust string, from the address of its pointer and length.
    pub fn counted_text(&self, address: u64) -> Option<&'a [u8]> {
        self.at(self.pointer(address, 0)?).get(..usize::try_from(self.word(address, 1)?).ok()?)
    }
}
