//! Go's table of functions (pclntab), as `runtime/symtab.go` reads it.
//!
//! Obfuscators change its magic number, so the table and its layout are both recognised by their structure.

use std::{borrow::Cow, iter, ops::Range};

use itertools::Itertools;
use memchr::memmem;

use crate::image::{MOST_ENTRIES, Role, clipped, memory::Memory, name, tail};

/// A table is taken for one if its first this many entries make sense. The runtime alone has hundreds.
const TELLING_ENTRIES: usize = 16;
/// No more tables are compared. A program has others than its own only if it carries other programs.
const MOST_TABLES: usize = 8;
/// The lengths that a processor's instructions are multiples of.
const QUANTA: [u8; 3] = [1, 2, 4];

/// The fields of the header, in words after its first eight bytes. Go 1.18 put one more after the second.
const FUNCTION_COUNT: u64 = 0;
const TEXT_START: u64 = 2;
/// The field `text` of `runtime.moduledata`, in words.
const MODULE_TEXT: u64 = 22;

/// The fields of a function's record (`runtime._func`), in bytes after its address.
const NAME: u64 = 0;
const PC_FILE: u64 = 16;
const PC_DATA_COUNT: u64 = 24;
const UNIT: u64 = 28;
/// `PCDATA_InlTreeIndex`.
const INLINE_INDEX: u64 = 2;

/// The release that brought a layout.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Layout {
    Go1_2,
    Go1_16,
    Go1_18,
    Go1_20,
}

impl Layout {
    /// The size of a record between its address and its arrays.
    fn fixed_size(self) -> u64 {
        match self {
            Self::Go1_2 => 32,
            Self::Go1_16 | Self::Go1_18 => 36,
            Self::Go1_20 => 40,
        }
    }
}

/// Where the parts of a table start, in bytes from its header. Before Go 1.16 they are mixed, and all count from there.
#[derive(Default)]
struct Parts {
    names: u64,
    units: u64,
    files: u64,
    pc_values: u64,
    records: u64,
    entries: u64,
}

pub struct Table<'a> {
    memory: &'a Memory<'a>,
    address: u64,
    bytes: &'a [u8],
    layout: Layout,
    parts: Parts,
    count: usize,
    /// The address of `runtime.moduledata`, which starts with a pointer to the table.
    module: Option<u64>,
    /// What the functions' addresses count from.
    text: u64,
}

/// A function in the table.
pub struct Entry<'a> {
    pub code: Range<u64>,
    pub name: Cow<'a, str>,
    /// Where the fields of its record start, in bytes from the header.
    record: u64,
}

/// A call that the compiler replaced with the callee's code.
pub struct InlinedCall<'a> {
    pub callee: Cow<'a, str>,
    /// An address whose source position is that of the call.
    pub site: u64,
}

/// A stretch of code, and the value that a table gives for it.
pub struct Run {
    pub code: Range<u64>,
    pub value: u64,
}

impl<'a> Table<'a> {
    pub fn find(memory: &'a Memory<'a>) -> Option<Self> {
        let image = memory.image;
        let regions = image.regions.iter().filter(|region| !matches!(region.role, Role::Overlay | Role::Trailer));
        let headers = regions.flat_map(|region| {
            // After the magic number come two zeros, the quantum and the size of an address.
            QUANTA.into_iter().flat_map(move |quantum| {
                let finder = memmem::Finder::new(&[0, 0, quantum, image.word_size as u8]).into_owned();
                let mut found = finder.find_iter(tail(region.bytes, 4)).into_owned();
                iter::from_fn(move || region.address.checked_add(found.next()? as u64))
            })
        });
        let modules = std::cell::LazyCell::new(|| {
            memory
                .pointers
                .iter()
                .filter(|(_, to)| to.is_multiple_of(4))
                .map(|&(slot, to)| (to, slot))
                .sorted()
                .collect_vec()
        });
        let tables = headers.filter_map(|address| {
            let layouts = [Layout::Go1_18, Layout::Go1_16, Layout::Go1_2].into_iter();
            let mut tables = layouts.filter_map(|layout| Self::at(memory, address, layout));
            tables.find_map(|table| table.with_module(&modules).checked())
        });
        tables.take(MOST_TABLES).min_by_key(|table| table.module.is_none())
    }

