//! A YARA rule for a branch or a family.

use std::fmt::Write;

use itertools::Itertools;
use jiff::Timestamp;

use super::{ExportError, symbols::identifier};
use crate::{
    analysis::lineage::{Distinguish, LineageStudy, Scope, Tree},
    job::Context,
    lineage::signature::Pattern,
    text::{counted, few},
};

/// The hashes of no more members are stated.
const MOST_HASHES: usize = 20;
/// No text in the `meta` section has more characters.
const LONGEST_META: usize = 500;

/// `shared` is the copy of `study` that names may be taken from.
pub(super) fn write(
    [study, shared]: [&LineageStudy; 2],
    (tree, scope): (&Tree, &Scope<usize>),
    now: Timestamp,
    context: &Context,
    remarks: &mut Vec<String>,
) -> Result<String, ExportError> {
    let signature = Distinguish::new(study, tree, scope).ok_or(ExportError::NoEvidence)?.signature(context);
    let root = *scope.name();
    let (family, first) = (shared.family_name(root), shared.version_name(root));
    let subject = if signature.is_family { family.clone() } else { format!("the branch from {first}") };
    let result = shared.result.as_ref().filter(|_| !signature.rule.is_empty());
    let result = result.ok_or_else(|| ExportError::NothingApart(subject.clone()))?;
    if !signature.unmatched.is_empty() {
        let names = few(signature.unmatched.iter().map(|&version| shared.version_name(version)).collect(), 5);
        remarks.push(format!("The rule misses files that are packed or scrambled, such as those of {names}."));
    }

    let size = counted(signature.versions.len(), "version", "versions");
    let annotation = shared.annotation(&Scope::new(root, signature.is_family));
    let matched = signature.versions.iter().filter(|version| !signature.unmatched.contains(version));
    let hashes = matched.map(|&version| &result.files[result.versions[version].files[0]].hash);
    let meta = [
        ("description", format!("Strings that set {subject} ({size}) apart from the rest of its case")),
        ("generator", format!("Stemma {}", env!("CARGO_PKG_VERSION"))),
        ("date", now.strftime("%F").to_string()),
        ("caution", study.caution_sentences()),
        ("tags", annotation.tags.join(", ")),
        ("note", annotation.note),
    ];
    let meta = meta.into_iter().chain(hashes.take(MOST_HASHES).map(|hash| ("hash", hash.clone())));
    // The hash keeps the names of two rules apart in one rule set.
    let hash = &result.files[result.versions[root].files[0]].sha256;
    let name = if signature.is_family { family } else { format!("{family} from {first:.40}") };
    let mut rule = format!("rule stemma_{:.100}_{:.8}\n{{\n    meta:\n", identifier(&name), identifier(hash));
    for (key, value) in meta.filter(|(_, value)| !value.is_empty()) {
        writeln!(rule, "        {key} = {}", quoted(&format!("{value:.LONGEST_META$}")))
            .expect("a string takes any text");
    }
    rule += "    strings:\n";
    let clauses = || ["own", "family"].into_iter().zip(&signature.rule);
    for (prefix, clause) in clauses() {
        rule.extend(
            clause
                .patterns
                .iter()
                .zip(1..)
                .map(|(it, number)| format!("        ${prefix}{number} = {}\n", pattern(it))),
        );
    }
    let condition = clauses().map(|(prefix, clause)| format!("{} of (${prefix}*)", clause.least)).join(" and ");
    Ok(format!("{rule}    condition:\n        {condition}\n}}\n"))
}

fn pattern(Pattern { text, is_narrow, is_wide, is_caseless }: &Pattern) -> String {
    let modifiers = [(*is_narrow && *is_wide, " ascii"), (*is_wide, " wide"), (*is_caseless, " nocase")];
    modifiers.into_iter().filter(|(applies, _)| *applies).fold(quoted(text), |all, (_, word)| all + word)
}

/// A string literal in printable ASCII, as YARA and IDC both read it.
pub(super) fn quoted(text: &str) -> String {
    let escaped = crate::text::printable(text)
        .chars()
        .map(|letter| match letter {
            '"' | '\\' => format!("\\{letter}"),
            ' '..='~' => letter.to_string(),
            '→' => "->".to_owned(),
            _ => format!("\\\\u{:04x}", u32::from(letter)),
        })
        .join("");
    format!("\"{escaped}\"")
}
