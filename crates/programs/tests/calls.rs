//! Functions are found, and calls are seen, however a program was built. Nothing that is compiled here is run.

use std::{collections::BTreeSet, fs, process::Command};

use itertools::Itertools;
use stemma_evidence::{View, behaviour::RuleSet};
use stemma_programs::{Program, listing, read_executable};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::read;

pub const TARGETS: [&str; 6] = [
    "x86_64-linux-gnu",
    "i686-linux-gnu",
    "arm-linux-gnueabi",
    "arm-linux-gnueabihf",
    "aarch64-linux-gnu",
    "mips-linux-gnu",
];
const CLIENT: &str = r#"
    #include <sys/socket.h>
    #include <unistd.h>
    __attribute__((noinline)) int talk(char *text) {
        int line = socket(AF_INET, SOCK_STREAM, 0);
        connect(line, (void *)text, 16);
        send(line, text, 5, 0);
        return recv(line, text, 5, 0);
    }
    __attribute__((noinline)) int tidy(void) { return unlink("/var/spool/old weather"); }
    int main(int count, char **words) { return count > 9 ? talk(*words) + tidy() : 0; }"#;
const OF_CLIENT: &str =
    "delete files, open network connections, receive data from a socket, send data through a socket";

pub fn build(target: &str, source: &str, options: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.c"), source).unwrap();
    let mut command = Command::new(format!("{target}-gcc"));
    command.current_dir(folder.path()).args(["-w", "main.c", "-o", "program.exe"]).args(options.split(' '));
    let output = command.output().expect("these tests need the cross compilers that scripts/test installs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::read(folder.path().join("program.exe")).unwrap()
}

pub fn own_behaviours(program: &Program) -> String {
    program.observed.behaviours.iter().filter(|it| it.runtime.is_none()).map(|it| &it.rule).sorted().join(", ")
}

#[test]
fn calls_are_seen_however_they_are_linked() {
    let ways = [
        "-O2 -s",
        "-O0 -s -fno-pie -no-pie",
        "-O2 -s -fno-plt",
        "-O2 -s -static",
        "-Os -s -static",
        "-O2 -s -shared -fPIC",
    ];
    for (target, options) in TARGETS.into_iter().cartesian_product(ways) {
        assert_eq!(own_behaviours(&read(build(target, CLIENT, options))), OF_CLIENT, "{target} {options}");
    }
}

#[test]
fn a_relocatable_file_has_its_imports_names_strings_and_behaviours() {
    for target in TARGETS {
        let options = if target.starts_with("mips") { "-O2 -c -fno-pic -mno-abicalls" } else { "-O2 -c -fno-pic" };
        let program = read(build(target, CLIENT, options));
        assert_eq!(own_behaviours(&program), OF_CLIENT, "{target}");
        assert!(program.features.views[&View::Imports].contains("import:connect"), "{target}");
        let tidy = program.features.functions.iter().find(|it| it.name.as_deref() == Some("tidy")).unwrap();
        assert_eq!(tidy.uses.iter().join(", "), "import:unlink, string:/var/spool/old weather", "{target}");
    }
}

#[test]
fn a_system_call_by_its_number_counts_as_that_call() {
    let source =
        "#include <sys/syscall.h>\n int main(int count, char **words) { return syscall(SYS_unlinkat, 0, *words, 0); }";
    for (target, options) in TARGETS.into_iter().cartesian_product(["-O2 -s", "-O2 -s -static"]) {
        assert_eq!(own_behaviours(&read(build(target, source, options))), "delete files", "{target} {options}");
    }
}

#[test]
fn socketcall_counts_as_the_call_that_it_is_told() {
    let source = |inlining| {
        format!(
            r#"__attribute__(({inlining})) static inline int ask(int call, long *words) {{
                int result;
                asm volatile("int $0x80" : "=a"(result) : "a"(102), "b"(call), "c"(words) : "memory");
                return result;
            }}
            void _start(void) {{ long words[4] = {{2, 1}}; words[0] = ask(1, words); ask(3, words); ask(9, words); }}"#
        )
    };
    for inlining in ["noipa", "always_inline"] {
        let program = read(build("i686-linux-gnu", &source(inlining), "-O2 -s -static -nostdlib"));
        // The 3 that stands for `connect` is no `SOCK_RAW`.
        assert_eq!(own_behaviours(&program), "open network connections, send data through a socket", "{inlining}");
    }
}

