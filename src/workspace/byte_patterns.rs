//! Reads a case's files again for a rule that is made of code.

use std::collections::{BTreeMap, BTreeSet};

use stemma_programs::{masked, unpack_upx};

use super::originals::find_files;
use crate::{
    analysis::lineage::{CodeSearch, Distinction, NoRule, Rule, Signature},
    import::Options,
    lineage::signature::code::{Scanner, Windows},
};

/// Settles a signature whose rule needs files, if they are among those that `given` gives. That is called twice, so
/// that only one file is in memory at a time.
pub fn add_byte_patterns<Files: Iterator<Item = Vec<u8>>>(
    mut signature: Signature,
    given: impl Fn() -> Files,
    options: &Options,
) -> Signature {
    if let Err(NoRule::NeedsFiles(search)) = signature.rule {
        signature.rule = rule(search, given, options);
    }
    signature
}

fn rule<Files: Iterator<Item = Vec<u8>>>(
    search: CodeSearch,
    given: impl Fn() -> Files,
    options: &Options,
) -> Result<Rule, NoRule> {
    let members: BTreeMap<_, _> = search.members.iter().map(|(file, picks)| (file.sha256.as_str(), picks)).collect();
    let mut code = BTreeMap::new();
    let mut sources = members.iter().filter(|(_, picks)| !picks.is_empty()).map(|(hash, _)| *hash).collect();
    find_files(&mut sources, given(), options, |hash, bytes| {
        let addresses: Vec<u64> = members[hash].iter().map(|pick| pick.address).collect();
        code.insert(hash, masked::functions(bytes, &addresses).unwrap_or_default());
    });
    // The order of the hashes, and not that in which the files were given, decides what is kept of too many.
    let mut windows = Windows::default();
    for (hash, functions) in code {
        for (pick, stretches) in members[hash].iter().zip(functions) {
            stretches.iter().for_each(|stretch| windows.add(stretch, pick.is_new));
        }
    }

    let mut scanner = Scanner::new(windows);
    let mut wanted: BTreeSet<&str> = search.files().map(|file| file.sha256.as_str()).collect();
    let is_locked = find_files(&mut wanted, given(), options, |hash, bytes| {
        let unpacked = unpack_upx(bytes);
        if members.contains_key(hash) {
            scanner.add(unpacked.as_deref().unwrap_or(bytes));
        } else {
            unpacked.as_deref().into_iter().chain([bytes]).for_each(|file| scanner.exclude(file));
        }
    });
    if !wanted.is_empty() {
        let missing = search.files().filter(|file| wanted.contains(file.sha256.as_str())).cloned().collect();
        return Err(NoRule::NeedsFiles(CodeSearch { missing, is_locked, ..search }));
    }
    let own = scanner.clause(search.family.is_some()).ok_or(NoRule::NothingApart)?;
    Ok(Rule { own: Distinction::Code(own), family: search.family })
}
