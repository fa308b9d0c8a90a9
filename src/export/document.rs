//! What the view of one study shows, made from the copy that may be shared. The formats only spell it.

use super::{Caption, Export};
use crate::{
    analysis::{
        Area, Caution, Study,
        discover::{self, DiscoverStudy, GraphKind},
        identify::{self, IdentifyStudy},
        lineage::{self, LineageStudy},
        network::NetworkStudy,
    },
    figure::Figure,
};

pub(super) struct Document {
    pub caption: Caption,
    pub content: Content,
}

/// A study's copy for sharing, and what is shown of it.
pub(super) enum Content {
    Lineage(Box<LineageStudy>, lineage::Shown),
    Identification(Box<IdentifyStudy>, identify::Shown),
    /// An evaluation of a library, where there are no new samples.
    Evaluation(Box<IdentifyStudy>),
    Discovery(Box<DiscoverStudy>, discover::Shown),
    Network(NetworkStudy),
}

impl Document {
    /// Nothing, if the study has no result.
    pub fn new(Export { analysis, disclosure, focus, .. }: &Export, area: Area) -> Option<Self> {
        let mut caption = Caption::of(analysis, area);
        let content = match area {
            Area::Lineage => {
                let study = analysis.lineage.for_sharing(disclosure);
                let shown = study.shown(focus.look)?.with_files_of(&analysis.lineage);
                (caption.title, caption.view) = (shown.title(), shown.view());
                Content::Lineage(Box::new(study), shown)
            }
            Area::Identify => {
                let study = Box::new(analysis.identify.for_sharing(disclosure));
                if let Some(shown) = analysis.identify.shown_for_sharing(disclosure) {
                    (caption.title, caption.view) = ("Behaviours, families and tasks", shown.view.clone());
                    caption
                        .cautions
                        .extend(shown.samples.iter().any(|it| it.needs_file).then_some(Caution::Incomplete));
                    Content::Identification(study, shown)
                } else {
                    (caption.title, caption.view) =
                        ("Evaluation of the library", study.evaluation.as_ref()?.description());
                    caption.cautions = analysis.identify.evaluation_cautions();
                    Content::Evaluation(study)
                }
            }
            Area::Discover => {
                let study = analysis.discover.for_sharing(disclosure);
                let shown = study.shown(focus.graph)?;
                caption.title =
                    if shown.kind == GraphKind::Best { "The best single graph" } else { "Edge probabilities" };
                caption.view = shown.sentence();
                Content::Discovery(Box::new(study), shown)
            }
            Area::Network => {
                let study = analysis.network.for_sharing(disclosure);
                let inherited = study.model.as_ref()?.inherited_cautions();
                let unsaid: Vec<_> = inherited.filter(|caution| !caption.cautions.contains(caution)).collect();
                caption.cautions.extend(unsaid);
                (caption.title, caption.view) = ("Bayesian network", given(&study)?);
                Content::Network(study)
            }
        };
        Some(Self { caption, content })
    }

    /// The page's figure, as SVG.
    pub fn figure(&self) -> String {
        let figure = match &self.content {
            Content::Lineage(study, shown) => Some(shown.graph(study).svg_at(shown.threshold)),
            Content::Identification(_, shown) => Some(shown.bars().svg()),
            Content::Evaluation(study) => study.evaluation.as_ref().map(|it| it.calibration_plot().svg()),
            Content::Discovery(_, shown) => Some(shown.svg()),
            Content::Network(study) => study.graph().map(|graph| graph.svg()),
        };
        figure.expect("a document has a result")
    }
}

/// The evidence that a network's probabilities are under, in a sentence.
fn given(study: &NetworkStudy) -> Option<String> {
    let variables = study.network()?.variables();
    let (interventions, evidence) = study.asked();
    let facts = [(interventions, "is set to"), (evidence, "is")].into_iter().flat_map(|(states, verb)| {
        states
            .iter()
            .map(move |(&index, &state)| format!("{} {verb} {}", variables[index].name, variables[index].states[state]))
    });
    Some(match facts.collect::<Vec<_>>().join("; ").as_str() {
        "" => "No evidence is given.".to_owned(),
        facts => format!("Given: {facts}."),
    })
}
