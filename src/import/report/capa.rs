//! The result document of `capa --json`.

mod matches;

use itertools::Itertools;

use super::{Json, Kind, Object, Report, RuleSet, SampleFormat, Target};

/// Name spaces whose rules tell how a program was built, and so state no task.
const TOOLING: [&str; 4] = ["compiler", "executable", "linking", "runtime"];

pub(super) fn read<'a>(root: &Object, rules: &'a RuleSet) -> Option<Report<'a>> {
    let matched = root.get("rules").filter(|rules| !rules.is_array() && root.has("meta"))?.object().0;
    let matched = matched.into_iter().map(|(name, rule)| (name, rule.object())).collect_vec();
    let mut report = Report::new(SampleFormat::Capa, Target::default(), rules);
    report.take_hashes(&root.object("meta").object("sample"));
    report.attributes.note_file(&root.text("meta.sample.path").unwrap_or_default());
    report.in_code = Some(matches::scan(&root.object("meta").object("analysis"), &matched, rules));
    for (name, rule) in &matched {
        let meta = rule.object("meta");
        let is_set = |key| meta.text(key).is_some_and(|value| value == "true");
        let is_part_of_another =
            ["lib", "is_subscope_rule", "capa/subscope", "capa/subscope-rule"].into_iter().any(is_set);
        let family =
            ["maec.malware_family", "maec.malware-family", "maec/malware-family"].iter().find_map(|key| meta.text(key));
        report.claim_families(&family);
        if is_part_of_another
            || family.is_some()
            || !add_rule(&mut report, name, &meta.text("namespace").unwrap_or_default())
        {
            continue;
        }
        report.take(&meta, &[("mbc.id", Kind::Capability)]);
        for entry in meta.select("mbc").into_iter().map(Json::object) {
            let name = ["behavior", "method"].iter().filter_map(|key| entry.text(key)).join(": ");
            report.catalogued.extend(entry.text("id").map(|id| format!("{id} {name}").trim_end().to_owned()));
        }
        for technique in [meta.select("attack"), meta.select("att&ck")].concat().into_iter().map(Json::object) {
            let name = ["technique", "subtechnique"].iter().filter_map(|key| technique.text(key)).join(": ");
            report.state_technique(&technique.text("id").unwrap_or_default(), &name);
        }
    }
    Some(report)
}

/// Takes a rule that matched from its source, which is how VirusTotal reports it. The source may be missing.
pub(super) fn read_source(report: &mut Report, name: &str, source: &str) {
    let meta = source.lines().map(str::trim).take_while(|line| *line != "features:").collect_vec();
    let field = |key: &str| meta.iter().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()));
    let is_passed_over = field("lib") == Some("true") || field("maec/malware-family").is_some();
    if is_passed_over || !add_rule(report, name, field("namespace").unwrap_or_default()) {
        return;
    }
    // An entry of ATT&CK or of MBC reads `- Tactic::Technique::Sub-technique [ID]`.
    for (path, id) in meta.iter().filter_map(|line| line.strip_prefix("- ")?.strip_suffix(']')?.rsplit_once(" [")) {
        match path.split_once("::") {
            Some((_, technique)) if id.starts_with('T') => report.state_technique(id, &technique.replace("::", ": ")),
            Some((_, name)) => {
                report.add(Kind::Capability, id);
                report.catalogued.push(format!("{id} {}", name.replace("::", ": ")));
            }
            None => {}
        }
    }
}

/// Adds a rule, unless it names a family or is a note of capa's own. Tells whether it did.
fn add_rule(report: &mut Report, name: &str, namespace: &str) -> bool {
    let top = namespace.split('/').next().unwrap_or_default();
    if name.is_empty() || matches!(top, "malware-family" | "internal") {
        return false;
    }
    report.add(Kind::Capability, name);
    report.add(Kind::Capability, namespace);
    if !TOOLING.contains(&top) {
        report.tasks.insert(name.to_owned(), String::new());
    }
    true
}