    /// The table at an address, if its header fits a layout.
    fn at(memory: &'a Memory<'a>, address: u64, layout: Layout) -> Option<Self> {
        let (bytes, word) = (memory.at(address), memory.image.word_size as u64);
        let field = |index: u64| memory.word(address.wrapping_add(8), index);
        let count =
            field(FUNCTION_COUNT).filter(|count| (TELLING_ENTRIES as u64..MOST_ENTRIES as u64).contains(count))?;
        let parts = if layout == Layout::Go1_2 {
            Parts { entries: 8 + word, ..Parts::default() }
        } else {
            let first = if layout == Layout::Go1_16 { 2 } else { 3 };
            let offsets: [u64; 5] = (first..).map_while(field).next_array()?;
            let [names, units, files, pc_values, records] = offsets;
            if !offsets.is_sorted() || names < 8 + (first + 5) * word || records >= bytes.len() as u64 {
                return None;
            }
            Parts { names, units, files, pc_values, records, entries: records }
        };
        let text = if layout >= Layout::Go1_18 { field(TEXT_START)? } else { 0 };
        Some(Self { memory, address, bytes, layout, parts, count: count as usize, module: None, text })
    }

    /// `pointers` holds targets with their slots, in rising order.
    fn with_module(mut self, pointers: &[(u64, u64)]) -> Self {
        let from_here = &pointers[pointers.partition_point(|(target, _)| *target < self.address)..];
        let mut slots = from_here.iter().take(MOST_TABLES).filter(|(target, _)| *target == self.address).map(|it| it.1);
        if self.layout < Layout::Go1_18 {
            self.module = slots.next();
        } else if let Some((module, text)) = slots.find_map(|it| Some((it, self.memory.pointer(it, MODULE_TEXT)?))) {
            // The header's own field for this is left to the loader in some files, and empty from Go 1.26 on.
            (self.module, self.text) = (Some(module), text);
        }
        self
    }

    /// The table, if its first entries make sense.
    fn checked(mut self) -> Option<Self> {
        let first = self.entries().take(TELLING_ENTRIES).collect_vec();
        let is_name = |name: &str| !name.is_empty() && !name.contains(|it: char| it.is_control() || it == '\u{fffd}');
        let is_sound = first.len() == TELLING_ENTRIES
            && first.iter().all(|entry| is_name(&entry.name))
            && first.iter().tuple_windows().all(|(one, next)| one.record < next.record);
        // Go 1.20 has the header of 1.18 and one more field in each record, which the records' distances show.
        if is_sound && self.layout == Layout::Go1_18 {
            self.layout = Layout::Go1_20;
            let fits = |(one, next): (&Entry, &Entry)| {
                let end =
                    self.array_counts(one).map(|(pc, func)| one.record + self.layout.fixed_size() + 4 * (pc + func));
                end.is_some_and(|end| (0..8).any(|padding| end + padding + self.width() == next.record))
            };
            if !first.iter().tuple_windows().all(fits) {
                self.layout = Layout::Go1_18;
            }
        }
        is_sound.then_some(self)
    }

    /// The size of a function's address and of its record's offset.
    fn width(&self) -> u64 {
        if self.layout >= Layout::Go1_18 { 4 } else { self.memory.image.word_size as u64 }
    }

    fn number(&self, offset: u64, size: u64) -> Option<u64> {
        self.memory.image.number(tail(self.bytes, offset), size as usize)
    }

