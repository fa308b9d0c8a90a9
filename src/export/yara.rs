//! A YARA rule for a branch or a family.

use std::fmt::Write;

use itertools::Itertools;

use super::{Export, ExportError, Remark, symbols::identifier};
use crate::{
    analysis::lineage::{Distinction, NoRule, Rule, Scope, Shown, Signature},
    lineage::signature::{Clause, Pattern},
    sample::Mask,
    text::{counted, few},
};

/// The hashes of no more members are stated.
const MOST_HASHES: usize = 20;
/// No text in the `meta` section has more characters.
const LONGEST_META: usize = 500;

/// `root` is the first version of the branch, or any of the family.
pub(super) fn write(
    export: &Export,
    shown: &Shown,
    root: usize,
    signature: Signature,
    remarks: &mut Vec<Remark>,
) -> Result<String, ExportError> {
    let study = &*export.analysis.lineage;
    let (family, first) = (shown.family_name(root), shown.name(root));
    let subject = if signature.is_family { family.to_owned() } else { format!("the branch from {first}") };
    let rule = signature.rule.as_ref().map_err(|cause| refusal(cause, subject.clone()))?;
    let clauses = clauses(rule, &study.mask(&export.disclosure), remarks);
    // To ask for fewer strings would match other programs.
    if clauses.iter().any(|(_, clause)| clause.patterns.len() < clause.least) {
        return Err(ExportError::NeedsNames(subject));
    }
    let what = if matches!(rule.own, Distinction::Code(_)) { "Pieces of code" } else { "Strings" };
    if !signature.unmatched.is_empty() {
        let names = few(signature.unmatched.iter().map(|&version| shown.name(version).to_owned()).collect(), 5);
        remarks.push(Remark::Plain(format!(
            "The rule may miss files that are packed or scrambled, such as those of {names}."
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
        ("description", format!("{what} that set {subject} ({size}) apart from the rest of its case")),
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
    for (prefix, clause) in &clauses {
        rule.extend(clause.patterns.iter().zip(1..).map(|(it, number)| format!("        ${prefix}{number} = {it}\n")));
    }
    let condition = clauses.iter().map(|(prefix, clause)| format!("{} of (${prefix}*)", clause.least)).join(" and ");
    Ok(format!("{rule}    condition:\n        {condition}\n}}\n"))
}

fn refusal(cause: &NoRule, subject: String) -> ExportError {
    let NoRule::NeedsFiles(search) = cause else { return ExportError::NothingApart(subject) };
    let files = if search.missing.is_empty() { search.files().collect_vec() } else { search.missing.iter().collect() };
    let paths = files.into_iter().map(|file| file.path.clone()).collect();
    ExportError::NeedsFiles { subject, paths, is_locked: search.is_locked }
}

/// Each clause as YARA spells it, with the prefix of its identifiers, and without the strings that hold a withheld name.
fn clauses(rule: &Rule, mask: &Mask, remarks: &mut Vec<Remark>) -> Vec<(&'static str, Clause<String>)> {
    let mut is_cut = false;
    let mut strings = |Clause { patterns, least }: &Clause| {
        let kept = patterns.iter().filter(|it| !mask.hides(&it.text)).map(pattern).collect_vec();
        is_cut |= kept.len() < patterns.len();
        Clause { patterns: kept, least: *least }
    };
    let own = match &rule.own {
        Distinction::Strings(clause) => ("own", strings(clause)),
        Distinction::Code(Clause { patterns, least }) => {
            ("code", Clause { patterns: patterns.iter().map(|it| format!("{{ {it} }}")).collect(), least: *least })
        }
    };
    let clauses = [own].into_iter().chain(rule.family.as_ref().map(|clause| ("family", strings(clause)))).collect();
    if is_cut {
        remarks.push(Remark::plain("Strings that hold a file's name are left out, so the rule may miss a file."));
    }
    clauses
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
