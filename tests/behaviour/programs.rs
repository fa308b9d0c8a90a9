//! What rules see of executables and scripts.

use itertools::Itertools;
use stemma::sample::{Basis, Indicator};

use super::{common::compile::compile, executables::Windows, names, observe, project_file, rule, with_technique};

#[test]
fn a_call_and_its_string_meet_in_one_function_on_every_processor() {
    let rules = [
        rule("same", "function/call", "and: [api: printf, substring: Forecast from, number: 8443]"),
        rule("apart", "function/call", "and: [api: getenv, substring: Forecast from]"),
    ];
    for name in ["x86", "aarch64", "arm", "thumb", "mips", "mips-fixed", "mips64el"] {
        let observed = observe(project_file(&format!("tests/fixtures/programs/native/{name}.elf")), &rules);
        assert_eq!(names(&observed), "same", "{name}");
        let (found, site) = (&observed.behaviours[0], &observed.behaviours[0].sites[0]);
        assert_eq!((found.basis, found.built_in), (Basis::CanDo, false));
        assert_eq!(site.place, site.address.as_ref().unwrap().replace("0x", "sub_"));
        assert!(site.clues.iter().any(|clue| clue.starts_with("0x") && clue.ends_with(": printf")), "{site:?}");
    }
}

#[test]
fn code_that_is_not_decoded_skips_the_rules_of_code() {
    let rules = [rule("code", "function/call", "api: printf"), rule("file", "file/file", "import: printf")];
    let observed = observe(project_file("tests/fixtures/programs/native/powerpc.elf"), &rules);
    assert_eq!(names(&observed), "file");
    assert_eq!(observed.skipped[0].cause, "needs code, which Stemma cannot decode in this file");
    assert!(observed.lacks_code);
}

#[test]
fn managed_code_has_apis_properties_and_classes() {
    let rules = [
        rule(
            "clr",
            "function/call",
            "and: [api: 'System.Random::ctor', property/read: 'System.Console::Error', number: 2000]",
        ),
        rule("class", "file/file", "and: [format: dotnet, class: System.Math, namespace: Sample.Sky]"),
        rule("jvm", "function/call", "and: [api: 'java.lang.Math::random', substring: Feels like]"),
        rule("getter", "function/call", "api: 'System.Console::get_Error'"),
    ];
    let found = |name: &str| observe(project_file(&format!("tests/fixtures/programs/bytecode/{name}")), &rules);
    assert_eq!(names(&found("weather.exe")), "class, clr");
    assert_eq!(found("weather.exe").behaviours[1].sites[0].place, "Sample.Sky.Weather.Main");
    assert_eq!(names(&found("weather.jar")), "jvm");
}

