//! A lineage as it is in view. The history, the graph, the details and every export render this.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Annotation, Compare, Date, Lineage, LineageStudy, Look, Refused, Scope, Status, Tree, Turn};
use crate::{
    beliefs::Claim,
    discovery::Edge,
    lineage::Estimate,
    sample::{Basis, Mark, platform::Platform},
    text::shorten_apart,
};

/// The most characters of a name in a row.
const LONGEST_NAME: usize = 24;

/// What the lineage's view shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    /// The result that it is made from. Both number the versions in the same way.
    pub result: Arc<Lineage>,
    /// The view's state, without what this result has nothing to show for.
    pub look: Look,
    /// The probability from which an edge counts as found.
    pub threshold: f64,
    /// The platform whose changes are told, or nothing for each.
    pub platform: Option<Platform>,
    /// The history.
    pub tree: Arc<Tree>,
    /// The edges that are drawn, by child, and the likeliest first.
    pub links: Vec<Link>,
    /// The versions.
    pub versions: Vec<Version>,
    /// The families, the largest first.
    pub families: Vec<Family>,
    /// The files that could not be read.
    pub refused: Vec<Refused>,
}

/// An edge that is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The parent.
    pub from: usize,
    /// The child.
    pub to: usize,
    /// Its probability in this view.
    pub probability: f64,
    /// The standard error of that.
    pub error: f64,
    /// Why it is drawn.
    pub standing: Standing,
}

/// Why an edge is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It reaches the threshold.
    Found,
    /// The user has required it, so its probability is no finding.
    Confirmed,
    /// It is under the threshold, and the likeliest into a version that probably has a parent.
    Doubtful,
    /// It reaches the threshold, and closes a cycle with likelier edges. The graph has it, and the history does not.
    Contrary,
}

impl Standing {
    /// The words that mark it, unless it needs none.
    pub fn mark(self) -> Option<&'static str> {
        match self {
            Self::Found => None,
            Self::Confirmed => Some("confirmed"),
            Self::Doubtful => Some("under the threshold"),
            Self::Contrary => Some("against likelier edges"),
        }
    }
}

/// A version, with all that is known and written of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    /// What it is called. No other version is called so.
    pub name: String,
    /// The same, short enough for a row.
    pub short_name: String,
    /// What the user has written of it.
    pub annotation: Annotation,
    /// Its place in [`Shown::families`], or nothing if it is unplaced.
    pub family: Option<usize>,
    /// The version that it gives itself.
    pub label: Option<String>,
    /// Its date.
    pub date: Option<Date>,
    /// The platforms of its builds.
    pub platforms: Vec<Platform>,
    /// Its files, for every platform.
    pub files: Vec<File>,
    /// What else there is to know of it, in a few words each.
    pub remarks: Vec<String>,
    /// Whether one of its files was among the last to be added.
    pub is_new: bool,
    /// Its behaviours on any platform.
    pub behaviours: Vec<Behaviour>,
    /// Those that it gained and lost on the platform in view.
    pub turn: Turn,
    /// Its likely tasks, with their probabilities.
    pub tasks: Vec<(String, f64)>,
}

/// A family.
#[derive(Clone, Debug, PartialEq)]
pub struct Family {
    /// What it is called.
    pub name: String,
    /// What the user has written of it.
    pub annotation: Annotation,
    /// Its versions, in order of date.
    pub versions: Vec<usize>,
}

/// A file that was read.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// Its place in [`Lineage::files`].
    pub index: usize,
    /// Its id, in full.
    pub name: String,
    /// Its format in words.
    pub format: String,
    /// The platform of the build that it is, or tells of.
    pub platform: Option<Platform>,
    /// What became of it.
    pub status: Status,
    /// The same in words, with what a variant differs in.
    pub standing: String,
    /// Whether it is cut short, a dump or unpacked.
    pub marks: Vec<Mark>,
    /// The hashes of the program itself, the shortest first. A report states them or not.
    pub hashes: Vec<Hash>,
    /// The SHA-256 of the file that was read, which for a report is not the program's.
    pub input_sha256: String,
}

/// A hash function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// MD5.
    Md5,
    /// SHA-1.
    Sha1,
    /// SHA-256.
    Sha256,
}

impl Algorithm {
    /// Its name in its standard, which STIX uses too.
    pub fn name(self) -> &'static str {
        match self {
            Self::Md5 => "MD5",
            Self::Sha1 => "SHA-1",
            Self::Sha256 => "SHA-256",
        }
    }
}

