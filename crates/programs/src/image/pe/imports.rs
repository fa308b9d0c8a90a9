//! The imports of a PE file: those that the loader resolves, and those that are delayed until their first call.

use std::borrow::Cow;

use itertools::Itertools;
use object::{LittleEndian as LE, pe};
use stemma_evidence::{ordinals, vocabulary::Kind};

use super::file::Pe;
use crate::image::{Image, MOST_ENTRIES, MOST_SECTIONS, entries, name};

/// The bytes from the end of one name in the hint/name table to the next: a zero, any padding, and a hint.
const NAME_GAP: std::ops::RangeInclusive<usize> = 3..=6;

/// An imported library. All addresses are relative.
pub(super) struct Library {
    /// Nothing if it cannot be read.
    pub name: Option<String>,
    name_address: u32,
    /// The original thunks, which name the symbols. Some linkers write none, and name the symbols in the slots.
    pub thunks: Option<u32>,
    /// Its part of the import address table.
    pub slots: u32,
    pub count: u32,
    /// Whether the file on disk has addresses in the slots, as it does for bound and for delayed imports.
    pub is_prefilled: bool,
    pub is_delayed: bool,
    /// What to subtract from a thunk for a relative address.
    bias: u64,
}

pub(super) fn libraries(file: &Pe) -> Vec<Library> {
    let table = |index| file.directory(index).map_or(&[][..], |(address, _)| file.at(address));
    // Any number of libraries can share one long table.
    let mut room = (file.bytes.len() / 4).min(MOST_ENTRIES);
    let mut library = |[name_address, thunks, slots]: [u32; 3], is_prefilled, bias| {
        let thunks = Some(thunks).filter(|&thunks| thunks != 0 && !file.at(thunks).is_empty());
        let count = file.words(thunks.unwrap_or(slots)).take_while(|&word| word != 0).take(room).count();
        room -= count;
        let name = printable(file.at(name_address)).map(Cow::into_owned);
        Library { name, name_address, thunks, slots, count: count as u32, is_prefilled, is_delayed: false, bias }
    };

    let mut found = Vec::new();
    let has_bound_table = file.directory(pe::IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT).is_some();
    let descriptors = entries::<pe::ImageImportDescriptor>(table(pe::IMAGE_DIRECTORY_ENTRY_IMPORT));
    for entry in descriptors.iter().take(MOST_SECTIONS) {
        let addresses @ [name, _, slots] =
            [entry.name, entry.original_first_thunk, entry.first_thunk].map(|at| at.get(LE));
        if name == 0 || slots == 0 {
            break;
        }
        found.push(library(addresses, has_bound_table || entry.time_date_stamp.get(LE) != 0, 0));
    }
    let delayed = entries::<pe::ImageDelayloadDescriptor>(table(pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT));
    for entry in delayed.iter().take(MOST_SECTIONS).take_while(|entry| entry.dll_name_rva.get(LE) != 0) {
        // Visual C++ 6 and Delphi write whole addresses, and leave this bit clear.
        let is_relative = entry.attributes.get(LE) & 1 == 1 || u64::from(entry.dll_name_rva.get(LE)) < file.base;
        let bias = if is_relative { 0 } else { file.base };
        let addresses = [entry.dll_name_rva, entry.import_name_table_rva, entry.import_address_table_rva];
        let read = library(addresses.map(|at| at.get(LE).saturating_sub(bias as u32)), true, bias);
        // The loader never looks at this table, so it can hold anything.
        if read.name.is_none() {
            break;
        }
        found.push(Library { is_delayed: true, ..read });
    }
    found
}

impl Library {
    /// The name of the symbol that a thunk stands for, unless it is an address or points at no name.
    pub fn symbol<'a>(&self, file: &'a Pe, thunk: u64) -> Option<Cow<'a, str>> {
        if let Some(ordinal) = ordinal(file, thunk) {
            return Some(ordinals::name(self.name.as_ref()?, ordinal).into());
        }
        let hint = u32::try_from(thunk.checked_sub(self.bias)?).ok()?;
        printable(file.at(hint.checked_add(2)?))
    }

    /// The thunks that name its symbols.
    pub fn thunk_values(&self, file: &Pe) -> impl Iterator<Item = u64> {
        file.words(self.thunks.unwrap_or(self.slots)).take(self.count as usize)
    }

    /// The address of each slot, with the name of its symbol.
    pub fn symbols<'a>(&self, file: &'a Pe) -> impl Iterator<Item = (u64, Option<Cow<'a, str>>)> {
        let names = self.thunk_values(file).map(|thunk| self.symbol(file, thunk));
        (u64::from(self.slots)..).step_by(file.word_size as usize).zip(names)
    }

    /// Whether its slots hold addresses outside the image, and no longer stand for symbols.
    pub fn is_filled(&self, file: &Pe) -> bool {
        let is_address =
            |word: u64| word >= u64::from(file.image_size).max(0x1_0000) && self.symbol(file, word).is_none();
        self.name.is_some() && self.count > 0 && file.words(self.slots).next().is_some_and(is_address)
    }
}

