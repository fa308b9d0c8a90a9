//! Names for versions and families, offered from what their files say.

use std::{cmp::Reverse, collections::BTreeMap, convert::Infallible};

use itertools::Itertools;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::{LineageStudy, members::Members};
use crate::{
    analysis::Area,
    job::{Context, Job},
    sample::{Build, View, spell, vocabulary::value_of},
};

/// How many are offered for each.
const MOST_OFFERED: usize = 4;

/// The offers for one version, the best first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offers {
    /// For the version itself.
    pub version: Vec<String>,
    /// For its family.
    pub family: Vec<String>,
}

/// Gives the [`Offers`] for every version.
#[derive(Serialize, Deserialize)]
pub struct OfferLabels {
    members: Members,
    families: Vec<Option<usize>>,
    /// The family that a dates file gives each version.
    given: Vec<Option<String>>,
}

impl OfferLabels {
    /// Nothing, if the samples are gone.
    pub fn new(study: &LineageStudy) -> Option<Self> {
        let result = study.result.as_ref()?;
        let labels = result.labels();
        let given = (0..result.versions.len()).map(|it| labels.get(result.key_of(it)).map(|name| (*name).to_owned()));
        let families = result.versions.iter().map(|version| version.family).collect();
        Some(Self { members: Members::of(study)?, families, given: given.collect() })
    }
}

fn product_names(build: &Build) -> impl Iterator<Item = String> {
    let stated =
        ["ProductName", "InternalName", "OriginalFilename", "Implementation-Title"].map(|key| build.resource.get(key));
    let symbols = build.pdb_path.as_ref().and_then(|path| path.rsplit(['/', '\\']).next()?.strip_suffix(".pdb"));
    build.module.iter().chain(stated.into_iter().flatten()).map(String::as_str).chain(symbols).map(str::to_owned)
}

impl Job for OfferLabels {
    const NAME: &'static str = "offer-labels";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Vec<Offers>;
    type Error = Infallible;

    /// A program's version is in the string, or the argument, whose number differs in the most versions of its family.
    async fn run(self, context: &Context, _partial: &dyn Fn(&Vec<Offers>)) -> Result<Vec<Offers>, Infallible> {
        let dotted = Regex::new(r"\d+(\.\d+)+([a-z]\b|-?(alpha|beta|rc)\.?\d*)?").expect("the pattern is fixed");
        let mut offers =
            self.given.into_iter().map(|it| Offers { family: Vec::from_iter(it), version: Vec::new() }).collect_vec();
        // For each family and each text before a number, the numbers and their versions.
        let mut slots = BTreeMap::<(Option<usize>, String), Vec<(String, usize)>>::new();
        for (version, offer) in offers.iter_mut().enumerate() {
            context.crew.report("Looking for names", version as f64 / self.families.len() as f64);
            for (binary, features) in
                self.members.read(version, &[View::Strings, View::Exports, View::Arguments], &context.cache)
            {
                if let Some(build) = binary.and_then(|binary| binary.build.as_ref()) {
                    offer.version.extend(build.version.clone());
                    offer.family.extend(product_names(build));
                }
                let (libraries, spelt) = (features.libraries(), features.spelt());
                let of = |view: View| features.views.get(&view).into_iter().flatten();
                let strings = of(View::Strings).filter(|it| it.contains('.') && !libraries.contains_key(it.as_str()));
                let strings = strings
                    .map(|it| spell(it, &spelt))
                    .filter_map(|text| dotted.find(text).map(|number| (&text[..number.start()], number.as_str())));
                let arguments = of(View::Arguments).filter_map(|it| value_of(it).rsplit_once(','));
                for (before, number) in strings.chain(arguments.filter(|(text, _)| text.trim_matches('_') == "version"))
                {
                    let slot = (self.families[version], before.to_owned());
                    slots.entry(slot).or_default().push((number.to_owned(), version));
                }
            }
        }
        let slots = slots.into_values().map(|slot| {
            // A number that most versions have is a protocol's or an address.
            let (slot, versions) = (slot.iter().unique().collect_vec(), slot.iter().map(|it| it.1).unique().count());
            let counts = slot.iter().counts_by(|(number, _)| number);
            slot.iter().filter(|(number, _)| 2 * counts[number] <= versions).map(|it| (*it).clone()).collect_vec()
        });
        let variety = |slot: &Vec<(String, usize)>| slot.iter().map(|(number, _)| number).unique().count();

        let is_single = |slot: &Vec<(String, usize)>| slot.iter().map(|(_, version)| version).all_unique();
        let telling = slots.filter(|slot| is_single(slot) && 2 * variety(slot) > slot.len() && slot.len() > 1);
        for (number, version) in telling.sorted_by_cached_key(|slot| Reverse(variety(slot))).flatten() {
            offers[version].version.push(number);
        }
        let tidy = |all: Vec<String>| all.into_iter().filter(|it| !it.is_empty()).unique().take(MOST_OFFERED).collect();
        Ok(offers.into_iter().map(|it| Offers { version: tidy(it.version), family: tidy(it.family) }).collect())
    }
}
