//! Small valid executables that know where their header fields are. The tests of lineages and the fuzz target
//! `headers` include this file.
#![allow(dead_code, reason = "each of those uses a part")]

/// A file under construction.
#[derive(Clone, Default)]
pub struct Executable {
    pub bytes: Vec<u8>,
    /// The offset and the width of each field of its headers and tables.
    pub fields: Vec<(usize, usize)>,
}

impl Executable {
    pub fn put(&mut self, at: usize, bytes: &[u8]) {
        self.bytes.resize(self.bytes.len().max(at + bytes.len()), 0);
        self.bytes[at..at + bytes.len()].copy_from_slice(bytes);
    }

    /// Writes fields of one width in a row.
    fn row(&mut self, at: usize, width: usize, values: &[u64]) {
        for (index, value) in values.iter().enumerate() {
            self.put(at + index * width, &value.to_le_bytes()[..width]);
            self.fields.push((at + index * width, width));
        }
    }

    /// The file after one change for every twelve bytes of `script`, which pick a field, an operation and a value.
    pub fn changed(&self, script: &[u8]) -> Vec<u8> {
        let (mut bytes, mut length) = (self.bytes.clone(), self.bytes.len());
        for &[low, high, operation, small, ref value @ ..] in script.as_chunks::<12>().0 {
            let (at, width) = self.fields[usize::from(u16::from_le_bytes([low, high])) % self.fields.len()];
            let (old, value) = (number(&bytes, at, width), u64::from_le_bytes(*value));
            let (other, other_width) = self.fields[value as usize % self.fields.len()];
            let new = match operation % 8 {
                0 => value,
                1 => small.into(),
                2 => u64::MAX - u64::from(small),
                3 => old.wrapping_add_signed((small as i8).into()),
                4 => old ^ 1 << (usize::from(small) % (8 * width)),
                5 => number(&bytes, other, other_width),
                6 => value % (2 * bytes.len() as u64),
                _ => {
                    length = value as usize % bytes.len();
                    old
                }
            };
            bytes[at..at + width].copy_from_slice(&new.to_le_bytes()[..width]);
        }
        bytes.truncate(length);
        bytes
    }
}

fn number(bytes: &[u8], at: usize, width: usize) -> u64 {
    bytes[at..at + width].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// One file of each format and layout.
pub fn seeds() -> Vec<Executable> {
    let dumped = |windows: Windows, dumper: Dumper| {
        let file = windows.build();
        let moved =
            |&(at, width): &(usize, usize)| (if at < 0x400 { at } else { at / 0x400 * 0x1000 + at % 0x400 }, width);
        Executable { bytes: dumper.dump(&file.bytes), fields: file.fields.iter().map(moved).collect() }
    };
    let (narrow, wide) = (Windows::default(), Windows { wide: true, ..Windows::default() });
    let rebased = Dumper { base: Some(0x6142_0000), fills_imports: true, ..Dumper::default() };
    vec![
        narrow.build(),
        wide.build(),
        dumped(Windows { without_thunks: true, ..narrow }, rebased),
        dumped(wide, Dumper { rewrites_sections: true, ..rebased }),
        elf(false),
        elf(true),
        mach_o(0),
        universal(),
    ]
}

/// Two functions, for x86 and x86-64 alike. The second, at offset 16, is known only from a table.
const CODE: &[u8] = b"\x85\xc0\x74\x03\xff\xc0\xc3\xff\xc8\xc3\xcc\xcc\xcc\xcc\xcc\xcc\x31\xc0\xff\xc0\xc3";

/// A PE file with imports, delayed imports, exports, relocations, an exception table and a debug directory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Windows {
    /// PE32+, and not PE32.
    pub wide: bool,
    /// Without original thunks, and so without imports by ordinal, which a dump would lose.
    pub without_thunks: bool,
    /// With each section at its address.
    pub page_aligned: bool,
}

impl Windows {
    pub const STAMP: usize = 0x48;
    pub const CHECKSUM: usize = 0x98;

    /// The offset of an entry of the data directories.
    pub fn directory(self, index: usize) -> usize {
        (if self.wide { 0xc8 } else { 0xb8 }) + 8 * index
    }

    /// The offset of an address.
    pub fn offset(self, address: usize) -> usize {
        if self.page_aligned { address } else { address / 0x1000 * 0x400 + address % 0x1000 }
    }

