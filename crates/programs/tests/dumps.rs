//! PE files that were dumped from memory.

use itertools::{Itertools, iproduct};
use stemma_evidence::{Flag, Mark, View};

use crate::{
    executables::{Dumper, Windows},
    support::{attributes, read},
};

const BOTH: [bool; 2] = [false, true];

#[test]
fn every_kind_of_dump_reads_as_the_file_on_disk() {
    for (wide, without_thunks, page_aligned) in iproduct!(BOTH, BOTH, BOTH) {
        let windows = Windows { wide, without_thunks, page_aligned };
        let file = windows.build().bytes;
        let expected = read(&file).features.views;
        // At this base, pointers could pass for text.
        let bases = [None, Some(if wide { 0x7b41_6142_0000 } else { 0x6142_0000 })];
        for (base, updates_base, fills_imports, rewrites_sections) in iproduct!(bases, BOTH, BOTH, BOTH) {
            let dumper = Dumper { base, updates_base, fills_imports, rewrites_sections, zeroes_stamp: true };
            // Nothing sets such a dump apart from a file that was linked for its base.
            if page_aligned && !fills_imports && (base.is_none() || updates_base) {
                continue;
            }
            let dump = dumper.dump(&file);
            for dump in [[&dump[..], &b"other memory\0".repeat(400)].concat(), dump] {
                let program = read(dump);
                assert_eq!(
                    (&program.marks[..], &program.flags[..]),
                    (&[Mark::Dump][..], &[][..]),
                    "{windows:?} {dumper:?}"
                );
                assert_eq!(program.features.views, expected, "{windows:?} {dumper:?}");
            }
        }
    }
}

#[test]
fn a_moved_dump_without_its_relocations_keeps_its_code() {
    let file = Windows::default().build().bytes;
    let dump = Dumper { base: Some(0x0123_0000), fills_imports: true, ..Dumper::default() }.dump(&file);
    let program = read(&dump[..0x5000]);
    assert_eq!(program.marks, [Mark::Dump, Mark::CutShort]);
    assert_eq!(program.features.views, read(file).features.views);
}

#[test]
fn a_dump_without_any_table_is_told_by_its_layout() {
    let windows = Windows::default();
    let mut file = windows.build();
    file.put(windows.directory(0), &[0; 128]);
    let dump = Dumper::default().dump(&file.bytes);
    assert_eq!(read(&dump).marks, [Mark::Dump]);
    assert_eq!(attributes(&dump, View::Blocks), attributes(&file.bytes, View::Blocks));
    assert_eq!(read([file.bytes, vec![0; 0x8000]].concat()).marks, []);
}

#[test]
fn ordinary_files_are_no_dumps() {
    for (wide, without_thunks, page_aligned) in iproduct!(BOTH, BOTH, BOTH) {
        let windows = Windows { wide, without_thunks, page_aligned };
        let file = windows.build().bytes;
        let image = Dumper::default().dump(&file);
        let overlays = [&[][..], &[0; 0x9000], &[b'A'; 0x9000], &image[file.len().min(0x5000)..]];
        for overlay in overlays {
            assert_eq!(read([&file[..], overlay].concat()).marks, [], "{windows:?}");
        }
    }
    // Binding writes addresses into the slots of the file on disk.
    let windows = Windows::default();
    let mut bound = windows.build();
    for (address, value) in [(0x2004, u32::MAX), (0x2018, u32::MAX), (0x2080, 0x7c80_1d77), (0x20a0, 0x71ab_4211)] {
        bound.put(windows.offset(address), &value.to_le_bytes());
    }
    assert_eq!(read(bound.bytes).marks, []);
}

#[test]
fn the_code_that_a_packer_has_unpacked_is_read() {
    let windows = Windows::default();
    let plain = windows.build().bytes;
    // The first section stores nothing, and the third has the name of the stub.
    let as_packed = |mut bytes: Vec<u8>| {
        bytes[windows.directory(16) + 80..][..8].copy_from_slice(b"UPX1\0\0\0\0");
        bytes[windows.directory(16) + 16..][..4].fill(0);
        read(bytes)
    };
    assert_eq!(as_packed(plain.clone()).flags, [Flag::Packed]);
    let dump = as_packed(Dumper::default().dump(&plain));
    assert_eq!(dump.flags, []);
    assert_eq!(dump.features.views[&View::Blocks].iter().join(" "), attributes(&plain, View::Blocks));
}
