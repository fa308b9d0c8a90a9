//! What sets a branch or a family apart in its case, and a rule for it.

use std::convert::Infallible;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{LineageStudy, Original, Scope, Tree, members::Members};
use crate::{
    analysis::Area,
    job::{Context, Job},
    lineage::signature::{
        Candidates, Clause, LISTED, Medium, SAFE_COUNT, Traits,
        code::{BytePattern, Forms, Pick},
    },
    sample::{Mark, Sample, SampleFormat, View, platform::Format},
    text::counted,
};

/// What tells some versions from the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The versions, in rising order.
    pub versions: Vec<usize>,
    /// Whether they are a whole family.
    pub is_family: bool,
    /// What all of them have as their own, and nothing else in the case has.
    pub traits: Vec<(View, Vec<String>)>,
    /// A rule that matches them, and nothing else in the case.
    pub rule: Result<Rule, NoRule>,
    /// The versions that the rule may miss, as a file of theirs is packed or scrambled, or they have only reports.
    pub unmatched: Vec<usize>,
}

/// What a file must have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// What sets its versions apart.
    pub own: Distinction,
    /// Strings of their family. What is new in a branch may be a library that other programs have too.
    pub family: Option<Clause>,
}

/// What nothing else in a case has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Distinction {
    /// Strings.
    Strings(Clause),
    /// Pieces of functions.
    Code(Clause<BytePattern>),
}

impl Rule {
    /// What it asks for, in a sentence.
    pub fn sentence(&self) -> String {
        let (least, all) = match &self.own {
            Distinction::Strings(it) => (it.least, counted(it.patterns.len(), "string", "strings")),
            Distinction::Code(it) => (it.least, counted(it.patterns.len(), "piece of code", "pieces of code")),
        };
        let family = |it: &Clause| format!(", and {} of {} strings that its family has", it.least, it.patterns.len());
        let family = self.family.as_ref().map(family).unwrap_or_default();
        format!("Its rule needs {least} of {all} that nothing else in the case has{family}.")
    }
}

/// Why there is no rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NoRule {
    /// Neither strings nor machine code set every file apart.
    NothingApart,
    /// No strings do, and code can be told only from the files.
    NeedsFiles(CodeSearch),
}

/// The files that byte patterns are cut from and tried on. [`crate::workspace::add_byte_patterns`] reads them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodeSearch {
    /// Those that the rule must match, each with the functions to cut from it.
    pub members: Vec<(Original, Vec<Pick>)>,
    /// Those that the patterns alone must keep out.
    pub outsiders: Vec<Original>,
    /// As in [`Rule`].
    pub family: Option<Clause>,
    /// Those of all these that were looked for, and not found.
    pub missing: Vec<Original>,
    /// Whether they may be in an archive that no known password opens.
    pub is_locked: bool,
}

impl CodeSearch {
    /// All its files.
    pub fn files(&self) -> impl Iterator<Item = &Original> {
        self.members.iter().map(|(file, _)| file).chain(&self.outsiders)
    }
}

/// Finds the [`Signature`] of a version with its descendants, or of a family.
#[derive(Serialize, Deserialize)]
pub struct Distinguish {
    members: Members,
    versions: Vec<usize>,
    family: Vec<usize>,
    hidden: Vec<Vec<View>>,
}

/// All that the versions of a signature have.
#[derive(Default)]
struct Stock<'a> {
    traits: Traits,
    strings: Candidates,
    forms: Forms,
    /// The binary of each member of `forms`.
    binaries: Vec<&'a Sample>,
    /// Their copies with other data.
    copies: Vec<&'a Sample>,
    unmatched: Vec<usize>,
}

impl Distinguish {
    /// Nothing, if the samples are gone.
    pub fn new(study: &LineageStudy, tree: &Tree, scope: &Scope<usize>) -> Option<Self> {
        let result = study.result.as_ref()?;
        let version = *scope.name();
        let family = result.family_of(version).into_iter().sorted().collect_vec();
        let versions = if scope.is_family() { family.clone() } else { tree.branch(version) };
        let hidden = result.versions.iter().map(|version| version.hidden.clone()).collect();
        Some(Self { members: Members::of(study)?, versions, family, hidden })
    }

