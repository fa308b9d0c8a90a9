//! What rules see of a file's system, symbols and managed code, where capa is the reference.

use std::fs;

use itertools::Itertools;
use stemma_evidence::behaviour::{RuleFile, RuleSet};
use stemma_programs::read_executable;

use crate::{
    compile::compile,
    executables::portable_executable,
    support::{fixture, read},
};

fn rule_file(scope: &str, statement: &str) -> String {
    format!(
        "rule:\n  meta: {{name: r, scopes: {{static: {scope}, dynamic: unsupported}}}}\n  features:\n    - {statement}\n"
    )
}

/// Checks that each statement of `true_ones` matches a file in a scope, and that none of `false_ones` does.
#[track_caller]
fn check(file: &[u8], scope: &str, true_ones: &[&str], false_ones: &[&str]) {
    for statement in true_ones.iter().chain(false_ones) {
        let rules = RuleSet::new(&[RuleFile::new(&rule_file(scope, statement)).unwrap()]);
        let observed = read_executable(file, &rules).unwrap().unwrap().observed;
        assert_eq!(observed.skipped, [], "{statement}");
        assert_eq!(!observed.behaviours.is_empty(), true_ones.contains(statement), "{statement}");
    }
}

fn code(bytes: &[u8]) -> Vec<u8> {
    portable_executable(0, &[(".text", bytes)])
}

#[test]
fn a_constant_counts_before_and_after_its_sign_is_extended() {
    // mov rcx, 0xffffffff80000001; cmp rax, -1; ret
    let file = code(b"\x48\xc7\xc1\x01\0\0\x80\x48\x83\xf8\xff\xc3");
    check(&file, "function", &["number: 0x80000001", "number: 0xFFFFFFFF80000001"], &["number: 0xFFFFFFFF"]);
}

#[test]
fn numbers_are_spelt_as_in_yaml_unless_a_remark_follows() {
    // mov ecx, 493; ret
    let spellings = ["number: 0755", "number: 0x1_ED", "number: 0b111101101", "number: 0493 = mode"];
    check(&code(b"\xb9\xed\x01\0\0\xc3"), "function", &spellings, &["number: 0755 = mode"]);
}

#[test]
fn patterns_mean_what_they_do_in_python() {
    let source = r#"int main() { puts("id={abcd} a[b&c~"); puts("xxab-end"); printf("%d done\n", 1); }"#;
    let true_ones = ["/id={abcd}/", "/{[a-d]{4}} /", "/a[[]b[&&]c[]~~]/", "/^x{,3}ab-end/", "/done$/", "/(?m)done$/"];
    let false_ones = ["/^x{,1}ab-end/", r"/done\Z/", "/don$/", "/done[$]/"];
    let [true_ones, false_ones] =
        [&true_ones[..], &false_ones].map(|all| all.iter().map(|it| format!("string: '{it}'")).collect_vec());
    let [true_ones, false_ones] = [&true_ones, &false_ones].map(|all| all.iter().map(String::as_str).collect_vec());
    check(&compile(source, &[]), "function", &true_ones, &false_ones);
}

#[test]
fn an_elf_file_tells_its_system_by_a_note_or_a_library() {
    let noted = |owner: &str| {
        let note = format!(
            r#".section .note.ident,\"a\",%note; .p2align 2; .long {}, 4, 1; .asciz \"{owner}\"; .p2align 2; .long 24; .text"#,
            owner.len() + 1
        );
        compile(&format!("asm(\"{note}\"); int main() {{}}"), &[])
    };
    check(&noted("Android"), "file", &["os: android", "os: any"], &["os: linux"]);
    check(&noted("NetBSD"), "file", &["os: netbsd"], &["os: linux", "os: android"]);
    let mut plain = noted("Other");
    check(&plain, "file", &["os: linux"], &["os: android", "os: hurd"]);
    let library = memchr::memmem::find(&plain, b"libc.so.6").unwrap();
    plain[library..][..9].copy_from_slice(b"liblog.so");
    check(&plain, "file", &["os: android"], &["os: linux"]);
}

#[test]
fn a_c_librarys_other_names_for_a_function_count_as_that_function() {
    let calls = "__unlink(); __libc_system(); fopen64(); _IO_popen(); __GI___fork(); __open64_2(); send_2(); Tick64();";
    let file = compile(&format!("int run() {{ {calls} }}"), &["-shared", "-fPIC"]);
    let plain = ["api: unlink", "api: system", "api: fopen", "api: fopen64", "api: popen", "api: fork", "api: open"];
    check(&file, "function", &plain, &["api: send", "api: Tick", "api: __system"]);
}