    /// The functions in order of address, as far as they make sense.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        let width = self.width();
        (0..self.count as u64).map_while(move |index| {
            let field = |field: u64| self.number(self.parts.entries + (2 * index + field) * width, width);
            let code = field(0)?.checked_add(self.text)?..field(2)?.checked_add(self.text)?;
            let record = field(1)?.checked_add(self.parts.records + width)?;
            let name = name(tail(self.bytes, self.parts.names), self.number(record.checked_add(NAME)?, 4)?)?;
            let is_sound = code.start <= code.end && self.memory.image.span.contains(&code.start);
            is_sound.then_some(Entry { code, name, record })
        })
    }

    /// The addresses of the names of functions and files, if they lie apart from the rest.
    pub fn names(&self) -> Range<u64> {
        self.address.saturating_add(self.parts.names)..self.address.saturating_add(self.parts.pc_values)
    }

    /// The addresses of the numbers that follow the names, up to the record of `last`.
    pub fn numbers(&self, last: &Entry) -> Range<u64> {
        let end = if self.layout == Layout::Go1_2 { 0 } else { last.record };
        self.names().end..self.address.saturating_add(end)
    }

    /// How many entries a record's arrays `pcdata` and `funcdata` have.
    fn array_counts(&self, entry: &Entry) -> Option<(u64, u64)> {
        let func_data = self.number(entry.record + self.layout.fixed_size() - 1, 1)?;
        Some((self.number(entry.record + PC_DATA_COUNT, 4)?, func_data))
    }

    /// The stretches of a function for which the table that a field names has a value.
    fn runs(&self, entry: &Entry, field: u64) -> Vec<Run> {
        let Some(offset @ 1..) = self.number(entry.record + field, 4) else { return Vec::new() };
        // Each step covers a byte of code at least, so this bounds the work for all functions together.
        let code = clipped(self.memory.at(entry.code.start), 0, entry.code.end - entry.code.start);
        let (mut bytes, quantum) = (tail(self.bytes, self.parts.pc_values + offset), u64::from(self.bytes[6]));
        let (mut runs, mut value, mut done) = (Vec::new(), -1_i32, 0);
        while let (Some(change), Some(length @ 1..)) = (varint(&mut bytes), varint(&mut bytes)) {
            if (change == 0 && done > 0) || done >= code.len() as u64 {
                break;
            }
            // The lowest bit is the sign.
            value = value.wrapping_add((change >> 1) as i32 ^ -((change & 1) as i32));
            let start = entry.code.start.saturating_add(done);
            done += u64::from(length) * quantum;
            let code = start..entry.code.start.saturating_add(done).min(entry.code.end);
            runs.extend(u64::try_from(value).ok().map(|value| Run { code, value }));
        }
        runs
    }

    /// The source file of a function's first instruction.
    pub fn file(&self, entry: &Entry) -> Option<Cow<'a, str>> {
        let index = self.runs(entry, PC_FILE).first()?.value;
        let slot = match self.layout {
            // The offset of the list of files follows the entries.
            Layout::Go1_2 => self.number(self.parts.entries + (2 * self.count as u64 + 1) * self.width(), 4)?,
            _ => self.parts.units + 4 * self.number(entry.record + UNIT, 4)?,
        };
        name(tail(self.bytes, self.parts.files), self.number(slot + 4 * index, 4)?)
    }

    /// The stretches of a function that were inlined, each with its index in the inline tree.
    pub fn inlined_runs(&self, entry: &Entry) -> Vec<Run> {
        match self.array_counts(entry) {
            Some((count, _)) if count > INLINE_INDEX => self.runs(entry, self.layout.fixed_size() + 4 * INLINE_INDEX),
            _ => Vec::new(),
        }
    }

    /// An entry of a function's inline tree (`runtime.inlinedCall`).
    pub fn inlined_call(&self, entry: &Entry, index: u64) -> Option<InlinedCall<'a>> {
        let (size, name_field) = if self.layout == Layout::Go1_20 { (16, 4) } else { (20, 12) };
        let fields = tail(self.memory.at(self.inline_tree(entry)?), index * size + name_field);
        let field = |offset: u64| self.memory.image.number(tail(fields, offset), 4);
        let site = entry.code.start.checked_add(field(4)?).filter(|site| entry.code.contains(site))?;
        Some(InlinedCall { callee: name(tail(self.bytes, self.parts.names), field(0)?)?, site })
    }

    /// The address that a record has for `FUNCDATA_InlTree`.
    fn inline_tree(&self, entry: &Entry) -> Option<u64> {
        let (pc_data, func_data) = self.array_counts(entry)?;
        let index = Some(if self.layout == Layout::Go1_2 { 4 } else { 3 }).filter(|&index| index < func_data)?;
        let array = entry.record + self.layout.fixed_size() + 4 * pc_data;
        if self.layout < Layout::Go1_18 {
            let array = self.address.checked_add(array)?.checked_next_multiple_of(self.width())?;
            return self.memory.pointer(array, index).or_else(|| self.memory.word(array, index));
        }
        // The offset counts from the field `gofunc` of `runtime.moduledata`.
        let base = self.memory.pointer(self.module?, if self.layout == Layout::Go1_20 { 40 } else { 38 })?;
        base.checked_add(self.number(array + 4 * index, 4).filter(|&offset| offset != u64::from(u32::MAX))?)
    }
}

/// Takes a number of up to 32 bits from the start, seven bits a byte and the lowest first.
fn varint(bytes: &mut &[u8]) -> Option<u32> {
    let mut value = 0;
    for shift in (0..32).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
