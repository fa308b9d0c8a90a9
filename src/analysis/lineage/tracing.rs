//! Where in a history a string, an API or a function appears and disappears.

use std::{collections::BTreeMap, convert::Infallible};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{LineageStudy, Tree, members::Members};
use crate::{
    analysis::Area,
    job::{Context, Job},
    lineage::changes::READABLE,
    sample::{Mark, View, spell},
};

/// No more matches are followed through the history.
const MOST_MATCHES: usize = 200;
/// No more are gathered to choose those from.
const MOST_GATHERED: usize = 20_000;

/// One string, API or function, and the versions that have it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occurrence {
    /// What kind of thing it is.
    pub view: View,
    /// As some version spells it.
    pub text: String,
    /// The versions that have it, in rising order, as are the next two.
    pub holders: Vec<usize>,
    /// Those that have it, and whose parents lack it.
    pub appears: Vec<usize>,
    /// Those that lack it, and whose parent has it.
    pub disappears: Vec<usize>,
}

/// What a search found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traced {
    /// Exact matches first, and then the shortest.
    pub occurrences: Vec<Occurrence>,
    /// Whether there are others.
    pub is_cut: bool,
}

/// Searches every version for some text, whatever its letter case.
#[derive(Serialize, Deserialize)]
pub struct Trace {
    members: Members,
    parents: Vec<Vec<usize>>,
    hidden: Vec<Vec<View>>,
    wanted: String,
}

impl Trace {
    /// Nothing, if the samples are gone or the text is blank.
    pub fn new(study: &LineageStudy, tree: &Tree, text: &str) -> Option<Self> {
        let hidden = study.result.as_ref()?.versions.iter().map(|version| version.hidden.clone()).collect();
        let wanted = Some(text.trim().to_lowercase()).filter(|wanted| !wanted.is_empty())?;
        Some(Self { members: Members::of(study)?, parents: tree.parents.clone(), hidden, wanted })
    }
}

impl Job for Trace {
    const NAME: &'static str = "trace";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Traced;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Traced)) -> Result<Traced, Infallible> {
        let Self { members, parents, hidden, wanted } = self;
        let views = READABLE.into_iter().chain([View::Functions]).collect_vec();
        let mut found = BTreeMap::<(View, String), (String, Vec<usize>)>::new();
        let mut known = vec![Vec::new(); members.len()];
        for version in 0..members.len() {
            context.crew.report("Searching", version as f64 / members.len() as f64);
            let configurations = [(None, members.configurations(version))];
            for (binary, features) in members.read(version, &views, &context.cache).into_iter().chain(configurations) {
                let (spelt, imported) = (features.spelt(), features.imported());
                // What a cut file lacks may lie past the cut, and has not disappeared.
                let is_whole = binary.is_none_or(|binary| !binary.marks.contains(&Mark::CutShort));
                known[version].extend(features.views.keys().filter(|view| is_whole && !hidden[version].contains(view)));
                let attributes = features.views.iter().flat_map(|(&view, all)| all.iter().map(move |it| (view, it)));
                let texts = attributes.filter(|(_, it)| it.contains(&wanted)).filter_map(|(view, it)| match view {
                    View::Functions => (*it == wanted).then_some((view, &**it)),
                    View::Behaviour | View::Given => Some((view, it)),
                    _ => Some((view, spell(it, &spelt))),
                });
                let names = features.functions.iter().filter_map(|it| Some((View::Functions, it.name.as_deref()?)));
                for (view, text) in texts.chain(names) {
                    let key = (view, text.to_lowercase());
                    let is_repeat = view == View::Strings && imported.contains(&*key.1);
                    if key.1.contains(&wanted)
                        && !is_repeat
                        && (found.len() < MOST_GATHERED || found.contains_key(&key))
                    {
                        found.entry(key).or_insert_with(|| (text.to_owned(), Vec::new())).1.push(version);
                    }
                }
            }
        }
        let is_cut = found.len() > MOST_MATCHES;
        let follow = |((view, _), (text, mut holders)): ((View, String), (String, Vec<usize>))| {
            holders.dedup();
            let has = |version: usize| holders.binary_search(&version).is_ok();
            let is_told = |version: usize| has(version) || known[version].contains(&view);
            // A version that hides the view is taken to be as its parent was.
            let inherits = |version: usize| {
                let line = |&parent: &usize| std::iter::successors(Some(parent), |&it| parents[it].first().copied());
                parents[version].iter().any(|parent| line(parent).find(|&it| is_told(it)).is_some_and(has))
            };
            let (appears, disappears) =
                (0..members.len()).filter(|&it| is_told(it) && has(it) != inherits(it)).partition(|&it| has(it));
            Occurrence { view, text, appears, disappears, holders }
        };
        let ranked = found.into_iter().sorted_by_key(|((_, lower), _)| lower.len());
        Ok(Traced { occurrences: ranked.take(MOST_MATCHES).map(follow).collect(), is_cut })
    }
}