/// A thunk that imports by number has its highest bit set, and the number in its lowest 16.
pub(super) fn ordinal(file: &Pe, thunk: u64) -> Option<u16> {
    let flag = if file.word_size == 8 { pe::IMAGE_ORDINAL_FLAG64 } else { pe::IMAGE_ORDINAL_FLAG32.into() };
    u16::try_from(thunk ^ flag).ok()
}

fn printable(bytes: &[u8]) -> Option<Cow<'_, str>> {
    name(bytes, 0).filter(|name| !name.is_empty() && !name.contains(|c: char| c.is_control() || c == '\u{fffd}'))
}

pub(super) fn describe(file: &Pe, image: &mut Image) {
    let table = file.directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT);
    if table.is_some_and(|(address, _)| file.at(address).len() < size_of::<pe::ImageImportDescriptor>()) {
        image.imports.lose_table();
    }
    let libraries = libraries(file);
    let mut overwritten = Vec::new();
    for library in &libraries {
        image.imports.add(Kind::Library, library.name.as_ref());
        if file.is_dump && library.thunks.is_none() && library.is_filled(file) {
            overwritten.push(library);
            continue;
        }
        for (slot, name) in library.symbols(file) {
            image.add_slot(file.base.saturating_add(slot), name.as_ref());
            image.imports.add(Kind::Import, name);
        }
    }
    let lost = overwritten.iter().map(|library| library.count as usize).sum();
    let all = libraries.iter().map(|library| library.count as usize).sum();
    let names = names_beside(file, &overwritten, all).unwrap_or_default();
    names.into_iter().map(Some).pad_using(lost, |_| None).for_each(|name| image.imports.add(Kind::Import, name));
}

/// Finds the hint/name table once the loader has overwritten the only pointers into it. Linkers put it among, before
/// or after the names of the libraries. It has at most `most` entries.
fn names_beside<'a>(file: &'a Pe, libraries: &[&Library], most: usize) -> Option<Vec<Cow<'a, str>>> {
    let section = file.section_at(libraries.first()?.name_address)?;
    let bytes = file.at(section.address);
    let titles = libraries.iter().filter_map(|library| {
        let start = library.name_address.checked_sub(section.address)? as usize;
        let end = start.checked_add(library.name.as_ref()?.len())?;
        (end < bytes.len()).then_some(start..end)
    });
    let titles = titles.sorted_by_key(|title| (title.start, title.end)).collect_vec();
    let (mut start, mut end) = (titles.first()?.start, titles.last()?.end);

    let is_symbol = |run: &[u8]| {
        run.len() >= 3
            && !run[0].is_ascii_digit()
            && run.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_?@$".contains(byte))
    };
    let mut next = 0;
    let runs = bytes.split(|byte| !byte.is_ascii_graphic()).filter_map(|run| {
        let range = next..next + run.len();
        next = range.end + 1;
        let is_title = titles.binary_search_by_key(&(range.start, range.end), |title| (title.start, title.end)).is_ok();
        (range.start % 2 == 0 && is_symbol(run) && bytes.get(range.end) == Some(&0) && !is_title).then_some(range)
    });
    let runs = runs.take(MOST_ENTRIES).collect_vec();
    let (mut first, mut last) =
        (runs.partition_point(|run| run.start < start), runs.partition_point(|run| run.start < end));

    // The runs among the libraries are names. So are those that follow, or come before, without a wider gap.
    while last - first < most && runs.get(last).is_some_and(|run| NAME_GAP.contains(&(run.start - end))) {
        (end, last) = (runs[last].end, last + 1);
    }
    // GNU linkers put one word for each symbol before the name of its library.
    let mut gap = 1..=NAME_GAP.end() + 4 * most;
    while last - first < most && first > 0 && gap.contains(&start.saturating_sub(runs[first - 1].end)) {
        (start, first, gap) = (runs[first - 1].start, first - 1, NAME_GAP);
    }
    Some(runs[first..last].iter().take(most).filter_map(|run| name(bytes, run.start as u64)).collect())
}
