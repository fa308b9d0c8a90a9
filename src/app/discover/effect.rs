//! What the beliefs do to the result, and what the data does to the beliefs.

use std::rc::Rc;

use stemma::{
    analysis::{
        Study,
        discover::{DiscoverStudy, SweepStrengths, Verdict, WithoutBeliefs},
    },
    figure::Plot,
};
use yew::prelude::*;

use super::{
    PairProps, Shared, recording,
    result::{naming, positions},
};
use crate::{
    figures::PlotFigure,
    session::{Session, use_session},
    widgets::{Card, Meter, Table},
};

const SCATTER: &str = "The beliefs raise the edges above the diagonal, and lower those below it.";
const LINES: &str = "A flat line is an edge that the data settles. Choose a pair to follow its two edges.";

fn contrast(session: &Session) {
    session.run(WithoutBeliefs::new(&session.analysis().discover), recording(DiscoverStudy::record_baseline));
}

fn sweep(session: &Session) {
    session.run(SweepStrengths::new(&session.analysis().discover), recording(DiscoverStudy::record_sweep));
}

#[component]
pub(super) fn Effect(PairProps { pair, on_pair }: &PairProps) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let study = analysis.discover.clone();
    let result = || Shared::result(&study.result);
    let is_ready = !analysis.read_only && study.is_current() && !study.setup.priors.is_empty();
    {
        let (session, study) = (session.clone(), study.clone());
        use_effect_with((result(), is_ready, study.needs_inspection()), move |_| {
            if is_ready && study.matching_baseline().is_none() && study.are_quick(1) {
                contrast(&session);
            }
            if is_ready && study.matching_sweep().is_none() && study.are_quick(SweepStrengths::STRENGTHS.len()) {
                sweep(&session);
            }
        });
    }
    let chosen = study.result.as_ref().and_then(|result| positions(&result.posterior.names, pair));
    let scatter = use_memo(
        (result(), Shared(study.baseline.clone()), Shared(study.known_graph.clone()), study.threshold),
        |_| study.contrast_plot().map(Rc::new),
    );
    let lines = use_memo((result(), Shared(study.sweep.clone()), chosen), |_| study.sweep_plot(chosen).map(Rc::new));
    let findings = use_memo(result(), |result| result.0.as_ref().map(|result| result.findings()).unwrap_or_default());
    let Some(result) = study.result.as_ref().filter(|result| !result.setup.priors.is_empty()) else {
        return html! { <p class="empty">{ "This view needs a result with beliefs. State some under Beliefs." }</p> };
    };

    let panel =
        |plot: &Option<Rc<Plot>>, name: &'static str, caption: &str, offer: &str, start: fn(&Session)| match plot {
            Some(plot) => html! { <div class="stack"><PlotFigure {plot} {name} /><small>{ caption }</small></div> },
            None => html! {
                <div class="empty">
                    <p>{ caption }</p>
                    <button disabled={!is_ready || session.is_busy()}
                        onclick={session.callback(move |session, _| start(session))}>
                        { offer }
                    </button>
                </div>
            },
        };
    let overruled = findings.iter().filter(|finding| finding.is_overruled()).count();
    let (rows, on_positions) = (findings.len(), naming(on_pair, &result.posterior.names));
    let row = Callback::from(move |index: usize| {
        let finding = &findings[index];
        let ends = (finding.stance.from, finding.stance.to);
        let tone = match finding.verdict {
            Verdict::Overruled => "bad",
            Verdict::Doubted => "warn",
            Verdict::Upheld => "good",
            Verdict::Untested => "",
        };
        html! {
            <>
                <td><button class="link" onclick={on_positions.reform(move |_| ends)}>{ &finding.words }</button></td>
                <td class="number">{ finding.odds().to_string() }</td>
                <td><Meter value={finding.against} /></td>
                <td><span class={classes!("badge", tone)}>{ finding.verdict.to_string() }</span></td>
            </>
        }
    });
    let columns = ["Belief", "Prior odds", "Probability of the contrary", "Outcome"].map(AttrValue::from).to_vec();
    html! {
        <>
            <div class="columns">
                { panel(&scatter, "with-and-without-beliefs", SCATTER, "Compute without the beliefs", contrast) }
                { panel(&lines, "edges-by-strength", LINES, "Compute at ten strengths", sweep) }
            </div>
            if rows > 0 {
                <Card title={format!("The data overrules {overruled} of {rows} soft beliefs")}>
                    <small>{ "A belief about order is overruled when a directed path leads the other way with probability 0.9 \
                              or more, and in doubt from 0.5. It has no bearing when no path is likely either way." }</small>
                    <Table label="What became of each belief" {columns} {rows} {row} page_size={12} />
                </Card>
            }
        </>
    }
}
