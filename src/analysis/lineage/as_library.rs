//! A lineage's samples as known ones, for the identification of others.

use super::{LineageStudy, Scope};
use crate::{import::ReadError, sample::Sample};

impl LineageStudy {
    /// Each sample that is in a family, with that family's name and its version's date.
    ///
    /// The user's name for a family comes first, and then the one that its samples' own labels agree on. Any other
    /// family is named after the `case` too, as every case has a "Family 1".
    pub fn known_samples(&self, case: &str) -> Result<Vec<Sample>, ReadError> {
        let unusable = |cause: &str| ReadError::Unusable(format!("this lineage cannot be a library, as {cause}"));
        let result = self.result.as_ref().ok_or_else(|| unusable("it has no families yet; open it and press Run"))?;
        if self.samples.is_empty() {
            return Err(unusable("it was shared without its evidence"));
        }
        let (labels, mut known) = (result.labels(), Vec::new());
        let label =
            |sample: &Sample| labels.get(sample.key.as_str()).map(|&it| it.to_owned()).or(sample.family.clone());
        for versions in result.families() {
            let mut members = Vec::new();
            for version in versions.iter().map(|&version| &result.versions[version]) {
                let samples = version.files.iter().filter_map(|&file| self.sample_of(file));
                members.extend(samples.map(|sample| (sample, version.date.map(|date| date.period()))));
            }
            let name = Some(self.annotation(&Scope::Family(versions[0])).name).filter(|name| !name.is_empty());
            let mut stated = members.iter().filter_map(|(sample, _)| label(sample));
            let agreed = stated.next().filter(|first| stated.all(|other| other == *first));
            for (sample, date) in members {
                let family = name.clone().or_else(|| label(sample)).or_else(|| agreed.clone());
                let family = family.unwrap_or_else(|| format!("{} of {case}", self.family_name(versions[0])));
                // A library takes another family for a sample that it has only from another path.
                let path = format!("{case}/{family}/{}", sample.name);
                known.push(Sample {
                    family: Some(family),
                    path,
                    first_seen: sample.first_seen.or(date),
                    ..sample.clone()
                });
            }
        }
        if known.is_empty() { Err(unusable("none of its samples is in a family")) } else { Ok(known) }
    }
}
