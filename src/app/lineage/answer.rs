//! Asks a job for what a view shows. A view that has no answer says why, and never waits for one that cannot come.

use std::rc::Rc;

use gloo::utils::window;
use stemma::job::Job;
use web_sys::Element;
use yew::prelude::*;

use crate::session::{Session, use_session};

/// The page's bar covers so many pixels at the top of the window.
const BAR_HEIGHT: f64 = 40.0;
/// An answer is in view if the window has so many pixels of it.
const LEAST_IN_VIEW: f64 = 220.0;

/// Why a job has given no output.
pub enum Unanswered {
    /// It is under way.
    Waiting,
    /// The samples that it needs are not here.
    Impossible,
    /// It was cancelled, or has failed. The callback starts it again.
    Stopped(Callback<MouseEvent>),
}

impl Unanswered {
    /// What stands in for the output. `activity` says what the job does.
    pub fn view(self, session: &Session, activity: &'static str) -> Html {
        match self {
            Self::Waiting => html! { <p class="muted">{ activity }</p> },
            Self::Impossible => html! { <p class="muted">{ why_impossible(session) }</p> },
            Self::Stopped(onclick) => html! {
                <div class="row"><span class="muted">{ "This was stopped." }</span><button {onclick}>{ "Try again" }</button></div>
            },
        }
    }
}

fn why_impossible(session: &Session) -> &'static str {
    match session.analysis().lineage.samples.is_empty() {
        true => "This analysis was shared without its evidence.",
        false => "Some samples have been removed since this result. Press Run to bring it up to date, or undo that.",
    }
}

/// The output of the job that `job` makes, which runs whenever `inputs` change.
#[hook]
pub fn use_job<I, J, F>(inputs: I, job: F) -> Result<Rc<J::Output>, Unanswered>
where
    I: Clone + PartialEq + 'static,
    J: Job,
    F: FnOnce() -> Option<J> + 'static,
{
    let (session, attempt) = (use_session(), use_state_eq(|| 0_u32));
    let request = (inputs, *attempt);
    // The last request that was taken up, and whether it gave a job.
    let (asked, output) = (use_state(|| None::<((I, u32), bool)>), use_state(|| None::<((I, u32), Rc<J::Output>)>));
    {
        let (session, asked, output) = (session.clone(), asked.setter(), output.setter());
        use_effect_with(request.clone(), move |request| {
            let (job, request) = (job(), request.clone());
            asked.set(Some((request.clone(), job.is_some())));
            if let Some(job) = job {
                session.run(job, move |_, answer| output.set(Some((request, Rc::new(answer)))));
            }
        });
    }
    if let Some((_, output)) = output.as_ref().filter(|(of, _)| *of == request) {
        return Ok(Rc::clone(output));
    }
    Err(match asked.as_ref().filter(|(of, _)| *of == request) {
        Some((_, false)) => Unanswered::Impossible,
        Some((_, true)) if !session.is_busy() => {
            Unanswered::Stopped(Callback::from(move |_| attempt.set(*attempt + 1)))
        }
        _ => Unanswered::Waiting,
    })
}

/// A reference for the element that answers a `question`, which is brought into view whenever that changes.
#[hook]
pub fn use_in_view<Q: PartialEq + 'static>(question: Q) -> NodeRef {
    let answer = use_node_ref();
    let element = answer.clone();
    use_effect_with(question, move |_| {
        let Some(answer) = element.cast::<Element>() else { return };
        answer.parent_element().inspect(|column| column.set_scroll_top(0));
        let top = answer.get_bounding_client_rect().top();
        let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default();
        if top < BAR_HEIGHT || top > height - LEAST_IN_VIEW {
            answer.scroll_into_view();
        }
    });
    answer
}