    pub fn build(self) -> Executable {
        let (word, base, machine, magic) =
            if self.wide { (8, 0x1_4000_0000, 0x8664, 0x20b) } else { (4, 0x40_0000, 0x14c, 0x10b) };
        let (at, stored) = (|address| self.offset(address), self.offset(0x1000) as u64);
        let mut file = Executable { bytes: vec![0; at(0x6000)], fields: Vec::new() };
        file.put(0, b"MZ");
        file.row(0x3c, 4, &[0x40, 0x4550]);
        file.row(0x44, 2, &[machine, 5]);
        file.row(Self::STAMP, 4, &[1_600_000_000, 0, 0]);
        file.row(0x54, 2, &[self.directory(16) as u64 - 0x58, 2, magic]);
        file.row(0x68, 4, &[0x1000]);
        file.row(0x78 - word, word, &[base]);
        file.row(0x78, 4, &[0x1000, if self.page_aligned { 0x1000 } else { 0x200 }]);
        file.row(0x90, 4, &[0x6000, stored, 0]);
        file.row(0x9c, 2, &[3, 0x40]);
        file.row(self.directory(0) - 4, 4, &[16]);
        file.row(self.directory(0), 4, &[0x2200, 0x60, 0x2000, 60, 0, 0, 0x4000, 24, 0, 0, 0x5000, 28, 0x2280, 28]);
        file.row(self.directory(11), 4, &[0, 0, 0x2080, 0x40, 0x2300, 64, 0, 0]);
        for (index, name) in [".text", ".rdata", ".data", ".pdata", ".reloc"].into_iter().enumerate() {
            let (header, address) = (self.directory(16) + 40 * index, 0x1000 * (index + 1));
            file.put(header, name.as_bytes());
            file.fields.push((header, 2));
            file.row(header + 8, 4, &[0x3f0, address as u64, stored, at(address) as u64]);
            file.row(header + 36, 4, &[if index == 0 { 0x6000_0020 } else { 0x4000_0040 }]);
        }

        // After the two functions: `mov eax, address`, then `call [slot]` and `ret`.
        file.put(at(0x1000), &[0xcc; 0x40]);
        file.put(at(0x1000), CODE);
        file.put(at(0x101e), if self.wide { b"\x48\xb8" } else { b"\x90\xb8" });
        file.row(at(0x1020), word, &[base + 0x3040]);
        file.put(at(0x1020 + word), b"\xff\x15");
        file.row(at(0x1022 + word), 4, &[if self.wide { 0x2080 - 0x102e } else { base + 0x2080 }]);
        file.put(at(0x1026 + word), b"\xc3");
        file.row(at(0x3000), word, &[base + 0x3040, base + 0x3050, base + 0x3060]);
        file.put(at(0x3040), b"Global\\Mutex\0\0\0\0second string\0");
        file.row(at(0x4000), 4, &[0x1000, 0x100a, 0, 0x1010, 0x1015, 0]);
        let kind = if self.wide { 0xa000 } else { 0x3000 };
        file.row(at(0x5000), 4, &[0x1000, 12]);
        file.row(at(0x5008), 2, &[kind + 0x20, if self.wide { 0 } else { kind + 0x26 }]);
        file.row(at(0x500c), 4, &[0x3000, 16]);
        file.row(at(0x5014), 2, &[kind, kind + word as u64, kind + 2 * word as u64, kind + 0x80]);

        let thunks = |address| if self.without_thunks { 0 } else { address };
        file.row(at(0x2000), 4, &[thunks(0x2040), 0, 0, 0x2126, 0x2080, thunks(0x2060), 0, 0, 0x2134, 0x20a0]);
        let ordinal = 1 << (8 * word - 1);
        let sockets = if self.without_thunks { [0x211e, 0, 0] } else { [0x211e, ordinal + 23, ordinal + 999] };
        for table in [0x2080, 0x2040].into_iter().take(if self.without_thunks { 1 } else { 2 }) {
            file.row(at(table), word, &[0x2100, 0x2110, 0]);
            file.row(at(table + 0x20), word, &sockets);
        }
        file.put(at(0x2100), b"\x41\0CreateMutexA\0\0\x07\x01ExitProcess\0\0\0recv\0\0KERNEL32.dll\0\0WS2_32.dll\0");
        file.row(at(0x2200), 4, &[0, 1_600_000_000, 0, 0x2240, 1, 1, 1, 0x2228, 0x222c, 0x2230, 0x1000, 0x224a, 0]);
        file.put(at(0x2240), b"small.exe\0Start\0");
        file.row(at(0x2280), 4, &[0, 1_600_000_000, 0, 2, 30, 0x22a0, at(0x22a0) as u64]);
        file.put(at(0x22a0), b"RSDS\x81\x82\x83\x84\x85\x86\x87\x88\x89\x8a\x8b\x8c\x8d\x8e\x8f\x90\x01\0\0\0a.pdb\0");
        file.row(at(0x2300), 4, &[1, 0x2370, 0x30a0, 0x3080, 0x2340, 0, 0, 0]);
        file.row(at(0x2340), word, &[0x2360, 0]);
        file.put(at(0x2360), b"\0\0WinHttpOpen\0\0\0winhttp.dll\0");
        file.row(at(0x3080), word, &[base + 0x1010]);
        file
    }
}

