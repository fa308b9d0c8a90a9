//! A YARA rule for a branch or a family.

use std::fmt::Write;

use itertools::Itertools;

use super::{Export, ExportError, Remark, symbols::identifier};
use crate::{
    analysis::lineage::{Distinguish, Scope, Shown},
    job::Context,
    lineage::signature::Pattern,
    text::{counted, few},
};

/// The hashes of no more members are stated.
const MOST_HASHES: usize = 20;
/// No text in the `meta` section has more characters.
const LONGEST_META: usize = 500;

pub(super) fn write(
    export: &Export,
    shown: &Shown,
    scope: &Scope<usize>,
    context: &Context,
    remarks: &mut Vec<Remark>,
) -> Result<String, ExportError> {
    let study = &*export.analysis.lineage;
    let mut signature = Distinguish::new(study, &shown.tree, scope).ok_or(ExportError::NoEvidence)?.signature(context);
    let root = *scope.name();
    let (family, first) = (shown.family_name(root), shown.name(root));
    let subject = if signature.is_family { family.to_owned() } else { format!("the branch from {first}") };
    if signature.rule.is_empty() {
        return Err(ExportError::NothingApart(subject));
    }
    let mask = study.mask(&export.disclosure);
    for clause in &mut signature.rule {
        let count = clause.patterns.len();
        clause.patterns.retain(|pattern| !mask.hides(&pattern.text));
        // To ask for fewer strings would match other programs.
        if clause.patterns.len() < clause.least {
            return Err(ExportError::NeedsNames(subject));
        } else if clause.patterns.len() < count {
            remarks.push(Remark::plain("Strings that hold a file's name are left out, so the rule may miss a file."));
        }
    }
    if !signature.unmatched.is_empty() {
        let names = few(signature.unmatched.iter().map(|&version| shown.name(version).to_owned()).collect(), 5);
        remarks.push(Remark::Plain(format!(
            "The rule misses files that are packed or scrambled, such as those of {names}."
        )));
    }

    let files = signature.versions.iter().flat_map(|&version| &shown.result.versions[version].files);
    if files.into_iter().any(|&file| shown.result.files[file].nesting.within.is_some()) {
        remarks.push(Remark::plain("The rule is for the programs themselves. It may miss them inside their wrappers."));
    }

    let size = counted(signature.versions.len(), "version", "versions");
    let version = &shown.versions[root];
    let annotation = match version.family.filter(|_| signature.is_family) {
        Some(family) => &shown.families[family].annotation,
        None => &version.annotation,
    };
    let matched = signature.versions.iter().filter(|version| !signature.unmatched.contains(version));
    let hashes = matched.map(|&version| &shown.result.files[shown.versions[version].files[0].index].hash);
    let meta = [
        ("description", format!("Strings that set {subject} ({size}) apart from the rest of its case")),
        ("generator", format!("Stemma {}", env!("CARGO_PKG_VERSION"))),
        ("date", export.now.strftime("%F").to_string()),
        ("caution", study.caution_sentences()),
        ("tags", annotation.tags.join(", ")),
        ("note", annotation.note.clone()),
    ];
    let meta = meta.into_iter().chain(hashes.take(MOST_HASHES).map(|hash| ("hash", hash.clone())));
    let name = if signature.is_family { family.to_owned() } else { format!("{family} from {first:.40}") };
    let mut rule = format!("rule stemma_{:.100}_{}\n{{\n    meta:\n", identifier(&name), short_hash(shown, root));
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

pub(super) fn file_stem(shown: &Shown, scope: &Scope<usize>) -> String {
    let root = *scope.name();
    let (family, hash) = (shown.family_name(root), short_hash(shown, root));
    match scope {
        Scope::Family(_) => super::file_stem([family, &hash]),
        Scope::Version(_) => super::file_stem([family, "from", shown.name(root), &hash]),
    }
}

/// Keeps apart the rules of two cases, whose families may both be "Family 1".
fn short_hash(shown: &Shown, version: usize) -> String {
    format!("{:.8}", identifier(&shown.versions[version].files[0].input_sha256))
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
