//! The option `--rules`.

use std::path::PathBuf;

use stemma::{
    analysis::{Area, identify::IdentifyStudy},
    import::{self, Content, Item},
    workspace::{Destination, leave_out_furniture, match_rules},
};

use crate::{
    console::Refusal,
    files::{Inputs, contents},
    work::Work,
};

/// The files of rules under some paths. One that is wrong refuses them all, so that no rule is missed unnoticed.
pub fn read(inputs: &Inputs, paths: &[PathBuf]) -> Result<Vec<Item>, Refusal> {
    const FORM: &str = "line 1: a rule in capa's format starts with \"rule:\"";
    let mut all = Vec::new();
    for path in paths {
        let mut items = inputs.every(std::slice::from_ref(path));
        leave_out_furniture(&mut items);
        for item in &items {
            match &item.content {
                Ok(Content::Rules(_)) => {}
                Ok(_) | Err(import::ReadError::Unknown) => return Err(Refusal::of(&item.path, FORM)),
                Err(error) => return Err(Refusal::of(&item.path, error)),
            }
        }
        if items.is_empty() {
            return Err(Refusal::of(path.display(), "there are no rules here"));
        }
        all.append(&mut items);
    }
    Ok(all)
}

/// Takes the rules in, and reads the samples under `paths` again for them.
pub fn apply(rules: Vec<Item>, work: &mut Work, inputs: &Inputs, paths: &[PathBuf]) -> Result<(), Refusal> {
    if !rules.is_empty() {
        work.give(rules, Destination::Study(Area::Identify))?;
    }
    let Some(unmatched) = work.analysis().identify.unmatched() else { return Ok(()) };
    let found = match_rules(&unmatched, contents(paths), &inputs.options);
    work.annotate(|study: &mut IdentifyStudy| study.record_matches(&unmatched.rules, &found));
    Ok(())
}
