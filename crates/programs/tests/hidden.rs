//! Hidden strings and APIs are found, however a program was built. Nothing that is compiled here is run.

use itertools::Itertools;
use stemma_evidence::{Hiding, View};
use stemma_programs::{Program, listing};

use crate::{
    calls::{build, own_behaviours},
    support::read,
};

const WINDOWS: [&str; 2] = ["x86_64-w64-mingw32", "i686-w64-mingw32"];
const X86: [&str; 4] = ["x86_64-linux-gnu", "i686-linux-gnu", WINDOWS[0], WINDOWS[1]];
const LEVELS: [&str; 4] = ["-s -O0", "-s -O1", "-s -O2", "-s -O3"];
const START: &str = "
    #include <stdio.h>
    #include <stdlib.h>
    #define APART __attribute__((noinline))
    typedef unsigned char byte;";
/// Finds a function among names that are never filled in.
const FIND: &str = "
    byte **names; void **addresses;
    APART void *find(unsigned wanted) {
        for (int i = 0; names[i]; i++) {
            unsigned hash = START;
            for (byte *at = names[i]; *at; at++) { STEP; }
            if (hash == wanted) return addresses[i];
        }
        return 0;
    }";

/// The bytes of a text and its zero under a key, as C writes them.
fn xored(text: &str, key: &[u8]) -> String {
    format!("{{{}}}", text.bytes().chain([0]).zip(key.iter().cycle()).map(|(byte, key)| byte ^ key).join(","))
}

/// Statements that put a text and its zero in an array.
fn assigned(array: &str, text: &str) -> String {
    text.bytes().chain([0]).enumerate().map(|(index, byte)| format!("{array}[{index}] = {byte};")).join(" ")
}

fn hidden(program: &Program) -> Vec<String> {
    program.observed.hidden.iter().map(|it| format!("{}: {}", it.text, Hiding::words(&it.how))).sorted().collect()
}

#[track_caller]
fn check(targets: &[&str], levels: &[&str], source: &str, expected: &[&str]) {
    for (target, level) in targets.iter().cartesian_product(levels) {
        assert_eq!(hidden(&read(build(target, &format!("{START}{source}"), level))), expected, "{target} {level}");
    }
}

#[test]
fn strings_on_the_stack_are_read() {
    let (narrow, wide) = (assigned("narrow", "Weather report"), assigned("wide", "Tides and winds"));
    let source = format!(
        "APART void greet(void) {{ volatile char narrow[15]; {narrow} puts(narrow); }}
        int main(void) {{ volatile short wide[16]; {wide} greet(); return puts(wide); }}"
    );
    check(&X86, &LEVELS, &source, &["Tides and winds: built on the stack", "Weather report: built on the stack"]);
}

