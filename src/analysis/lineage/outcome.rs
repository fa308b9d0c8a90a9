//! A lineage, with all that is needed to show it.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Behaviours, Date, Setup};
use crate::{
    lineage::{Borrowing, Estimate, LineageModel, Shared, is_code},
    sample::{Flag, Mark, Nesting, Readers, View, platform::Platform, readers},
    text::counted,
};

/// What became of a file that was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It gives a version its name.
    Read,
    /// It is a copy of its version's first file. In format version 1, it may be a variant.
    Duplicate,
    /// It matches its version's first file in every chosen view, and differs in something else.
    Variant,
    /// It is its version's build for another platform.
    OtherPlatform,
    /// It is packed or an installer, or its managed code cannot be read, so its machine code is left out.
    Flagged,
    /// It is a report or a trace of another file.
    Paired,
    /// It is a report or a trace whose binary is not here, and it stands as a sample of its own.
    Unpaired,
}

impl Status {
    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Duplicate => "duplicate",
            Self::Variant => "variant",
            Self::OtherPlatform => "other platform",
            Self::Flagged => "flagged",
            Self::Paired => "paired",
            Self::Unpaired => "unpaired",
        }
    }
}

/// One sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// The sample's key. In a shared copy, it is the id.
    pub key: String,
    /// The sample's id.
    pub id: String,
    /// The SHA-256 of its file.
    pub sha256: String,
    /// The hash that stands for it where names are withheld: the program's own, if that is known.
    pub hash: String,
    /// Its format in words.
    pub format: String,
    /// The wrappers that it lies in, and what it carries.
    pub nesting: Nesting,
    /// What became of it.
    pub status: Status,
    /// What a variant differs in.
    pub difference: Option<String>,
    /// The version that it belongs to.
    pub version: usize,
}

impl File {
    /// Its status in words, with what a variant differs in.
    pub fn standing(&self) -> String {
        match &self.difference {
            Some(difference) => format!("{} (differs in {difference})", self.status.title()),
            None => self.status.title().to_owned(),
        }
    }
}

/// One version of a program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// The id of its first file.
    pub name: String,
    /// Its files, as indices into [`Lineage::files`].
    pub files: Vec<usize>,
    /// Why its machine code is left out.
    pub flags: Vec<Flag>,
    /// How its best binary differs from the file that its linker wrote.
    pub marks: Vec<Mark>,
    /// The readers of that binary.
    pub readers: Option<Readers>,
    /// The platforms of its builds.
    pub platforms: Vec<Platform>,
    /// The version that it gives itself.
    pub label: Option<String>,
    /// The views that are left out because it is out of line with its relatives in them.
    pub hidden: Vec<View>,
    /// Its date, unless it has none or dates are ignored.
    pub date: Option<Date>,
    /// Its family, counted from 0 by size, or nothing if it is unplaced: no chosen view tells anything of it.
    pub family: Option<usize>,
}

impl Version {
    /// Whether it is machine code.
    pub fn is_native(&self) -> bool {
        self.platforms.iter().any(|platform| platform.processor().is_some())
    }

    /// Its flags in words.
    pub fn flag_titles(&self) -> impl Iterator<Item = &'static str> {
        self.flags.iter().map(|flag| flag.title())
    }
}

/// A lineage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    /// The setup that gave it.
    pub setup: Setup,
    /// The samples, in the study's order.
    pub files: Vec<File>,
    /// The versions. Everything else refers to them by index.
    pub versions: Vec<Version>,
    /// The versions by family, and within that by date.
    pub order: Vec<usize>,
    /// The edges.
    pub estimate: Estimate,
    /// The same without dates and beliefs, if there were any and it was asked for.
    pub without_prior: Option<Estimate>,
    /// Code that came from a version other than a parent.
    pub borrowings: Vec<Borrowing>,
    /// What the ends of each likely edge share, by parent and then child.
    pub shared: Vec<((usize, usize), Shared)>,
    /// What the built-in rules found in each version.
    pub behaviours: Behaviours,
}

impl Lineage {
    /// The versions of each family in order of date, the largest family first.
    pub fn families(&self) -> Vec<Vec<usize>> {
        let placed = self.order.iter().filter_map(|&version| Some((self.versions[version].family?, version)));
        placed.into_group_map().into_iter().sorted().map(|(_, versions)| versions).collect()
    }

    /// The versions of a version's family in order of date. One that is unplaced stands alone.
    pub fn family_of(&self, version: usize) -> Vec<usize> {
        let family = self.versions[version].family;
        let is_kin = |&other: &usize| other == version || (family.is_some() && self.versions[other].family == family);
        self.order.iter().copied().filter(is_kin).collect()
    }

