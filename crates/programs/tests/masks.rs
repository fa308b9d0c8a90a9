//! The masked bytes of a function do not depend on where it and its data lie.

use stemma_programs::masked::{self, Stretch};

use crate::{calls::build, support::read};

const TARGETS: [&str; 7] = [
    "x86_64-linux-gnu",
    "i686-linux-gnu",
    "arm-linux-gnueabi",
    "arm-linux-gnueabihf",
    "aarch64-linux-gnu",
    "mips-linux-gnu",
    "i686-w64-mingw32",
];

/// `report`, after `padding` bytes of other code, text and data.
fn report(target: &str, options: &str, padding: usize, factor: u32) -> Vec<Stretch> {
    let source = format!(
        r#"
        #include <stdio.h>
        int room[{padding}] = {{1}}, total = 2;
        __attribute__((noinline)) int step(int x) {{ return puts("{}") + room[x]; }}
        int filler(void) {{ __asm__(".fill {padding}, 1, 0"); return 3; }}
        __attribute__((noinline)) int report(int x) {{
            total += step(x) ^ {factor};
            return printf("The total is now %d", total) + 1;
        }}
        int main(int count) {{ return report(count) + filler(); }}"#,
        "x".repeat(padding)
    );
    let bytes = build(target, &source, options);
    let program = read(&bytes);
    let function =
        program.features.functions.iter().find(|it| it.name.as_ref().is_some_and(|it| it.ends_with("report")));
    masked::functions(&bytes, &[function.unwrap().address]).unwrap().remove(0)
}

#[test]
fn a_function_keeps_its_masked_bytes_when_it_moves_and_not_when_it_is_edited() {
    for target in TARGETS {
        for options in ["-O1", "-O1 -fno-pie -no-pie"] {
            let first = report(target, options, 64, 77);
            let bytes = first.iter().flatten().flatten();
            assert!(bytes.clone().any(Option::is_none) && bytes.flatten().count() >= 12, "{target} {options}");
            assert_eq!(first, report(target, options, 1600, 77), "{target} {options}");
            assert_ne!(first, report(target, options, 64, 78), "{target} {options}");
        }
    }
}