/// A hash, with its algorithm.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hash {
    /// What made it.
    pub algorithm: Algorithm,
    /// In lower-case hex.
    pub digits: String,
}

impl Hash {
    /// Those of some texts that have the length of a known hash.
    pub fn labelled<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<Self> {
        let label = |digits: &String| {
            let algorithm = match digits.len() {
                32 => Algorithm::Md5,
                40 => Algorithm::Sha1,
                64 => Algorithm::Sha256,
                _ => return None,
            };
            Some(Self { algorithm, digits: digits.clone() })
        };
        texts.into_iter().filter_map(label).sorted_by_key(|hash| hash.digits.len()).collect()
    }
}

/// A built-in rule that matched.
#[derive(Clone, Debug, PartialEq)]
pub struct Behaviour {
    /// Its name.
    pub rule: String,
    /// How it is known.
    pub basis: Basis,
    /// The ids of its ATT&CK techniques.
    pub techniques: Vec<String>,
}

impl LineageStudy {
    /// The result as it is shown at the study's threshold.
    pub fn shown(&self, look: Look) -> Option<Shown> {
        let (result, look) = (self.result.as_ref()?.shared(), look.fitted_to(self));
        let (tree, platform) = (Tree::new(look.estimate(&result), self.threshold), look.platform);
        let names = self.version_names();
        let short_names = shorten_apart(names.iter().map(String::as_str), LONGEST_NAME);
        let newcomers: FxHashSet<&String> = self.newcomers.iter().collect();
        let version = |(index, (name, short_name)): (usize, (String, String))| {
            let stored = &result.versions[index];
            Version {
                name,
                short_name,
                annotation: self.annotation(&Scope::Version(index)),
                family: stored.family,
                label: stored.label.clone(),
                date: stored.date,
                platforms: stored.platforms.clone(),
                files: files(self, &result, index),
                remarks: result.remarks(index),
                is_new: stored.files.iter().any(|&file| newcomers.contains(&result.files[file].key)),
                behaviours: behaviours(&result, index),
                turn: result.behaviours.turn_on(&tree, index, platform, &stored.platforms).unwrap_or_default(),
                tasks: self.found_tasks(index).unwrap_or_default().to_vec(),
            }
        };
        let family = |versions: Vec<usize>| Family {
            name: self.family_name(versions[0]),
            annotation: self.annotation(&Scope::Family(versions[0])),
            versions,
        };
        Some(Shown {
            links: links(&result, look, &tree, self.threshold),
            versions: names.into_iter().zip(short_names).enumerate().map(version).collect(),
            families: result.families().into_iter().map(family).collect(),
            refused: self.refused.to_vec(),
            threshold: self.threshold,
            tree: Arc::new(tree),
            result,
            look,
            platform,
        })
    }
}

fn links(result: &Lineage, look: Look, tree: &Tree, threshold: f64) -> Vec<Link> {
    let versions = result.versions_by_name();
    let statements = result.setup.priors.statements.iter().filter(|_| !look.without_prior);
    let confirmed: FxHashSet<(usize, usize)> = statements
        .filter(|said| said.claim == Claim::Require)
        .filter_map(|said| Some((*versions.get(said.from.as_str())?, *versions.get(said.to.as_str())?)))
        .collect();
    let link = |&Edge { from, to, probability, error }: &Edge| {
        let standing = match (tree.parents[to].contains(&from), probability >= threshold) {
            (true, _) if confirmed.contains(&(from, to)) => Standing::Confirmed,
            (true, true) => Standing::Found,
            (true, false) => Standing::Doubtful,
            (false, true) => Standing::Contrary,
            (false, false) => return None,
        };
        Some(Link { from, to, probability, error, standing })
    };
    let mut links = look.estimate(result).edges.iter().filter_map(link).collect_vec();
    links.sort_by(|one, other| one.to.cmp(&other.to).then(other.probability.total_cmp(&one.probability)));
    links
}