    /// Why a version is in no family, if it is in none.
    pub fn why_unplaced(&self, version: usize) -> Option<String> {
        let version = Some(&self.versions[version]).filter(|version| version.family.is_none())?;
        let gap = self.files[version.files[0]].nesting.cargo().and_then(|cargo| cargo.gap());
        let gap = gap.map(|gap| format!(". {}", gap.trim_end_matches('.'))).unwrap_or_default();
        Some(match version.flag_titles().next() {
            Some(flag) => {
                format!("flagged as {flag}, so its code is only a stub; a dump or a report can place it{gap}")
            }
            None => "it has none of the chosen views".to_owned(),
        })
    }

    /// A platform that two versions both have a build for.
    pub fn shared_platform(&self, one: usize, other: usize) -> Option<Platform> {
        self.shared_platforms(one, other).next()
    }

    /// Whether its versions are for more than one platform.
    pub fn has_platforms(&self) -> bool {
        !self.versions.iter().flat_map(|version| &version.platforms).all_equal()
    }

    /// Why a version's date is suspect, if it is.
    pub fn suspicion(&self, version: usize) -> Option<&'static str> {
        let date = self.versions[version].date.as_ref()?;
        let contradicted = (self.estimate.wrong_date[version] >= 0.5).then_some("the code contradicts it");
        contradicted.or(date.is_after_first_seen.then_some("the header is later than the first sighting"))
    }

    /// What else there is to know of a version, in a few words each.
    pub fn remarks(&self, version: usize) -> Vec<String> {
        let Version { files, family, marks, hidden, .. } = &self.versions[version];
        let alike = files
            .iter()
            .filter(|&&file| matches!(self.files[file].status, Status::Duplicate | Status::Variant))
            .count();
        let remarks = [
            self.suspicion(version).map(|_| "suspect date".to_owned()),
            family.is_none().then(|| "unplaced".to_owned()),
            hidden.first().map(|&view| {
                format!("{} hidden", if is_code(view) { "code".to_owned() } else { view.title().to_lowercase() })
            }),
            self.files[files[0]].nesting.is_mostly_cargo().then(|| "carrier".to_owned()),
            (alike > 0).then(|| format!("+{alike} alike")),
        ];
        let titles = self.versions[version].flag_titles().chain(marks.iter().map(|mark| mark.title()));
        titles.map(str::to_owned).chain(remarks.into_iter().flatten()).collect()
    }

    /// The version of each sample's id and key.
    pub fn versions_by_name(&self) -> FxHashMap<&str, usize> {
        self.files
            .iter()
            .flat_map(|file| [(file.id.as_str(), file.version), (file.key.as_str(), file.version)])
            .collect()
    }

    /// The key of a version's first file, by which edits name the version.
    pub fn key_of(&self, version: usize) -> &str {
        &self.files[self.versions[version].files[0]].key
    }

    /// The keys of the files that are one version with this one.
    pub fn keys_beside(&self, key: &str) -> impl Iterator<Item = &str> {
        let files = self
            .files
            .iter()
            .find(|file| file.key == key)
            .into_iter()
            .flat_map(|file| &self.versions[file.version].files);
        files.map(|&file| self.files[file].key.as_str())
    }

    pub(super) fn has_versions_of(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|result| result.files.iter().map(|file| (&file.key, file.version)));
        own.eq(theirs)
    }

    /// How much of their own code and text the ends of an edge share, unless it is unlikely.
    pub fn shared(&self, from: usize, to: usize) -> Shared {
        let found = self.shared.binary_search_by_key(&(from, to), |(ends, _)| *ends);
        found.map(|index| self.shared[index].1).unwrap_or_default()
    }

    /// Whether only the order of the dates picks an edge.
    pub fn is_by_dates(&self, from: usize, to: usize) -> bool {
        self.estimate.by_dates.binary_search(&(from, to)).is_ok()
    }

    /// What an edge rests on, in sentences.
    pub fn grounds(&self, from: usize, to: usize) -> Vec<String> {
        let is_ported = [from, to].iter().all(|&version| !self.versions[version].platforms.is_empty())
            && self.shared_platform(from, to).is_none();
        let sentences = [
            self.shared(from, to).words().map(|shares| format!("They share {shares}.")),
            is_ported.then(|| "They are for different platforms, so their code is not compared.".to_owned()),
            self.is_by_dates(from, to).then(|| {
                "The code fits another earlier version as well, so the order of the dates picks this parent.".to_owned()
            }),
            self.against_dates(from, to),
        ];
        sentences.into_iter().flatten().collect()
    }

    /// Why a likely edge has a parent that is dated after its child, if it has.
    fn against_dates(&self, from: usize, to: usize) -> Option<String> {
        let [parent, child] = [from, to].map(|version| self.versions[version].date.map(|date| date.period()));
        self.estimate
            .edge(from, to)
            .filter(|_| child.zip(parent).is_some_and(|(child, parent)| child.is_before(parent)))?;
        let versions = self.versions_by_name();
        let is_about = |name: &String| versions.get(name.as_str()).is_some_and(|it| [from, to].contains(it));
        let is_stated = self.setup.priors.statements.iter().any(|said| is_about(&said.from) || is_about(&said.to));
        let cause = match is_stated {
            true => "your statements about these versions weigh more. See Beliefs",
            false => "the code makes a wrong date likelier than the other direction",
        };
        Some(format!("It runs against the dates, as {cause}."))
    }

    /// Tells of the views that an edge leaves out because its ends were read differently, if there are any.
    pub fn reading_note(&self, from: usize, to: usize) -> Option<String> {
        let views = readers::differing(self.versions[from].readers, self.versions[to].readers);
        let views =
            views.filter(|view| self.setup.views.contains(view)).map(|view| view.title().to_lowercase()).join(", ");
        (!views.is_empty()).then(|| {
            let older = if self.versions[from].readers < self.versions[to].readers { "parent" } else { "child" };
            format!(
                "Not compared: {views}. An earlier release read the {older}; add its file again to bring it up to date."
            )
        })
    }

    /// The family that a dates file gives each sample, by its key.
    pub fn labels(&self) -> FxHashMap<&str, &str> {
        self.setup.dates.labels.rows.iter().map(|row| (row.sample.as_str(), row.family.as_str())).collect()
    }

    /// The result in a sentence.
    pub fn summary(&self) -> String {
        let versions = || 0..self.versions.len();
        let extras = [
            (
                versions().filter(|&version| self.versions[version].family.is_none()).count(),
                "is unplaced",
                "are unplaced",
            ),
            (versions().filter_map(|version| self.suspicion(version)).count(), "date is suspect", "dates are suspect"),
            (
                self.files.iter().filter(|file| file.status == Status::Unpaired).count(),
                "report or trace is unpaired",
                "reports or traces are unpaired",
            ),
        ];
        let extras = extras
            .into_iter()
            .filter(|extra| extra.0 > 0)
            .map(|(count, one, many)| format!(" {}.", counted(count, one, many)));
        let families = Some(self.families().len()).filter(|&count| count > 0);
        let families = families.map(|count| format!(" and {}", counted(count, "family", "families")));
        format!(
            "{} in {}{}, {} dated, by the {} model.{}",
            counted(self.files.len(), "sample", "samples"),
            counted(self.versions.len(), "version", "versions"),
            families.unwrap_or_default(),
            self.versions.iter().filter(|version| version.date.is_some()).count(),
            self.setup.model,
            extras.format(""),
        )
    }

    /// What a reader must know before trusting it.
    pub fn limitations(&self) -> Vec<&'static str> {
        let model = self.setup.model;
        let cautions = [
            (
                !self.estimate.converged,
                "The sampler's chains disagree on some edges. Check an edge's standard error before you rely on it.",
            ),
            (!model.is_probabilistic(), "This model gives one graph and no probabilities, and believes every date."),
            (
                model == LineageModel::Paper,
                "This model believes every date, and tends to give each sample several parents.",
            ),
            (
                self.versions.iter().all(|version| version.date.is_none()),
                "Without dates, the direction of an edge rests on the versions of tools and dependencies, and on growth.",
            ),
        ];
        cautions.into_iter().filter_map(|(applies, caution)| applies.then_some(caution)).collect()
    }

    pub(super) fn is_sound(&self) -> bool {
        let count = self.versions.len();
        let fits = |estimate: &Estimate| {
            let probabilities = estimate.edges.iter().map(|edge| &edge.probability).chain(&estimate.no_parent);
            [estimate.no_parent.len(), estimate.wrong_date.len()] == [count; 2]
                && estimate.edges.iter().all(|edge| edge.from.max(edge.to) < count)
                && probabilities.chain(&estimate.wrong_date).all(|probability| (0.0..=1.001).contains(probability))
        };
        fits(&self.estimate)
            && self.behaviours.is_sound(count)
            && self.without_prior.iter().all(fits)
            && self.order.iter().copied().sorted().eq(0..count)
            && self.files.iter().all(|file| file.version < count)
            && self
                .versions
                .iter()
                .all(|version| version.files.iter().max().is_some_and(|&file| file < self.files.len()))
            && self.borrowings.iter().all(|borrowing| borrowing.from.max(borrowing.to) < count)
    }
}