/// How a tool writes a loaded PE file to disk.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dumper {
    /// Where the image was loaded, if it was moved.
    pub base: Option<u64>,
    pub updates_base: bool,
    pub fills_imports: bool,
    /// Whether each section's offset becomes its address.
    pub rewrites_sections: bool,
    pub zeroes_stamp: bool,
}

impl Dumper {
    pub fn dump(self, file: &[u8]) -> Vec<u8> {
        let field = |bytes: &[u8], at| number(bytes, at, 4) as usize;
        let optional = field(file, 0x3c) + 24;
        let word = if number(file, optional, 2) == 0x20b { 8 } else { 4 };
        let mut memory = Executable { bytes: vec![0; field(file, optional + 56)], fields: Vec::new() };
        memory.put(0, &file[..field(file, optional + 60)]);
        for index in 0..number(file, optional - 18, 2) as usize {
            let header = optional + number(file, optional - 4, 2) as usize + 40 * index;
            let [size, address, stored, offset] = [8, 12, 16, 20].map(|at| field(file, header + at));
            memory.put(address, &file[offset..offset + stored]);
            if self.rewrites_sections {
                memory.row(header + 16, 4, &[size.next_multiple_of(0x1000) as u64, address as u64]);
            }
        }
        let directory = |index: usize| [0, 4].map(|at| field(file, optional + 80 + 4 * word + 8 * index + at));

        if let Some(base) = self.base {
            let shift = base.wrapping_sub(number(file, optional + 32 - word, word));
            let [mut block, size] = directory(5);
            let end = block + size;
            while block < end {
                let [page, size] = [block, block + 4].map(|at| field(&memory.bytes, at));
                for at in (block + 8..block + size).step_by(2) {
                    let entry = number(&memory.bytes, at, 2) as usize;
                    if entry >> 12 != 0 {
                        let old = number(&memory.bytes, page + entry % 0x1000, word);
                        memory.row(page + entry % 0x1000, word, &[old.wrapping_add(shift)]);
                    }
                }
                block += size;
            }
            if self.updates_base {
                memory.row(optional + 32 - word, word, &[base]);
            }
        }
        // The imports and the delayed imports: the directory, the size of an entry, and where it names its slots.
        for (index, size, slots) in [(1, 20, 16), (13, 32, 12)].into_iter().filter(|_| self.fills_imports) {
            for entry in (directory(index)[0]..).step_by(size).take_while(|&entry| entry > 0) {
                let mut slot = field(&memory.bytes, entry + slots);
                if slot == 0 {
                    break;
                }
                while number(&memory.bytes, slot, word) != 0 {
                    // An address that could pass for text.
                    memory.row(slot, word, &[0x7b41_7641_4141 + (slot as u64 % 23)]);
                    slot += word;
                }
            }
        }
        if self.zeroes_stamp {
            memory.row(optional - 16, 4, &[0]);
        }
        memory.bytes
    }
}

/// A shared library that imports `puts` and exports `start`.
pub fn elf(wide: bool) -> Executable {
    let (word, machine, segment, section, symbol) = if wide { (8, 62, 56, 64, 24) } else { (4, 3, 32, 40, 16) };
    let mut file = Executable::default();
    file.put(0, b"\x7fELF");
    file.row(4, 1, &[word as u64 / 4, 1, 1]);
    file.row(16, 2, &[3, machine]);
    file.row(24, word, &[0x200, 0x40, 0x600]);
    file.row(28 + 3 * word, 2, &[40 + 3 * word as u64, segment as u64, 4, section as u64, 6, 5]);
    let segments = [(1, 5, 0, 0x300), (1, 6, 0x300, 0x200), (2, 6, 0x400, 0x50), (0x6474_e550, 4, 0x280, 28)];
    for (index, (kind, flags, offset, size)) in segments.into_iter().enumerate() {
        let at = 0x40 + segment * index;
        file.row(at, 4, &[kind]);
        file.row(at + word, word, &[offset, offset, offset, size, size]);
        file.row(at + if wide { 4 } else { 24 }, 4, &[flags]);
    }
    file.put(0x200, CODE);
    file.row(0x280, 4, &[0x3b03_1b01, 0, 2, -0x80_i64 as u64, 0, -0x70_i64 as u64, 0]);
    file.put(0x300, b"some Text\0");
    for (index, (name, address, section)) in [(0, 0, 0), (11, 0, 0), (16, 0x200, 1)].into_iter().enumerate() {
        let at = 0x340 + symbol * index;
        file.row(at, 4, &[name]);
        file.row(at + word, word, &[address]);
        file.row(at + if wide { 4 } else { 12 }, 2, &[if index == 0 { 0 } else { 0x12 }, section]);
    }
    file.put(0x3a0, b"\0libc.so.6\0puts\0start\0");
    file.row(0x400, word, &[1, 1, 5, 0x3a0, 6, 0x340, 10, 22, 0, 0]);
    file.put(0x500, b"\0.text\0.data\0.eh_frame\0");
    let symbols = 3 * symbol as u64;
    let sections = [
        [0; 5],
        [1, 1, 6, 0x200, 21],
        [7, 1, 3, 0x300, 10],
        [0, 11, 2, 0x340, symbols],
        [0, 2, 0, 0x340, symbols],
        [0, 3, 0, 0x500, 23],
    ];
    for (index, [name, kind, flags, offset, size]) in sections.into_iter().enumerate() {
        let at = 0x600 + section * index;
        file.row(at, 4, &[name, kind]);
        file.row(at + 8, word, &[flags, offset, offset, size]);
        file.row(at + 8 + 4 * word, 4, &[0, 0]);
    }
    file.bytes.resize(0x600 + 6 * section, 0);
    file
}