/// A version lists its files build by build, and its platforms in the same order.
fn files(study: &LineageStudy, result: &Lineage, version: usize) -> Vec<File> {
    let version = &result.versions[version];
    let (mut files, mut build) = (Vec::new(), 0);
    for &index in &version.files {
        let (stored, sample) = (&result.files[index], study.sample_of(index));
        build += usize::from(stored.status == Status::OtherPlatform);
        let marks = match sample {
            Some(sample) => sample.marks.clone(),
            None if files.is_empty() => version.marks.clone(),
            None => Vec::new(),
        };
        let hashes = match sample.filter(|sample| !sample.hashes.is_empty()) {
            Some(sample) => Hash::labelled(&sample.hashes),
            // A record that states no hash goes by that of its own file.
            None if version.readers.is_none() && stored.hash == stored.sha256 => Vec::new(),
            None if stored.status == Status::Paired && stored.hash == stored.sha256 => Vec::new(),
            None => Hash::labelled([&stored.hash]),
        };
        files.push(File {
            index,
            name: stored.id.clone(),
            format: stored.format.clone(),
            platform: version.platforms.get(build).copied(),
            status: stored.status,
            standing: stored.standing(),
            marks,
            hashes,
            input_sha256: stored.sha256.clone(),
        });
    }
    files
}

fn behaviours(result: &Lineage, version: usize) -> Vec<Behaviour> {
    let behaviour = |number: u32| {
        let (rule, basis) = result.behaviours.names[number as usize].clone();
        let techniques = result.behaviours.techniques.get(&rule).into_iter().flatten().cloned().collect();
        Behaviour { rule, basis, techniques }
    };
    let all = result.behaviours.of(version).into_iter().map(behaviour);
    all.sorted_by(|one, other| (&one.rule, one.basis).cmp(&(&other.rule, other.basis))).collect()
}

impl Shown {
    /// For the document of a copy for sharing: adds the marks and the other hashes of its files, which only the
    /// `original` study knows.
    pub fn with_files_of(mut self, original: &LineageStudy) -> Self {
        for file in self.versions.iter_mut().flat_map(|version| &mut version.files) {
            let Some(sample) = original.sample_of(file.index) else { continue };
            file.marks.clone_from(&sample.marks);
            // The original may be a copy itself, whose samples state no hashes.
            if !sample.hashes.is_empty() {
                file.hashes = Hash::labelled(&sample.hashes);
            }
        }
        self
    }

    /// "Lineage", and whether it is without the prior.
    pub fn title(&self) -> &'static str {
        if self.look.without_prior { "Lineage without the prior" } else { "Lineage" }
    }

    /// Which view this is, in a sentence or two.
    pub fn view(&self) -> String {
        let prior = if self.look.without_prior { " without the prior (no dates or beliefs)" } else { "" };
        let mut view = format!("This is the lineage{prior} at a threshold of {:.2}.", self.threshold);
        if let Some(platform) = &self.platform {
            view += &format!(" Its changes are those on {platform}.");
        }
        view
    }

    /// The probabilities in view.
    pub fn estimate(&self) -> &Estimate {
        self.look.estimate(&self.result)
    }

    /// What a version is called.
    pub fn name(&self, version: usize) -> &str {
        &self.versions[version].name
    }

    /// What a version's family is called.
    pub fn family_name(&self, version: usize) -> &str {
        let family = self.versions[version].family.and_then(|family| self.families.get(family));
        family.map_or("Unplaced", |family| &family.name)
    }

    /// The links from a version's parents in the history, the likeliest first.
    pub fn parents(&self, child: usize) -> impl Iterator<Item = &Link> {
        let links = &self.links[self.links.partition_point(|link| link.to < child)..];
        links.iter().take_while(move |link| link.to == child).filter(|link| link.standing != Standing::Contrary)
    }

    /// The links that reach the threshold. A tool that reads an export takes each of its edges for a finding.
    pub fn findings(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.standing != Standing::Doubtful)
    }

    /// Whether any link has this standing, so that a legend must explain it.
    pub fn has(&self, standing: Standing) -> bool {
        self.links.iter().any(|link| link.standing == standing)
    }

    /// The platforms on which a step's changes are told: the one in view if both versions have it, or else all that
    /// both have. There is one `None` if they share no platform.
    pub fn platforms_told(&self, parent: usize, child: usize) -> Vec<Option<Platform>> {
        let shared = self.result.shared_platforms(parent, child).map(Some).collect_vec();
        match self.platform {
            _ if shared.is_empty() => vec![None],
            chosen if shared.contains(&chosen) => vec![chosen],
            _ => shared,
        }
    }

    /// A comparison of two versions for each of [`Self::platforms_told`]. There is none if `study`, which is the
    /// original of a copy for sharing, lacks their samples.
    pub fn comparisons(&self, study: &LineageStudy, parent: usize, child: usize) -> Vec<Compare> {
        let platforms = self.platforms_told(parent, child).into_iter();
        platforms.filter_map(|platform| Compare::on_platform(study, &self.tree, parent, child, platform)).collect()
    }
}