    /// Does the work here and now, as far as that needs no file.
    pub fn signature(&self, context: &Context) -> Signature {
        let Self { members, versions, family, .. } = self;
        let report = |done| context.crew.report("Looking for what sets it apart", done as f64 / members.len() as f64);
        let mut stock = Stock::default();
        for (done, &version) in versions.iter().enumerate() {
            report(done);
            self.add(version, &mut stock, context);
        }

        let is_family = versions == family;
        let mut of_family = stock.strings.clone();
        let (mut own, mut common) = (stock.strings.narrow(!is_family), of_family.narrow(false));
        for (done, version) in self.others().enumerate() {
            report(versions.len() + done);
            let builds = members.read(version, &LISTED, &context.cache);
            let builds = builds.into_iter().map(|(binary, features)| (binary.map_or(Medium::Plain, medium), features));
            for (medium, features) in builds.chain([(Medium::Plain, members.configurations(version))]) {
                stock.traits.exclude(&features);
                stock.forms.exclude(&features);
                own.exclude(&features, medium);
                if family.binary_search(&version).is_err() {
                    common.exclude(&features, medium);
                }
            }
        }

        let anchor = |taken| of_family.clause(taken).filter(|anchor| !is_family && anchor.least >= SAFE_COUNT);
        let own = stock.strings.clause(&[]);
        let rule = match own.as_ref().map(|own| (own, anchor(&own.patterns))) {
            Some((own, family)) if is_family || family.is_some() || own.least >= SAFE_COUNT => {
                Ok(Rule { own: Distinction::Strings(own.clone()), family })
            }
            _ => Err(self.code_search(&stock, anchor(&[])).map_or(NoRule::NothingApart, NoRule::NeedsFiles)),
        };
        Signature {
            versions: versions.clone(),
            is_family,
            traits: stock.traits.list(),
            rule,
            unmatched: stock.unmatched,
        }
    }

    fn others(&self) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(|version| self.versions.binary_search(version).is_err())
    }

    fn add<'a>(&'a self, version: usize, stock: &mut Stock<'a>, context: &Context) {
        let mut builds = self.members.read(version, &LISTED, &context.cache);
        let mut is_matched = builds.iter().any(|(binary, _)| binary.is_some());
        for (binary, features) in &mut builds {
            features.views.retain(|view, _| !self.hidden[version].contains(view));
            let Some(binary) = *binary else { continue };
            let is_legible = features.views.contains_key(&View::Strings);
            is_matched &= is_legible && !binary.marks.contains(&Mark::Unpacked);
            if is_legible {
                stock.strings.add(version, features, medium(binary));
            }
            if is_legible || binary.flags.is_empty() {
                stock.forms.add(features);
                stock.binaries.push(binary);
                stock.copies.extend(self.members.copies(version, binary));
            }
        }
        stock.unmatched.extend((!is_matched).then_some(version));
        stock.traits.intersect(&builds.into_iter().map(|(_, features)| features).collect_vec());
    }

    /// Nothing, unless every member is machine code and some have functions of their own.
    fn code_search(&self, stock: &Stock, family: Option<Clause>) -> Option<CodeSearch> {
        let is_native = |it: &&Sample| it.build.as_ref().is_some_and(|build| build.platform.processor().is_some());
        let picks = stock.forms.picks();
        if !stock.binaries.iter().all(is_native) || picks.iter().all(Vec::is_empty) {
            return None;
        }
        let copies = stock.copies.iter().map(|copy| (copy, Vec::new()));
        let members = stock.binaries.iter().zip(picks).chain(copies).map(|(file, picks)| (Original::of(file), picks));
        // The family's strings keep other families out.
        let others = self.others().filter(|version| family.is_none() || self.family.binary_search(version).is_ok());
        let outsiders = others.flat_map(|version| self.members.binaries(version)).map(Original::of).collect();
        Some(CodeSearch { members: members.collect(), outsiders, family, missing: Vec::new(), is_locked: false })
    }
}

fn medium(binary: &Sample) -> Medium {
    match binary.format {
        SampleFormat::Program(Format::Jar | Format::Apk | Format::PythonModules) => Medium::Package,
        SampleFormat::Program(Format::Script(_)) => Medium::Script,
        _ if binary.build.as_ref().is_some_and(|build| build.has_joined_strings) => Medium::Joined,
        _ => Medium::Plain,
    }
}

impl Job for Distinguish {
    const NAME: &'static str = "distinguish";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Signature;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Signature)) -> Result<Signature, Infallible> {
        Ok(self.signature(context))
    }
}
