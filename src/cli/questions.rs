//! What `stemma lineage` and `stemma show` can print in place of a lineage's table.

use std::{collections::BTreeMap, path::PathBuf};

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    analysis::lineage::{
        Compare, Configure, Distinguish, Headline, Lineage, LineageStudy, Look, Occurrence, Scope, Share, Shown,
        Summarise, Trace, shown::Link,
    },
    import::listing::{Line, Subject},
    lineage::changes::Explanation,
    text::{counted, few, shorten},
    workspace::{Inspected, Inspection, Originals},
};

use crate::{
    commons,
    console::{Console, Refusal},
    files,
    originals::Whereabouts,
};

const NO_EVIDENCE: &str = "this analysis was shared without its evidence, or has lost samples since its run";

#[derive(clap::Args)]
pub struct Questions {
    /// Print the history with its branches, and a line on what each version changed
    #[arg(long, group = "question")]
    history: bool,
    /// Say what a sample changed against its likeliest parent
    #[arg(long, value_name = "SAMPLE", group = "question")]
    explain: Option<String>,
    /// Compare it with this sample instead
    #[arg(long, value_name = "SAMPLE", requires = "explain")]
    against: Option<String>,
    /// List one of its changed functions or sections side by side, by name or address. This reads the two files again
    #[arg(long, value_name = "WHAT", requires = "explain", group = "rereading")]
    listing: Option<String>,
    /// Where the files for --listing, --apart or --copies are, if they have moved; may be repeated
    #[arg(long, value_name = "PATH", requires = "rereading")]
    files: Vec<PathBuf>,
    /// Tell the changes on this platform alone, where versions have builds for several, as in "Windows x86"
    #[arg(long, value_name = "NAME", requires = "question", conflicts_with_all = ["find", "apart", "shared", "copies"])]
    platform: Option<String>,
    /// Say where a string, an API or a function appears and disappears
    #[arg(long, value_name = "TEXT", group = "question")]
    find: Option<String>,
    /// List what a sample's version and all its descendants have, and nothing else has
    #[arg(long, value_name = "SAMPLE", groups = ["question", "rereading"])]
    apart: Option<String>,
    /// List the code that families have in common, and who had it first
    #[arg(long, group = "question")]
    shared: bool,
    /// List the configuration of each copy of a sample's version
    #[arg(long, value_name = "SAMPLE", groups = ["question", "rereading"])]
    copies: Option<String>,
}

struct Answering<'a> {
    study: &'a LineageStudy,
    result: &'a Lineage,
    shown: &'a Shown,
    json: bool,
    whereabouts: Whereabouts<'a>,
    console: &'a Console,
}

impl Questions {
    pub fn is_any(&self) -> bool {
        self.history
            || self.shared
            || [&self.explain, &self.find, &self.apart, &self.copies].iter().any(|it| it.is_some())
    }

    /// Prints the answer, or the lineage if nothing is asked. `passwords` open the archives that hold the files.
    pub fn answer(
        &self,
        study: &LineageStudy,
        passwords: &[String],
        json: bool,
        console: &Console,
    ) -> Result<(), Refusal> {
        let platform = self.platform.as_ref().and_then(|name| study.result.as_ref()?.platform_called(name));
        let look = Look { platform, ..Look::default() };
        let Some(shown) = &self.is_any().then(|| study.shown(look)).flatten() else {
            return crate::lineage::print(study, json, console);
        };
        let result = &*shown.result;
        if let Some(name) = self.platform.as_ref().filter(|_| shown.platform.is_none()) {
            let cause = match &result.platform_choices()[..] {
                [] => "no version has builds for several platforms".to_owned(),
                all => format!("choose one of these platforms: {}", all.iter().join(", ")),
            };
            return Err(Refusal::of(name, cause));
        }
        console.cautions(stemma::analysis::Study::cautions(study));
        let whereabouts = Whereabouts { moved: &self.files, passwords };
        let answering = Answering { study, result, shown, json, whereabouts, console };
        match (&self.explain, &self.find, &self.apart, &self.copies) {
            (Some(name), ..) => answering.explain(name, self),
            (_, Some(text), ..) => answering.find(text),
            (.., Some(name), _) => answering.apart(name),
            (.., Some(name)) => {
                let job = Configure::new(study, study.version_called(name)?);
                let copies = console.run(job.ok_or_else(|| Refusal::of(name, NO_EVIDENCE))?)?;
                commons::print_copies(&copies, &answering.whereabouts.values(&copies), json, console)
            }
            _ if self.shared => {
                let job = Share::new(study).ok_or_else(|| Refusal(NO_EVIDENCE.to_owned()))?;
                commons::print_shared_code(&console.run(job)?, shown, json, console)
            }
            _ => answering.history(),
        }
    }
}