/// The same library for macOS on x86-64, at an offset in its file.
pub fn mach_o(start: usize) -> Executable {
    let mut file = Executable::default();
    file.row(start, 4, &[0xfeed_facf, 0x0100_0007, 3, 6, 5, 0x190, 0, 0]);
    for (at, size, offset, length, sections) in [(0x20, 232, 0, 0x400, 2), (0x108, 72, 0x400, 0x100, 0)] {
        file.row(start + at, 4, &[0x19, size]);
        file.row(start + at + 24, 8, &[offset, length, offset, length]);
        file.row(start + at + 56, 4, &[7, 1 + 2 * sections, sections]);
    }
    for (at, name, offset, size, flags) in [(0x68, "__text", 0x200, 21, 0x8000_0400), (0xb8, "__cstring", 0x300, 10, 2)]
    {
        file.put(start + at, name.as_bytes());
        file.row(start + at + 32, 8, &[offset, size]);
        file.row(start + at + 48, 4, &[offset, 0, 0, 0, flags]);
    }
    file.row(start + 0x150, 4, &[2, 24, 0x410, 2, 0x440, 16, 0x26, 16, 0x400, 4, 0xc, 56, 24]);
    file.put(start + 0x190, b"/usr/lib/libSystem.B.dylib\0");
    file.put(start + 0x200, CODE);
    file.put(start + 0x300, b"some Text\0");
    file.row(start + 0x400, 1, &[0x80, 4, 16, 0]);
    file.row(start + 0x410, 4, &[1, 1, 0, 0, 7, 0x10f, 0x200, 0]);
    file.put(start + 0x440, b"\0_puts\0_start\0");
    file.bytes.resize(start + 0x500, 0);
    file
}

fn universal() -> Executable {
    let mut file = mach_o(0x100);
    file.row(0, 4, &[0xcafe_babe_u32, 1, 0x0100_0007, 3, 0x100, 0x500].map(|field| field.swap_bytes().into()));
    file
}

/// A PE32+ file for x86-64. Its first section is code, and any others are data.
pub fn portable_executable(stamp: u32, sections: &[(&str, &[u8])]) -> Vec<u8> {
    const OPTIONAL_HEADER: usize = 0x58;
    let mut file = vec![0; 0x400];
    let mut put = |at: usize, bytes: &[u8]| file[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, b"MZ");
    put(0x3c, &[0x40]);
    put(0x40, &[b'P', b'E', 0, 0, 0x64, 0x86, sections.len() as u8]);
    put(0x48, &stamp.to_le_bytes());
    put(0x54, &[0xf0, 0, 0x22]);
    let fields: [(usize, u32); 8] = [
        (0, 0x20b),
        (16, 0x10_0000),
        (24, 0x4000_0000),
        (32, 0x1000),
        (36, 0x200),
        (56, 0x80_0000),
        (60, 0x400),
        (108, 16),
    ];
    fields.into_iter().for_each(|(offset, value)| put(OPTIONAL_HEADER + offset, &value.to_le_bytes()));
    let mut body = Vec::new();
    for (index, (name, bytes)) in sections.iter().enumerate() {
        let (at, stored) = (OPTIONAL_HEADER + 0xf0 + 40 * index, bytes.len().next_multiple_of(0x200));
        let place = [bytes.len(), 0x10_0000 * (index + 1), stored, 0x400 + body.len()];
        put(at, name.as_bytes());
        put(at + 8, &place.map(|value| (value as u32).to_le_bytes()).concat());
        put(at + 36, &if index == 0 { 0x6000_0020_u32 } else { 0x4000_0040 }.to_le_bytes());
        body.extend_from_slice(bytes);
        body.resize(body.len().next_multiple_of(0x200), 0);
    }
    [file, body].concat()
}

/// `xor eax, eax; inc eax; ret`
pub const STUB: &[u8] = &[0x31, 0xc0, 0xff, 0xc0, 0xc3];