#[test]
fn a_program_for_macos_shows_its_calls_whatever_their_variant() {
    for name in ["x86-64", "arm64", "universal"] {
        let observed = read(fs::read(fixture(&format!("mach/{name}.macho"))).unwrap()).observed;
        let found = observed.findings().map(|behaviour| &behaviour.rule).join(", ");
        assert_eq!(found, "list files, run commands through a Unix shell, start other programs", "{name}");
    }
}

#[test]
fn an_assembly_shows_its_tables_fields_and_native_calls() {
    let file = fs::read(fixture("bytecode/interop.exe")).unwrap();
    let in_file = [
        "import: kernel32.GetTickCount",
        "import: MessageBeep",
        "import: user32.MessageBeep",
        "import: shell32.#680",
        "import: 'System.Console::WriteLine'",
        "class: System.Net.WebClient",
        "namespace: System.Net",
        "function-name: 'Sample.Native.Interop::Greet'",
        "function-name: 'Sample.Native.Interop::ctor'",
        "arch: i386",
    ];
    let not_in_file = ["import: 'Sample.Native.Interop::Greet'", "not: [import: user32.MessageBeep]", "arch: amd64"];
    check(&file, "file", &in_file, &not_in_file);
    let in_code = [
        "and: [api: shell32.#680, api: ws2_32.#9, api: htons, characteristic: unmanaged call]",
        "and: [property/write: 'Sample.Native.Interop::greeting', string: Good morning, characteristic: calls to]",
        "and: [property/read: 'Sample.Native.Interop::greeting', count(characteristic(calls from)): 5]",
        "class: System.Uri",
    ];
    let not_in_code = [
        "api: MessageBeep",
        "mnemonic: call",
        "and: [property/read: 'Sample.Native.Interop::greeting', substring: Good]",
    ];
    check(&file, "function", &in_code, &not_in_code);
    check(&fs::read(fixture("bytecode/weather.exe")).unwrap(), "file", &["arch: any"], &["arch: i386", "arch: amd64"]);
}

#[test]
fn a_java_class_shows_its_sockets_and_files() {
    let class = fs::read(fixture("bytecode/courier.class")).unwrap();
    let observed = read(class).observed;
    let found = observed.findings().map(|behaviour| &behaviour.rule).join(", ");
    assert_eq!(found, "delete files, open network connections, read from files, write to files");
}

#[test]
fn no_symbol_or_rule_needs_a_deep_stack_or_much_memory() {
    let doubling = (0..9).map(|earlier| format!("P6AX{}@Z", earlier.to_string().repeat(18))).join("");
    let symbols = [
        format!("?f@@YAXPAH{doubling}@Z"),
        format!("?f@@YAX{}H@Z", "PA".repeat(120)),
        format!("?{}", "?$a@V".repeat(50)),
        format!("_Z1f{}i", "P".repeat(245)),
        format!("_RINvC1a1f{}uE", "R".repeat(240)),
    ];
    let files = symbols.each_ref().map(|symbol| {
        // Assemblers refuse some of these names, so each takes the place of a plain one.
        let plain = "x".repeat(symbol.len());
        let mut file = compile(&format!("int {plain}(int a) {{ return a + 2; }}"), &["-shared"]);
        let at = memchr::memmem::find(&file, plain.as_bytes()).unwrap();
        file[at..][..symbol.len()].copy_from_slice(symbol.as_bytes());
        file
    });
    let work = move || {
        let is_mangled = read(&files[0]).features.functions.iter().any(|it| it.name.as_ref() == Some(&symbols[0]));
        assert!(is_mangled && files.iter().all(|file| !read(file).features.functions.is_empty()));

        let nested = |open: &str, close: &str, count| format!("{}a{}", open.repeat(count), close.repeat(count));
        for pattern in [nested("(", ")", 50_000), nested("(", ")+", 200), nested("", "{1}", 50_000)] {
            let rules = RuleSet::new(&[RuleFile::new(&rule_file("file", &format!("string: /{pattern}/"))).unwrap()]);
            assert_eq!(read_executable(&files[0], &rules).unwrap().unwrap().observed.skipped.len(), 1);
        }
        for statement in [nested("or: [", "]", 50_000), nested("- ", "", 50_000), nested("? ", "", 50_000)] {
            assert!(RuleFile::new(&rule_file("file", &statement)).is_err());
        }
        let deepest = format!("{}format: elf{}", "or: [".repeat(60), "]".repeat(60));
        check(&files[0], "file", &[&deepest], &[]);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}
