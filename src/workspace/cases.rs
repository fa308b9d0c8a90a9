//! Saved lineages beside the open analysis: as cases to search in, and as a library of known samples.

use std::convert::Infallible;

use serde::{Deserialize, Serialize};

use super::{Changed, Destination, Dropped, EditError, Receipt, analysis_in, intake};
use crate::{
    analysis::{
        Area, Study,
        identify::{Placement, Shelf},
        lineage::{
            LineageStudy,
            search::{Inquiry, SavedCase},
        },
    },
    import::{Content, Item},
    job::{Context, Job},
    sample::Sample,
};

/// The job of adding the files of a drop to an inquiry.
#[derive(Serialize, Deserialize)]
pub struct Gather(pub Inquiry, pub Dropped);

impl Job for Gather {
    const NAME: &'static str = "gather";
    const GROUP: &'static str = "workspace";
    type Output = (Inquiry, Receipt);
    type Error = Infallible;

    async fn run(self, _: &Context, _partial: &dyn Fn(&Self::Output)) -> Result<Self::Output, Infallible> {
        let (Self(mut inquiry, dropped), mut receipt) = (self, Receipt::default());
        let items = dropped.unpack();
        intake::tell_refusals(&mut receipt, &items);
        receipt.notices.extend(inquiry.receive(items));
        Ok((inquiry, receipt))
    }
}

/// Opens a copy of a case, if one is given, and adds samples to the lineage.
pub(super) fn place(changed: &mut Changed, case: Option<SavedCase>, samples: Vec<Sample>) -> Result<(), EditError> {
    if let Some(case) = case {
        changed.replace_all(case.analysis.unpack(), &case.name);
    }
    changed.receipt.opened = samples.is_empty();
    changed.receipt.areas = changed.analysis.areas().into_iter().rev().collect();
    let Some(Sample { path, sha256, .. }) = samples.first().cloned() else { return Ok(()) };
    if changed.analysis.read_only {
        return Err(EditError::ReadOnly);
    }
    changed.analysis.demos.remove(&Area::Lineage);
    let item = Item { path, sha256, content: Ok(Content::Samples(samples)), table: None };
    let notices = changed.analysis.study_mut::<LineageStudy>().receive(vec![item]);
    changed.tell(Area::Lineage, notices);
    Ok(())
}

pub(super) fn add_lineage_to_library(changed: &mut Changed) {
    const NAME: &str = "the lineage";
    let content = changed.analysis.lineage.known_samples(NAME).map(Content::Samples);
    let item = Item { path: NAME.to_owned(), sha256: String::new(), content, table: None };
    intake::receive(changed, Dropped::new([item], Destination::Identify(Placement::On(Shelf::Library))));
}

/// Turns each saved lineage among the files for a library into its samples. An analysis that has a library stays as it
/// is, to be opened.
pub fn take_lineages_as_known(items: &mut [Item]) {
    for item in items {
        let Some(analysis) = analysis_in(item) else { continue };
        if analysis.identify.library.is_empty() && !analysis.lineage.is_empty() {
            let case = item.path.rsplit('/').next().unwrap_or(&item.path);
            item.content = analysis.lineage.known_samples(case).map(Content::Samples);
        }
    }
}
