//! The result document of `capa --json`.

use itertools::Itertools;

use super::{Json, Kind, Object, Report};

/// Name spaces whose rules tell how a program was built, and so state no task.
const TOOLING: [&str; 4] = ["compiler", "executable", "linking", "runtime"];

pub(super) fn read(root: &Object) -> Option<Report> {
    let rules = root.get("rules").filter(|rules| !rules.is_array() && root.has("meta"))?;
    let mut report = Report::new("capa report");
    report.take_hashes(&root.object("meta").object("sample"));
    for (name, rule) in rules.object().0 {
        let meta = rule.object().object("meta");
        let is_set = |key| meta.text(key).is_some_and(|value| value == "true");
        let is_part_of_another =
            ["lib", "is_subscope_rule", "capa/subscope", "capa/subscope-rule"].into_iter().any(is_set);
        let names_family = ["maec.malware_family", "maec.malware-family", "maec/malware-family"]
            .iter()
            .any(|key| meta.text(key).is_some());
        if is_part_of_another
            || names_family
            || !add_rule(&mut report, &name, &meta.text("namespace").unwrap_or_default())
        {
            continue;
        }
        report.take(&meta, &[("mbc.id", Kind::Capability)]);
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
            Some(_) => report.add(Kind::Capability, id),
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