#[test]
fn literals_that_the_compiler_inlines_are_not_hidden() {
    check(&X86, &LEVELS, r#"int main(void) { char line[] = "Weather report"; return puts(line); }"#, &[]);
}

#[test]
fn loops_and_decoding_functions_are_undone() {
    let source = format!(
        "byte one[] = {}, two[] = {}, three[] = {}, key[] = {{0x91, 0x0e, 0x57, 0xc3, 0x28}};
        APART char *decode(byte *text, int size, byte *key, int key_size) {{
            char *plain = malloc(size);
            for (int i = 0; i < size; i++) plain[i] = text[i] ^ key[i % key_size];
            return plain;
        }}
        APART void in_place(void) {{ for (int i = 0; i < sizeof one; i++) one[i] ^= 0xa7; puts(one); }}
        APART void print(void) {{ for (int i = 0; i < sizeof two - 1; i++) putchar(two[i] ^ key[i % 5]); }}
        int main(int count) {{ in_place(); print(); return puts(decode(three, sizeof three, key, 3)); }}",
        xored("Software\\Example\\Weather", &[0xa7]),
        xored("The forecast is for light rain", &[0x91, 0x0e, 0x57, 0xc3, 0x28]),
        xored("tides.example.net", &[0x91, 0x0e, 0x57]),
    );
    let expected = [
        "Software\\Example\\Weather: XOR with the key a7",
        "The forecast is for light rain: XOR with the key 910e57c328",
        "tides.example.net: XOR with the key 910e57",
    ];
    check(&X86, &LEVELS[..3], &source, &expected);
    check(&X86[..1], &LEVELS[3..], &source, &expected);
}

#[test]
fn a_table_of_strings_is_decoded_entry_by_entry() {
    let [one, two, three] = ["north station", "south station", "harbour light"].map(|text| xored(text, &[0xd2]));
    let source = format!(
        "byte one[] = {one}, two[] = {two}, three[] = {three};
        struct {{ byte *text; int size; }} table[] = {{{{one, 14}}, {{two, 14}}, {{three, 14}}}};
        APART void show(int entry) {{
            for (int i = 0; i < table[entry].size; i++) table[entry].text[i] ^= 0xd2;
            puts(table[entry].text);
        }}
        int main(int count) {{ show(count); }}"
    );
    let expected = ["harbour light", "north station", "south station"].map(|it| format!("{it}: XOR with the key d2"));
    check(&X86, &LEVELS[..3], &source, &expected.each_ref().map(String::as_str));
}

#[test]
fn each_hash_finds_its_api() {
    let crc = "hash ^= *at; for (int bit = 0; bit < 8; bit++) hash = hash >> 1 ^ (hash & 1) * 0xedb88320";
    for (name, start, step, hash) in [
        ("ROR-13", "0", "hash = (hash >> 13 | hash << 19) + *at", 0xec0e_4e8e_u32),
        ("djb2", "5381", "hash = hash * 33 + *at", 0x5fbf_f0fb),
        ("FNV-1a", "0x811c9dc5", "hash = (hash ^ *at) * 0x1000193", 0x53b2_070f),
        ("CRC-32", "-1", crc, !0x3fc1_bd8d),
    ] {
        let find = FIND.replace("START", start).replace("STEP", step);
        let source = format!("{find} int main(void) {{ return find({hash}u) != 0; }}");
        check(&WINDOWS, &["-s -O0", "-s -O2"], &source, &[&format!("LoadLibraryA: found by its {name} hash")]);
    }
}

#[test]
fn a_lone_hash_is_chance_and_two_are_not() {
    check(&WINDOWS, &["-s -O1"], "int main(void) { srand(0xec0e4e8e); }", &[]);
    let expected = ["GetProcAddress: found by its ROR-13 hash", "LoadLibraryA: found by its ROR-13 hash"];
    check(&WINDOWS, &["-s -O1"], "int main(void) { srand(0xec0e4e8e); srand(0x7c0dfcaa); }", &expected);
}

#[test]
fn what_is_hidden_counts_as_what_is_plain() {
    const COMMAND: &str = "cmd.exe /c echo http://news.example.com/today";
    let find = FIND.replace("START", "0").replace("STEP", "hash = (hash >> 13 | hash << 19) + *at");
    let plain = format!(r#"#include <windows.h>{START} int main(void) {{ return WinExec("{COMMAND}", 1); }}"#);
    let source = format!(
        "{START}{find} byte command[] = {};
        int main(void) {{
            for (int i = 0; i < sizeof command; i++) command[i] ^= 0x5c;
            return ((int (*)(byte *, int))find(0x0e8afe98))(command, 1);
        }}",
        xored(COMMAND, &[0x5c])
    );
    let bytes = build(WINDOWS[0], &source, "-s -O1");
    let (program, plain) = (read(&bytes), read(build(WINDOWS[0], &plain, "-s -O1")));
    assert!(own_behaviours(&plain).contains("run commands through cmd.exe"));
    assert_eq!(own_behaviours(&program).replace("scramble data with XOR, ", ""), own_behaviours(&plain));
    assert_eq!(program.observed.digest, plain.observed.digest);

    let attribute = format!("string:{COMMAND}");
    assert!(program.features.views[&View::Strings].contains(&attribute));
    assert!(program.features.decoded_strings.contains(&attribute));
    let main = program.features.functions.iter().find(|it| it.uses.contains(&attribute)).unwrap();
    assert!(main.uses.contains("import:winexec"), "{:?}", main.uses);
    let comments = listing::function(&bytes, main.address).unwrap().into_iter().map(|line| line.comment).join("\n");
    assert!(comments.contains(&format!("decoded {COMMAND:?}; WinExec, by its hash")), "{comments}");
}

#[test]
fn a_url_gives_away_its_key_for_any_processor() {
    let key = [0x9d, 0x21, 0xe4, 0x7b, 0xc6, 0x35];
    let source = format!(
        "byte url[] = {}, note[] = {}, key[] = {{{}}};
        APART void show(byte *text, int size) {{
            for (int i = 0; i < size; i++) putchar(text[i] ^ key[i % sizeof key]);
        }}
        int main(void) {{ show(url, sizeof url); show(note, sizeof note); }}",
        xored("https://tides.example.org/now", &key),
        xored("the tide is coming in", &key),
        key.iter().join(",")
    );
    let expected = ["https://tides.example.org/now", "the tide is coming in"]
        .map(|it| format!("{it}: XOR with the key 9d21e47bc635"));
    let targets = ["aarch64-linux-gnu", "arm-linux-gnueabi", "arm-linux-gnueabihf", "mips-linux-gnu"];
    check(&targets, &["-s -O0", "-s -O2"], &source, &expected.each_ref().map(String::as_str));
}

#[test]
fn the_c_librarys_names_are_found_by_their_hashes() {
    let hash = "unlink".bytes().fold(5381_u32, |hash, byte| hash.wrapping_mul(33).wrapping_add(byte.into()));
    let find = FIND.replace("START", "5381").replace("STEP", "hash = hash * 33 + *at");
    let source =
        format!("{START}{find} int main(int count, char **words) {{ ((int (*)(char *))find({hash}u))(*words); }}");
    for target in ["x86_64-linux-gnu", "aarch64-linux-gnu", "arm-linux-gnueabihf"] {
        let program = read(build(target, &source, "-s -O1"));
        assert_eq!(hidden(&program), ["unlink: found by its djb2 hash"], "{target}");
        assert!(own_behaviours(&program).contains("delete files"), "{target}");
    }
}
