//! The user's rules among other files: what to take of a repository of them, and the second reading of samples.

use std::{cell::RefCell, sync::Arc};

use rustc_hash::FxHashSet;
use sha2::Sha256;
use stemma_programs::hex_digest;

use crate::{
    analysis::identify::{Matches, Source, Unmatched},
    behaviour::RuleSet,
    import::{self, Content, Item, Options, ReadError, archive},
    packed::Packed,
    sample::Observed,
};

/// Leaves out the manuals, licences and scripts that lie in one folder or archive with rules.
pub fn leave_out_furniture(items: &mut Vec<Item>) {
    let root = |item: &Item| item.path.trim_start_matches(['.', '/']).split_once('/').map(|(root, _)| root.to_owned());
    let is_rule = |item: &Item| matches!(item.content, Ok(Content::Rules(_)) | Err(ReadError::Rule(_)));
    let roots: FxHashSet<String> = items.iter().filter(|item| is_rule(item)).filter_map(root).collect();
    items.retain(|item| {
        let is_hidden = item.path.split('/').any(|part| part.starts_with(".git"));
        let is_prose = matches!(item.content, Ok(Content::Table(_)) | Err(ReadError::Unknown | ReadError::Empty));
        let name = item.path.to_lowercase();
        let is_yaml = name.ends_with(".yml") || name.ends_with(".yaml");
        let is_furniture =
            is_hidden || name.ends_with(".md") || name.ends_with("license.txt") || (is_prose && !is_yaml);
        is_rule(item) || !(is_furniture && root(item).is_some_and(|root| roots.contains(&root)))
    });
}

/// Looks for samples' files in as many of some files and archives as it takes, and matches the rules against them.
pub fn match_rules(unmatched: &Unmatched, mut given: impl Iterator<Item = Vec<u8>>, options: &Options) -> Matches {
    let options = Options { rules: Some(Arc::new(RuleSet::new(&unmatched.rules.unpack()))), ..options.clone() };
    let (wanted, matches) = (RefCell::new(unmatched.files.clone()), RefCell::new(Matches::new()));
    let keep = |step: archive::Step| {
        let Some(Item { content: Ok(Content::Samples(samples)), .. }) = step.item else { return };
        for (key, found) in samples.into_iter().filter_map(|sample| Some((sample.key, sample.observed?.unpack()))) {
            // The rest does not depend on the rules, and the sample has it already.
            let found = Observed { behaviours: found.behaviours, skipped: found.skipped, ..Observed::default() };
            matches.borrow_mut().insert(key, Packed::new(&found));
        }
    };
    let is_open = || !wanted.borrow().is_empty();
    while let Some(bytes) = is_open().then(|| given.next()).flatten() {
        archive::search(&bytes, &options, &|member| {
            let source = is_open().then(|| wanted.borrow_mut().remove(&hex_digest::<Sha256>(member))).flatten();
            if let Some(Source { path, processor }) = &source {
                let options = Options { processor: *processor, ..options.clone() };
                archive::walk(path, member, &options, None, import::read_member, &keep);
            }
            source.is_none() && is_open()
        });
    }
    matches.into_inner()
}
