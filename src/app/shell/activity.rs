//! Run, Cancel and the progress bar.

use stemma::{
    analysis::{Area, Caution},
    crew::Progress,
};
use yew::prelude::*;

use crate::session::{Page, Session, use_session};

/// Runs the study in view.
pub fn run(session: &Session) {
    if let Some(area) = Page::current().area().filter(|&area| session.can_run(area)) {
        session.clear_notices();
        session.enter_draft();
        session.run_study(area);
    }
}

/// What must be said of the result in view, whichever study's it is. Each view says itself if it has not converged.
#[component]
pub fn Standing() -> Html {
    let session = use_session();
    let Some(area) = Page::current().area() else { return Html::default() };
    let notice = |caution: Caution| {
        let advice = match caution {
            Caution::NotConverged => return None,
            // The bar above says it meanwhile, so that the view does not jump at each quick run.
            Caution::Outdated if session.is_busy() => return None,
            _ if session.can_run(area) => " Press Run to compute it again.",
            _ => "",
        };
        Some(html! { <p class="notice warn" role="status">{ caution.sentence() }{ advice }</p> })
    };
    let analysis = session.analysis();
    // The network's view tells of an outdated fit, which Run would not mend.
    let cautions = if area == Area::Network { analysis.network.answer_cautions() } else { analysis.cautions(area) };
    cautions.into_iter().filter_map(notice).collect()
}

#[component]
pub fn Activity() -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let page = Page::current();
    // A query runs by itself, so Run is offered only if that was cancelled, or the answer is an earlier release's.
    let is_network_due = !session.is_busy()
        && session.can_run(Area::Network)
        && (analysis.network.result.is_none() || !analysis.network.answer_cautions().is_empty());
    // Where nothing is run or edited, the bar floats over the page, and only while there is work to cancel.
    let floats = page.area().is_none();
    html! {
        <div class={classes!("activity", floats.then_some("floating"))} hidden={floats && !session.is_busy()}>
            if !floats {
                <h1>{ page.title() }</h1>
                <button class="primary" title="Ctrl+Enter" disabled={!page.area().is_some_and(|area| session.can_run(area))}
                    hidden={page == Page::Study(Area::Network) && !is_network_due} onclick={session.callback(|session, _| run(session))}>{ "Run" }</button>
            }
            <button disabled={!session.is_busy()} onclick={session.callback(|session, _| session.cancel(false))}>{ "Cancel" }</button>
            <ProgressBar />
            if !floats {
                if let Some(area) = page.area().filter(|&area| session.is_busy() && analysis.cautions(area).contains(&Caution::Outdated)) {
                    <span class="badge warn">{ if session.is_study_running(area) { "Outdated: a new result is on its way" } else { "Outdated" } }</span>
                }
                if analysis.read_only { <span class="badge">{ "Shared copy, read-only" }</span> }
                <button title="Ctrl+Z" disabled={!session.can_undo()}
                    onclick={session.callback(|session, _| session.undo())}>{ "Undo" }</button>
                <button title="Ctrl+Shift+Z" disabled={!session.can_redo()}
                    onclick={session.callback(|session, _| session.redo())}>{ "Redo" }</button>
            }
        </div>
    }
}

#[component]
fn ProgressBar() -> Html {
    let session = use_session();
    let progress = use_state_eq(Progress::default);
    {
        let (session, progress) = (session.clone(), progress.setter());
        use_effect_with((), move |()| session.watch_progress(Callback::from(move |report| progress.set(report))));
    }
    html! {
        <div class="progress">
            if session.is_busy() {
                <progress aria-label="Progress" max="1" value={progress.fraction.to_string()} />
                <span class="muted">{ &progress.stage }</span>
            }
        </div>
    }
}
