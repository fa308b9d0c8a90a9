//! Executables with odd headers, and executables that are cut short.

use itertools::Itertools;
use md5::{Digest, Md5};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma_evidence::{Mark, View, behaviour::RuleSet};
use stemma_programs::{Error, read_executable};

use crate::{
    executables::{Windows, elf, mach_o, seeds},
    support::{attributes, read},
};

#[test]
fn delayed_imports_count_and_known_ordinals_go_by_name() {
    for wide in [false, true] {
        assert_eq!(
            attributes(&Windows { wide, ..Windows::default() }.build().bytes, View::Imports),
            "dll:kernel32.dll dll:winhttp.dll dll:ws2_32.dll import:createmutexa import:exitprocess import:recv \
             import:socket import:winhttpopen import:ws2_32.dll#999"
        );
    }
    let windows = Windows::default();
    for (library, ordinal, name) in
        [("ws2_32", 11, "inet_addr"), ("WSOCK32", 11, "inet_ntoa"), ("OleAut32", 6, "sysfreestring")]
    {
        let mut file = windows.build();
        file.put(windows.offset(0x2134), format!("{library}.dll\0").as_bytes());
        file.put(windows.offset(0x2064), &[ordinal]);
        assert!(attributes(&file.bytes, View::Imports).contains(&format!("import:{name}")), "{library}");
    }
}

#[test]
fn the_imphash_names_the_ordinals_that_pefile_names() {
    let windows = Windows::default();
    for (library, ordinal, entries) in [
        ("WS2_32.dll", 192, "ws2_32.recv,ws2_32.getaddrinfo,ws2_32.ord999"),
        ("oleaut32.dll", 144, "oleaut32.recv,oleaut32.bstr_userfree64,oleaut32.ord999"),
        ("ws2_32", 23, "ws2_32.recv,ws2_32.ord23,ws2_32.ord999"),
    ] {
        let mut file = windows.build();
        file.put(windows.offset(0x2134), format!("{library}\0").as_bytes());
        file.put(windows.offset(0x2064), &[ordinal]);
        let expected = Md5::digest(format!("kernel32.createmutexa,kernel32.exitprocess,{entries}"));
        assert_eq!(read(&file.bytes).build.imphash, Some(hex::encode(expected)), "{library}");
        assert!(!attributes(&file.bytes, View::Imports).contains("getaddrinfo"));
    }
}

#[test]
fn elf_and_mach_o_give_their_symbols_functions_and_strings() {
    for seed in &seeds()[4..] {
        assert!(attributes(&seed.bytes, View::Imports).ends_with(" import:puts"));
        assert_eq!(attributes(&seed.bytes, View::Exports), "export:start");
        assert_eq!(attributes(&seed.bytes, View::Strings), "string:some text");
        let program = read(&seed.bytes);
        assert_eq!((program.features.views[&View::Functions].len(), program.marks), (2, vec![]));
    }
}

#[test]
fn an_exception_table_of_an_impossible_size_is_left_out() {
    let windows = Windows { wide: true, ..Windows::default() };
    for machine in [0x8664_u16, 0xaa64] {
        let with_size = |size: u32| {
            let mut file = windows.build();
            // Without returns and padding, only the table tells where a function starts.
            file.bytes[0x400..0x600]
                .iter_mut()
                .filter(|byte| matches!(**byte, 0xc3 | 0xcc))
                .for_each(|byte| *byte = 0x90);
            file.put(0x44, &machine.to_le_bytes());
            file.put(windows.directory(3) + 4, &size.to_le_bytes());
            read(file.bytes).features.views
        };
        for size in [25, 0x18000, u32::MAX] {
            assert_eq!(with_size(size), with_size(0), "{size}");
        }
        assert!(machine != 0x8664 || with_size(24) != with_size(0));
    }
}

#[test]
fn only_a_field_that_names_the_format_or_finds_the_headers_can_get_a_file_refused() {
    let (windows, unix): (&[usize], &[usize]) = (&[0x3c, 0x40, 0x44], &[18]);
    let vital = [
        windows,
        windows,
        windows,
        windows,
        unix,
        unix,
        &[0, 4, 16, 0x20, 0x24],
        &[0, 4, 8, 16, 0x104, 0x110, 0x120, 0x124],
    ];
    let mut refused = Vec::new();
    for (index, (seed, vital)) in seeds().iter().zip(vital).enumerate() {
        for &(at, width) in seed.fields.iter().filter(|(at, _)| !vital.contains(at)) {
            for value in [0, 1, 0x7fff_fff1, u64::MAX] {
                let mut file = seed.clone();
                file.put(at, &value.to_le_bytes()[..width]);
                if !matches!(read_executable(&file.bytes, RuleSet::built_in()), Ok(Some(_))) {
                    refused.push(format!("seed {index}: {value:#x} at {at:#x}"));
                }
            }
        }
    }
    assert_eq!(refused, [""; 0]);
}

#[test]
fn several_changed_fields_never_panic() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for seed in seeds() {
        let is_read = |_: &usize| {
            let script = (0..12 * random.random_range(1..10)).map(|_| random.random()).collect_vec();
            matches!(read_executable(&seed.changed(&script), RuleSet::built_in()), Ok(Some(_)))
        };
        assert!((0..1000).filter(is_read).count() > 400);
    }
}

#[test]
fn a_file_that_is_cut_short_is_marked_and_what_it_mostly_lacks_is_unknown() {
    let views = |bytes: &[u8]| {
        let program = read(bytes);
        assert_eq!((&program.marks[..], &program.flags[..]), (&[Mark::CutShort][..], &[][..]));
        program.features.views
    };
    let code = [View::ControlFlow, View::Blocks, View::Functions];
    let windows = Windows { wide: true, ..Windows::default() }.build().bytes;
    assert_eq!(views(&windows[..windows.len() - 8]), read(&windows).features.views);
    assert_eq!(views(&windows[..0x7f8]).into_keys().collect_vec(), code);
    assert_eq!(views(&windows[..0x410]).len(), 0);
    assert!(matches!(read_executable(&windows[..0x400], RuleSet::built_in()), Err(Error::Damaged { .. })));

    assert_eq!(views(&elf(true).bytes[..0x300]).into_keys().collect_vec(), code);
    assert_eq!(views(&elf(false).bytes[..0x610])[&View::Exports].len(), 1);
    assert_eq!(views(&mach_o(0).bytes[..0x300]).into_keys().collect_vec(), code);
    assert_eq!(views(&mach_o(0).bytes[..0x4f0]), read(mach_o(0).bytes).features.views);
}