impl Answering<'_> {
    fn ids(&self, versions: &[usize]) -> Vec<&String> {
        versions.iter().map(|&version| &self.result.versions[version].name).collect()
    }

    fn history(&self) -> Result<(), Refusal> {
        let Self { study, result, shown, console, .. } = self;
        let (tree, lanes) = (&shown.tree, shown.tree.lanes(result));
        let lines = Summarise::new(study, shown, 0..result.versions.len()).map(|job| console.run(job)).transpose()?;
        let lines: BTreeMap<usize, Headline> =
            lines.into_iter().flatten().map(|([_, child], line)| (child, line)).collect();
        if self.json {
            let row = |version: usize| {
                let (id, parents) = (&result.versions[version].name, self.ids(&tree.parents[version]));
                json!({"id": id, "parents": parents, "doubtful": tree.is_doubtful[version], "changes": lines.get(&version).map(|line| &line.full)})
            };
            return console.json(&json!({"history": lanes.rows.iter().map(|it| row(it.node)).collect_vec()}));
        }
        let odds = |link: &Link| match link.standing.mark() {
            Some(mark) => format!("{:.2} ({mark})", link.probability),
            None => format!("{:.2}", link.probability),
        };
        let rows = lanes.rows.iter().map(|row| {
            let (index, version) = (row.node, &result.versions[row.node]);
            vec![
                lanes.text(row),
                shown.name(index).to_owned(),
                version.date.map(|date| date.period().day()).unwrap_or_default(),
                version.platforms.iter().join(", "),
                shown.parents(index).map(odds).join(", "),
                lines
                    .get(&index)
                    .map(|line| line.brief.clone())
                    .or_else(|| result.why_unplaced(index))
                    .unwrap_or_default(),
            ]
        });
        let changes = shown.platform.as_ref().map_or("What changed".to_owned(), |it| format!("What changed on {it}"));
        console.table(&["", "Version", "Date", "Platforms", "Parent", &changes], rows)
    }

    fn explain(&self, name: &str, questions: &Questions) -> Result<(), Refusal> {
        let Self { study, result, shown, console, .. } = self;
        let child = study.version_called(name)?;
        let file =
            stemma::sample::Directory::new(&study.samples).find(name)?.first().and_then(|&it| result.files.get(it));
        if let Some(difference) = file.and_then(|file| file.difference.as_ref()) {
            console.note(format_args!("{name} is a variant of {}: it differs in {difference}.", shown.name(child)));
        }
        let parent = match &questions.against {
            Some(other) => study.version_called(other)?,
            None => {
                let edge = result.estimate.parents(child).into_iter().next();
                edge.ok_or_else(|| Refusal::of(name, "it has no parent among these samples"))?.from
            }
        };
        // Unless a platform is asked for, it is that of the file that was named.
        let named = shown.versions[child].files.iter().find(|it| file.is_some_and(|file| file.id == it.name));
        let platforms = shown.platforms_told(parent, child);
        let platform = named.map(|file| file.platform).filter(|it| platforms.contains(it)).unwrap_or(platforms[0]);
        let job = Compare::on_platform(study, &shown.tree, parent, child, platform);
        let job = job.ok_or_else(|| Refusal::of(name, NO_EVIDENCE))?;
        let on_platform = job.platform().map(|platform| format!(" on {platform}")).unwrap_or_default();
        if platforms.len() > 1 {
            let others = platforms.iter().filter(|other| **other != platform).flatten().join(", ");
            console.note(format_args!("These are the changes{on_platform}. --platform gives those on {others}."));
        }
        result.reading_note(parent, child).inspect(|note| console.note(note));
        let (originals, probability) = (job.originals(), result.estimate.probability(parent, child));
        let explanation = console.run(job)?;
        explanation.caveat.iter().for_each(|caveat| console.note(caveat));
        if let Some(what) = &questions.listing {
            let files = originals.ok_or_else(|| Refusal::of(name, "only a program's own file can be listed"))?;
            let subject = subject(&explanation, what)
                .ok_or_else(|| Refusal::of(what, "no changed function or part is called so"))?;
            return self.list(&Inspection { files, subject });
        }
        if self.json {
            let Explanation { functions, texts, libraries, parts, facts, attributes, caveat, common, .. } =
                &explanation;
            let [changes, own] =
                [attributes, texts].map(|all| all.iter().map(|it| (it.0, &it.1)).collect::<BTreeMap<_, _>>());
            return console.json(&json!({
                "from": result.versions[parent].name, "to": name, "probability": probability, "changes": changes,
                "summary": explanation.headline(true), "functions": functions, "own": own, "libraries": libraries,
                "parts": parts.iter().map(|(_, change)| change).collect_vec(), "facts": facts,
                "platform": platform.map(|it| it.to_string()), "caveat": caveat, "common": common,
            }));
        }
        console.line(format_args!(
            "{} → {}, with probability {probability:.2}",
            shown.name(parent),
            shown.name(child)
        ))?;
        let overview = (explanation.common.iter().cloned())
            .chain(result.grounds(parent, child))
            .chain([format!("Changed{on_platform}: {}.", explanation.headline(true))]);
        overview.chain(explanation.facts.clone()).try_for_each(|line| console.line(line))?;
        let functions = explanation.functions.iter().flat_map(|it| {
            let head = format!("{} {} ({})", it.fate.title(), it.name, it.measures());
            [head].into_iter().chain(it.sentences(usize::MAX).into_iter().map(|line| format!("    {line}")))
        });
        self.section("Functions", functions)?;
        for (view, changes) in &explanation.texts {
            self.section(view.title(), changes.iter().map(|it| format!("{} {}", it.fate.title(), it.text)))?;
        }
        self.section("Tools and libraries", explanation.libraries)?;
        self.section("Parts", explanation.parts.iter().map(|(_, it)| format!("{} {}", it.fate.title(), it.text)))
    }

    fn section(&self, title: &str, lines: impl IntoIterator<Item = String>) -> Result<(), Refusal> {
        let mut lines = lines.into_iter().peekable();
        let head = lines.peek().map(|_| [String::new(), title.to_owned()]);
        head.into_iter()
            .flatten()
            .chain(lines.map(|line| format!("  {line}")))
            .try_for_each(|line| self.console.line(line))
    }

    fn list(&self, inspection: &Inspection) -> Result<(), Refusal> {
        let (paths, options) = (self.whereabouts.paths(&inspection.files), self.whereabouts.options());
        let rows = match Originals::default().inspect(inspection, files::contents(&paths), &options)? {
            Inspected::Rows(rows) => rows,
            Inspected::Locked(files) => {
                return Err(Refusal::of(
                    files.iter().map(|it| &it.path).join(" and "),
                    "not found, and an archive needs a password; give --password",
                ));
            }
            Inspected::Missing(files) => {
                return Err(Refusal::of(
                    files.iter().map(|it| &it.path).join(" and "),
                    "not found, or changed; give --files",
                ));
            }
        };
        if self.json {
            return self.console.json(&json!({ "rows": rows }));
        }
        let side = |line: &Option<Line>| {
            line.as_ref().map(|it| shorten(&format!("{:x}  {}", it.address, it.with_comment()), 72))
        };
        let rows = rows
            .iter()
            .map(|it| [Some(if it.is_changed { "*" } else { "" }.to_owned()), side(&it.parent), side(&it.child)]);
        let [parent, child] = inspection.files.each_ref().map(|file| file.id.as_str());
        self.console.table(&["", parent, child], rows.map(|row| row.map(Option::unwrap_or_default).into()))
    }

    fn find(&self, text: &str) -> Result<(), Refusal> {
        let cause = if text.trim().is_empty() { "give some text to find" } else { NO_EVIDENCE };
        let traced =
            self.console.run(Trace::new(self.study, &self.shown.tree, text).ok_or(Refusal(cause.to_owned()))?)?;
        if traced.is_cut {
            self.console.note("These are the shortest matches. Give more text to see others.");
        }
        if self.json {
            let found = |Occurrence { view, text, holders, appears, disappears }: &Occurrence| json!({"view": view, "text": text, "versions": self.ids(holders), "appears": self.ids(appears), "disappears": self.ids(disappears)});
            return self.console.json(&json!({"found": traced.occurrences.iter().map(found).collect::<Value>()}));
        }
        let names = |versions: &[usize]| few(versions.iter().map(|&it| self.shown.name(it).to_owned()).collect(), 4);
        let rows = traced.occurrences.iter().map(|it| {
            vec![
                it.view.title().to_owned(),
                it.holders.len().to_string(),
                names(&it.appears),
                names(&it.disappears),
                it.text.clone(),
            ]
        });
        self.console.table(&["Among", "Versions", "Appears in", "Disappears in", "Text"], rows)
    }

    fn apart(&self, name: &str) -> Result<(), Refusal> {
        let job = Distinguish::new(self.study, &self.shown.tree, &Scope::Version(self.study.version_called(name)?));
        let signature = self.whereabouts.signature(job.ok_or_else(|| Refusal::of(name, NO_EVIDENCE))?, self.console)?;
        if self.json {
            let traits: BTreeMap<_, _> = signature.traits.into_iter().collect();
            let versions = self.ids(&signature.versions);
            return self
                .console
                .json(&json!({"versions": versions, "apart": traits, "has_rule": signature.rule.is_ok()}));
        }
        let size = counted(signature.versions.len(), "version", "versions");
        let verdict = if signature.traits.is_empty() {
            "No attribute sets it apart."
        } else {
            "The attributes below set it apart."
        };
        self.console.line(format_args!("The branch from {name} has {size}. {verdict}"))?;
        signature.rule.iter().try_for_each(|rule| self.console.line(rule.sentence()))?;
        signature.traits.into_iter().try_for_each(|(view, all)| self.section(view.title(), all))
    }
}

/// The changed function with a name or an address, or the changed part with a name.
fn subject(explanation: &Explanation, what: &str) -> Option<Subject> {
    let address = u64::from_str_radix(what.trim_start_matches("0x"), 16).ok();
    let function = explanation.functions.iter().find(|it| it.name == what || Some(it.place().address) == address);
    let part = || explanation.parts.iter().find(|(name, _)| name == what).map(|(name, _)| Subject::Part(name.clone()));
    function.map(|function| Subject::Function(function.addresses())).or_else(part)
}
