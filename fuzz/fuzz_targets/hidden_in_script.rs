//! A script, in which hidden text is sought. The first byte picks the language.
#![no_main]

use stemma_evidence::{behaviour::RuleSet, platform::Language::*};
use stemma_programs::read_script_as;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [choice, script @ ..] = input {
        let languages = [JavaScript, PowerShell, VbScript, Batch, Shell, Python];
        let language = languages[usize::from(*choice) % languages.len()];
        read_script_as(language, &String::from_utf8_lossy(script), script, RuleSet::built_in()).ok();
    }
});
