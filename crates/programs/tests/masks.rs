//! The masked bytes of a function do not depend on where it and its data lie.

use itertools::Itertools;
use stemma_programs::masked::{self, Stretch};

use crate::{
    calls::{TARGETS, build},
    support::read,
};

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
    // From an anchor, a variable is reached as a field is, and with other instructions when it lies further.
    let bytes = build(target, &source, &format!("{options} -fno-section-anchors"));
    let program = read(&bytes);
    let function =
        program.features.functions.iter().find(|it| it.name.as_ref().is_some_and(|it| it.ends_with("report")));
    masked::functions(&bytes, &[function.unwrap().address]).unwrap().remove(0)
}

#[test]
fn a_function_keeps_its_masked_bytes_when_it_moves_and_not_when_it_is_edited() {
    let mut faults = Vec::new();
    let targets = TARGETS.into_iter().chain(["i686-w64-mingw32"]);
    for (target, options) in targets.cartesian_product(["-O1", "-O1 -fno-pie -no-pie"]) {
        let [first, moved, edited] =
            [(64, 77), (1600, 77), (64, 78)].map(|(padding, factor)| report(target, options, padding, factor).concat());
        let bytes = first.iter().flatten();
        assert!(bytes.clone().any(Option::is_none) && bytes.flatten().count() >= 12, "{target} {options}");
        assert_ne!(first, edited, "{target} {options}");
        let differences = first.iter().zip(&moved).filter(|(before, after)| before != after);
        faults.extend(differences.map(|pair| format!("{target} {options}: {pair:02x?}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
