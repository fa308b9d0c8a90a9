//! The search: where in saved cases, and in the open one, the code of new samples has been seen.

mod cases;
mod found;

use std::{rc::Rc, sync::Arc};

use stemma::analysis::{
    Study,
    lineage::search::{Findings, Inquiry, SavedCase, Search},
};
use yew::prelude::*;

use crate::{
    lineage::answer::use_job,
    same::Same,
    session::{Session, use_session},
    widgets::FileButton,
};

const OPEN_CASE: &str = "the open lineage";
/// How many new samples are drawn at a time.
const PAGE: usize = 20;

/// A search with its answer.
#[derive(Clone)]
struct Answered {
    inquiry: Arc<Inquiry>,
    findings: Rc<Findings>,
    /// The open analysis among the cases, unless it has no lineage or is one of the saved ones.
    open_case: Option<usize>,
}

impl PartialEq for Answered {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.findings, &other.findings)
    }
}

/// The inquiry with the open lineage as its last case, and the place of that if it was added.
fn with_open_case(session: &Session) -> (Arc<Inquiry>, Option<usize>) {
    let (mut inquiry, analysis) = (session.inquiry(), session.finished());
    if !analysis.lineage.can_run() && !analysis.lineage.has_result() {
        return (inquiry, None);
    }
    let (open, place) = (SavedCase::new(OPEN_CASE, &analysis), inquiry.cases.len());
    if inquiry.cases.iter().any(|case| case.analysis == open.analysis) {
        return (inquiry, None);
    }
    Arc::make_mut(&mut inquiry).cases.push(open);
    (inquiry, Some(place))
}

#[component]
pub fn View() -> Html {
    let (session, most) = (use_session(), use_state_eq(|| PAGE));
    let inputs = (Same(session.inquiry()), Same(session.finished().lineage));
    let (inquiry, open_case) = (*use_memo(inputs.clone(), |_| with_open_case(&session))).clone();
    let is_ready = !inquiry.cases.is_empty() && !inquiry.samples.is_empty();
    let asked = Arc::clone(&inquiry);
    let findings = use_job(inputs, move || is_ready.then(|| Search(Inquiry::clone(&asked))));
    let answered =
        findings.as_ref().ok().map(|it| Answered { inquiry: Arc::clone(&inquiry), findings: Rc::clone(it), open_case });
    let results = match (findings, answered.clone()) {
        (Err(unanswered), _) if is_ready => unanswered.view(&session, "Searching."),
        (_, Some(answered)) => {
            let count = answered.findings.samples.len();
            let card = |index: usize| {
                let key = answered.findings.samples[index].sample().id.clone();
                html! { <found::Found {key} answered={answered.clone()} {index} /> }
            };
            html! {
                <>
                    <>{ for (0..count.min(*most)).map(card) }</>
                    if count > *most {
                        <button onclick={let most = most.clone(); move |_| most.set(*most + PAGE)}>{ format!("Show more of the {count} samples") }</button>
                    }
                </>
            }
        }
        _ => invitation(&inquiry),
    };
    html! {
        <div class="search stack">
            <h1>{ "Have I seen this code before?" }</h1>
            <div class="workbench">
                <cases::Inputs inquiry={Same(inquiry)} {open_case} {answered} />
                <div class="stack">{ results }</div>
            </div>
        </div>
    }
}

/// Asks for what a search still lacks.
fn invitation(inquiry: &Inquiry) -> Html {
    let wanted = match (inquiry.cases.is_empty(), inquiry.samples.is_empty()) {
        (true, true) => "Drop saved cases and new samples",
        (true, false) => "Now drop saved cases",
        (false, _) => "Now drop new samples",
    };
    html! {
        <div class="empty">
            <h2>{ wanted }</h2>
            <p>{ "A case is a lineage that you saved with Save analysis. Each new sample gets the nearest versions of every case, whether they are related, and the functions that they share. No case is changed, and neither is the open analysis." }</p>
            <div class="row"><FileButton label="Choose cases or samples" /><FileButton label="Choose a folder" folder=true /></div>
        </div>
    }
}
