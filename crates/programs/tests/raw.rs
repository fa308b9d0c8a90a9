//! Code without headers is read once its processor is stated.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma_evidence::{
    View,
    behaviour::RuleSet,
    platform::{Architecture, Processor},
};
use stemma_programs::{Error, Program, RAW_ARCHITECTURES, listing, read_raw};

use crate::calls::{build, own_behaviours};

const X86_64: Architecture = Architecture { processor: Processor::X86_64, is_big_endian: false };

fn read(bytes: &[u8], architecture: Architecture) -> Program {
    read_raw(bytes, architecture, RuleSet::built_in()).unwrap()
}

#[test]
fn functions_strings_and_system_calls_are_found() {
    let source = r#"
        static const char path[] = "/var/spool/old weather";
        static __attribute__((noinline)) long tidy(const char *name) {
            long result = 87;
            asm volatile("syscall" : "+a"(result) : "D"(name) : "rcx", "r11", "memory");
            return result;
        }
        long _start(void) { return tidy(path) + 1; }"#;
    let code = build("x86_64-linux-gnu", source, "-O1 -fpie -static -nostdlib -Wl,-N,--oformat=binary,--build-id=none");
    let program = read(&code, X86_64);
    assert_eq!(program.format.to_string(), "raw code x86-64");
    assert_eq!(program.build.platform.to_string(), "Linux x86-64");
    assert!(program.features.views[&View::Strings].contains("string:/var/spool/old weather"));
    assert_eq!(own_behaviours(&program), "delete files");

    let lines = listing::raw_function(&code, X86_64, 0).unwrap();
    assert!(lines.iter().any(|line| line.with_comment() == "syscall  ; system call unlink"), "{lines:?}");
    let mut changed = code.clone();
    changed[9] ^= 1;
    let [before, after] = listing::raw_differing_rows([&code, &changed], X86_64, "code").unwrap();
    assert_eq!([before, after].concat().iter().map(|row| row.address).collect_vec(), [8, 8]);
}

#[test]
fn code_that_reads_the_process_block_is_for_windows() {
    // `mov rax, gs:[0x60]` and `ret`.
    let program = read(&[0x65, 0x48, 0x8b, 0x04, 0x25, 0x60, 0, 0, 0, 0xc3], X86_64);
    assert_eq!(program.build.platform.to_string(), "Windows x86-64");
}

#[test]
fn other_processors_and_empty_files_are_refused() {
    let sparc = Architecture { processor: Processor::Sparc, is_big_endian: true };
    assert_eq!(read_raw(&[1; 8], sparc, RuleSet::built_in()).unwrap_err(), Error::Undecoded(sparc));
    assert!(matches!(read_raw(&[], X86_64, RuleSet::built_in()), Err(Error::Damaged { .. })));
}

#[test]
fn random_bytes_show_no_hidden_text() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (architecture, size) in RAW_ARCHITECTURES.into_iter().cartesian_product([1, 3, 50, 30_000]) {
        let mut bytes = vec![0; size];
        random.fill_bytes(&mut bytes);
        assert_eq!(read(&bytes, architecture).observed.hidden, [], "{architecture}");
    }
}