#[test]
fn a_number_that_depends_on_the_way_names_no_system_call() {
    let program = |other: u32| {
        let code =
            format!(r#"asm("_start: mov $87, %eax; test %edi, %edi; jz 1f; mov ${other}, %eax; 1: syscall; ret");"#);
        own_behaviours(&read(build("x86_64-linux-gnu", &code, "-s -static -nostdlib")))
    };
    assert_eq!([program(87), program(39)], ["delete files", ""]);
}

#[test]
fn a_call_is_followed_through_thunks_and_ends_in_a_circle_of_them() {
    let source = r#"asm("first: jmp second; second: jmp third; third: jmp *unlink@GOTPCREL(%rip); round: jmp about; about: jmp round");
        int main(int count, char **words) { return first(*words) + round_(); }
        asm("round_: jmp round");"#;
    let bytes = build("x86_64-linux-gnu", source, "-O2");
    let program = read(&bytes);
    let main = program.features.functions.iter().find(|it| it.name.as_deref() == Some("main")).unwrap();
    assert_eq!(main.uses.iter().join(" "), "import:unlink");
    assert!(listing::function(&bytes, main.address).unwrap().iter().any(|line| line.comment == "unlink"));
}

#[test]
fn a_function_of_very_many_blocks_needs_no_deep_stack() {
    let source = r#"asm("_start: .rept 100000; test %edi, %edi; jz 1f; inc %eax; 1: ; .endr; mov $87, %eax; syscall; jnz _start; ret");"#;
    let bytes = build("x86_64-linux-gnu", source, "-s -static -nostdlib");
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(move || own_behaviours(&read(bytes)));
    assert_eq!(thread.unwrap().join().unwrap(), "delete files");
}

#[test]
fn the_functions_of_a_stripped_static_program_are_those_of_its_symbols() {
    for target in TARGETS {
        let whole = tempfile::NamedTempFile::new().unwrap();
        fs::write(&whole, build(target, CLIENT, "-O2 -static")).unwrap();
        let table = Command::new("readelf").arg("-sW").arg(whole.path()).output().unwrap().stdout;
        let rows = str::from_utf8(&table).unwrap().lines().map(|line| line.split_whitespace().collect_vec());
        let functions = rows.filter(|row| row.get(3).is_some_and(|kind| kind.ends_with("FUNC")));
        let thumb_bit = u64::from(target.starts_with("arm"));
        let stated: BTreeSet<u64> =
            functions.map(|row| u64::from_str_radix(row[1], 16).unwrap() & !thumb_bit).collect();
        let found = read(build(target, CLIENT, "-O2 -static -s")).features.functions;
        let right = found.iter().filter(|function| stated.contains(&function.address)).count() as f64;
        let (recall, precision) = (right / stated.len() as f64, right / found.len() as f64);
        assert!(recall > 0.98 && precision > 0.98, "{target}: recall {recall}, precision {precision}");
    }
}

#[test]
fn any_bytes_in_code_or_relocations_are_read_without_a_panic() {
    let cases = std::env::var("STEMMA_CASES").map_or(1, |factor| factor.parse().unwrap());
    let mut random = (0_u64..).map(|count| xxh3_64(&count.to_le_bytes()) as usize);
    for (target, options) in
        TARGETS.into_iter().cartesian_product(["-O2 -c -fno-pic", "-O2 -s -nostdlib -shared -fPIC -Wl,-N"])
    {
        let (sound, mut listed) = (build(target, CLIENT, options), 0);
        for round in 0..40 * cases {
            let mut bytes = sound.clone();
            for _ in 0..1 << (round % 9) {
                let (place, value) = random.next_tuple().unwrap();
                // The header stays, so that most of these are still programs.
                bytes[64 + place % (sound.len() - 64)] = value as u8;
            }
            let Ok(Some(program)) = read_executable(&bytes, RuleSet::built_in()) else { continue };
            if let Some(function) = program.features.functions.first() {
                listed += usize::from(!listing::function(&bytes, function.address).unwrap().is_empty());
            }
        }
        assert!(listed > 20 * cases, "{target} {options}: {listed}");
    }
}

#[test]
fn a_file_without_its_section_table_shows_the_same_calls_and_no_code_in_its_data() {
    for target in TARGETS {
        let mut bytes = build(target, CLIENT, "-O2 -static -s");
        let functions = read(&bytes).features.functions.len();
        let offset_of_table = if bytes[4] == 1 { 32..36 } else { 40..48 };
        bytes[offset_of_table].fill(0);
        let program = read(bytes);
        assert_eq!(own_behaviours(&program), OF_CLIENT, "{target}");
        assert!(program.features.functions.len() < functions + functions / 20, "{target}");
    }
}

#[test]
fn an_import_that_a_register_holds_on_one_way_is_called() {
    let source = r#"asm(".globl main; main: mov unlink@GOTPCREL(%rip), %rbx; 1: call *%rbx; mov (%rax), %rbx; test %eax, %eax; jnz 1b; ret");"#;
    assert_eq!(own_behaviours(&read(build("x86_64-linux-gnu", source, "-s"))), "delete files");
}

#[test]
fn a_string_that_the_c_library_has_too_leaves_a_function_the_programs_own() {
    let source = r#"#include <unistd.h>
        __attribute__((noinline)) int greet(char *text) { return execl("/bin/weather", text, text, (char *)0); }
        int main(int count, char **words) {
            for (int at = 0; at < count; at++) words[0][at] = "0123456789abcdefghijklmnopqrstuvwxyz"[words[1][at] % 36];
            return unlink(*words) + greet(*words);
        }"#;
    for target in TARGETS {
        assert_eq!(
            own_behaviours(&read(build(target, source, "-O2 -s -static"))),
            "delete files, start other programs",
            "{target}"
        );
    }
}

#[test]
fn a_server_has_no_raw_socket_and_its_callers_do_not_make_its_calls() {
    let source = r#"#include <sys/socket.h>
        __attribute__((noinline)) int serve(void) { int line = socket(AF_INET, SOCK_STREAM, 0); bind(line, 0, 16); return listen(line, 3); }
        __attribute__((noinline)) int tidy(char *name) { return unlink(name) + 1; }
        int main(int count, char **words) { return serve() + tidy(*words); }"#;
    for target in TARGETS {
        let program = read(build(target, source, "-O2 -s -static"));
        assert_eq!(own_behaviours(&program), "delete files, listen for connections", "{target}");
        assert!(program.observed.behaviours.iter().all(|it| it.runtime.is_some() || it.sites.len() == 1), "{target}");
    }
}