#[test]
fn a_packed_program_is_matched_as_it_was_before() {
    let rules = [rule("r", "function/call", "characteristic: loop")];
    let [plain, packed] = ["x86-64", "x86-64-lzma"]
        .map(|it| observe(project_file(&format!("tests/fixtures/programs/upx/{it}.elf")), &rules));
    assert_eq!((names(&plain), &plain), ("r".to_owned(), &packed));
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn x86_instructions_have_their_characteristics() {
    let features = [
        ("nzxor", "characteristic: nzxor", "xor %ecx, %edx", "xor %ecx, %ecx"),
        ("peb", "characteristic: peb access", "mov %gs:0x60, %rax", "mov %gs:0x58, %rax"),
        ("indirect", "number: 7, characteristic: indirect call", "mov $7, %r9d; call *%rbx", "mov $7, %r9d; call main"),
        ("tight", "characteristic: tight loop", "1: dec %ecx; jne 1b", "dec %ecx; jne 1f; inc %ecx; 1:"),
        (
            "loop",
            "characteristic: loop",
            "1: test %eax, %eax; je 2f; dec %eax; jmp 1b; 2:",
            "jmp 2f; 1: ret; 2: dec %eax; jmp 1b",
        ),
        (
            "stack",
            "characteristic: stack string",
            "movl $0x41424344, (%rsp); movl $0x41424344, 4(%rsp); movb $0x41, 8(%rsp)",
            "movl $0x41424344, (%rsp)",
        ),
        ("offset", "'operand[1].offset': 0x3c", "mov 0x3c(%rdi), %eax", "mov 0x3c(%rbp), %eax"),
        ("wide", "number: 0xFFFFFFFE", "cmp $-2, %ecx", "cmp $-2, %rcx"),
        (
            "held",
            "api: getpid",
            "mov getpid@GOTPCREL(%rip), %rbx; lea 0(%rbx), %rbx; call *%rbx",
            "mov getpid@GOTPCREL(%rip), %rbx; mov %rdi, %rbx; call *%rbx",
        ),
        ("raw", "api: ptrace", "mov $101, %eax; syscall", "mov $101, %eax; mov %edi, %eax; syscall"),
    ];
    let rules =
        features.map(|(name, feature, ..)| rule(name, "function/call", &format!("and: [number: 0x1234, {feature}]")));
    let program = |bodies: Vec<&str>| {
        let functions =
            bodies.iter().zip(0..).map(|(body, at)| format!("void f{at}() {{ asm(\"mov $0x1234, %r8d; {body}\"); }}"));
        let calls = (0..bodies.len()).map(|at| format!("f{at}();")).join("");
        compile(&format!("{} int main() {{ {calls} }}", functions.format("\n")), &["-O0"])
    };
    let fired = observe(program(features.iter().map(|it| it.2).collect()), &rules);
    assert_eq!(names(&fired), features.iter().map(|it| it.0).sorted().join(", "));
    assert_eq!(names(&observe(program(features.iter().map(|it| it.3).collect()), &rules)), "");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_static_programs_wrappers_count_as_their_system_calls() {
    let source = r#"long remove_file(char *path) { long r; asm volatile("mov $87, %%eax; syscall" : "=a"(r) : "D"(path)); return r; }
        void _start() { remove_file("/var/log/wtmp"); }"#;
    let rules = [rule("r", "function/call", "and: [api: unlink, string: /var/log/wtmp]")];
    assert_eq!(names(&observe(compile(source, &["-O0", "-static", "-nostdlib"]), &rules)), "r");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_function_that_is_only_pointed_to_stands_apart() {
    let source = r#"static void first() { getpid(); } static void second() { getuid(); }
        int main() { first(); atexit(second); }"#;
    let rules = [
        rule("merged", "function/call", "and: [api: getpid, api: getuid]"),
        rule("own", "function/call", "api: getuid"),
    ];
    assert_eq!(names(&observe(compile(source, &["-O0", "-fno-asynchronous-unwind-tables"]), &rules)), "own");
}

#[test]
fn a_jump_table_is_no_code_and_hides_no_function_after_it() {
    let windows = Windows::default();
    let mut file = windows.build();
    // `jmp [eax*4 + table]`, a table that reads as `int1` and `or`, padding, and a function that only data points to.
    let code = b"\x40\xff\x24\x85\x08\x11\x40\x00\xf1\x08\x08\x08\x08\xcc\xcc\xcc\xb8\x34\x12\x00\x00\xc3";
    file.put(windows.offset(0x1100), code);
    file.put(windows.offset(0x3100), &0x40_1110_u32.to_le_bytes());
    let rules = [rule("data", "function/call", "mnemonic: icebp"), rule("code", "function/call", "number: 0x1234")];
    let observed = observe(file.bytes, &rules);
    assert_eq!((names(&observed).as_str(), observed.behaviours[0].sites[0].place.as_str()), ("code", "sub_401110"));
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn code_that_runs_on_from_the_start_up_code_is_the_programs_own() {
    let source = "extern void __cxa_finalize(void *); int main() { __cxa_finalize(0); getuid(); }";
    assert_eq!(names(&observe(compile(source, &[]), &[rule("own", "function/call", "api: getuid")])), "own");
}

#[test]
fn matches_in_a_runtime_are_no_findings() {
    let rules =
        [rule("runtime", "function/call", "api: VirtualProtect"), rule("own", "function/call", "string: RAIN_GAUGE")];
    let observed = observe(project_file("tests/fixtures/programs/native/mingw.exe"), &rules);
    assert_eq!(names(&observed), "own");
    assert_eq!(observed.in_runtime().map(|it| &it.rule).join(""), "runtime");
}

#[test]
fn a_programs_own_urls_and_addresses_are_in_its_digest() {
    let source = r#"int main() { puts("GET https://Files.example.org/A?x=1 now"); puts("203.0.113.77:8080"); puts("1.2.0.4");
        puts("http://schemas.example.org/2005"); }"#;
    let digest = observe(compile(source, &[]), &[]).digest;
    let lists = digest.iter().map(|list| (list.kind, list.basis, list.values.join(" "))).collect_vec();
    let expected =
        [(Indicator::Host, "203.0.113.77:8080 files.example.org"), (Indicator::Url, "https://Files.example.org/A?x=1")];
    assert_eq!(lists, expected.map(|(kind, values)| (kind, Basis::CanDo, values.to_owned())));
}

#[test]
fn a_scripts_commands_count_and_its_comments_do_not() {
    let script = |line: &str| {
        format!("@echo off\r\nset folder=%TEMP%\r\nif exist %folder% echo found\r\n{line}\r\nexit /b 0\r\n")
    };
    let observed = observe(script("vssadmin delete shadows /all /quiet"), &[]);
    let found = with_technique(&observed, "T1490").unwrap();
    assert_eq!(
        (found.basis, &*found.sites[0].clues[0]),
        (Basis::CanDo, "line 4: \"vssadmin delete shadows /all /quiet\"")
    );
    assert_eq!(with_technique(&observe(script("rem vssadmin delete shadows /all /quiet"), &[]), "T1490"), None);
}
