//! The strength of the beliefs, the method and the score.

use stemma::{
    analysis::discover::{Edit, estimate},
    beliefs::{Claim, Odds},
    discovery::{MOST_PARENTS, Method, ParentPrior, Score, Settings},
};
use yew::prelude::*;

use super::{editing, result::PlanProps};
use crate::{
    session::{Session, use_session},
    widgets::{Card, Number, Select, Slider},
};

/// Where the sliders stop. Any other strength can be typed.
const STOPS: [f64; 14] = [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 8.0, 12.0, 20.0, 50.0, 200.0, 1000.0];

#[component]
pub(super) fn Strengths() -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let (setup, disabled) = (&analysis.discover.setup, analysis.read_only);
    let strength = |subject: &str, symbol: &'static str, value: f64, odds: Odds, edit: fn(f64) -> Edit| {
        let stop = STOPS.iter().rposition(|&stop| stop <= value).unwrap_or(0) as f64;
        let onchange = editing(&session, move |_, strength| edit(strength));
        html! {
            <div class="strength">
                <Slider label={format!("About {subject}")} value={stop} min={0.0} max={(STOPS.len() - 1) as f64}
                    step={1.0} {disabled}
                    shown={value.to_string()} onchange={onchange.reform(|stop: f64| STOPS[stop as usize])} />
                <Number label={symbol} {value} min={0.0} max={1e4} {disabled} {onchange} />
                <small>{ format!("A belief of 1 gives odds of {odds}.").replace("odds of even", "even odds") }</small>
            </div>
        }
    };
    let (order, edge) = (setup.order_strength, setup.edge_strength);
    html! {
        <Card title="Strength of soft beliefs">
            { strength("order", "λ", order, Odds::of_order(order, 1.0, None), Edit::OrderStrength) }
            if setup.priors.statements.iter().any(|statement| matches!(statement.claim, Claim::Edge(_))) {
                { strength("edges", "λ′", edge, Odds::of_edge(edge, 1.0), Edit::EdgeStrength) }
            }
        </Card>
    }
}

fn changing<T: 'static>(session: &Session, change: fn(&mut Settings, T)) -> Callback<T> {
    editing(session, move |study, value| {
        let mut settings = study.setup.settings.clone();
        change(&mut settings, value);
        Edit::Settings(settings)
    })
}

fn titled<T, const N: usize>(options: [(T, &'static str); N]) -> Vec<(T, AttrValue)> {
    options.into_iter().map(|(value, title)| (value, title.into())).collect()
}

#[component]
pub(super) fn Methods(PlanProps { plan }: &PlanProps) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let (settings, disabled) = (&analysis.discover.setup.settings, analysis.read_only);
    let whole = |label: &'static str, value: usize, (min, max): (f64, f64), change: fn(&mut Settings, usize)| {
        let onchange = changing(&session, change).reform(|number: f64| number as usize);
        html! { <Number {label} value={value as f64} {min} {max} step={1.0} {disabled} {onchange} /> }
    };
    let methods = titled([
        (Method::Auto, "Automatic"),
        (Method::Exact, "Exact"),
        (Method::OrderMcmc, "Sample orders (order-mcmc)"),
        (Method::DagMcmc, "Sample graphs (dag-mcmc)"),
    ]);
    let scores = titled([
        (Score::Auto, "Automatic"),
        (Score::Bdeu, "BDeu"),
        (Score::K2, "K2"),
        (Score::Bic, "BIC"),
        (Score::Bge, "BGe"),
    ]);
    // A table with few variables lowers the cap, but not the setting.
    let most_parents = settings.max_parents.unwrap_or_else(|| analysis.discover.shape().usual_parents());
    let priors = titled([(ParentPrior::BySize, "Each size alike"), (ParentPrior::Uniform, "Each set alike")]);
    html! {
        <Card title="Method">
            <Select<Method> label="Method" options={methods} value={settings.method} {disabled}
                hint={plan.as_ref().map(|plan| format!("{} {}", plan.reason, estimate(plan)))}
                onchange={changing(&session, |settings, method| settings.method = method)} />
            if settings.method == Method::DagMcmc {
                <small>
                    { "This estimates another posterior, in which each graph counts once. It cannot take beliefs about order." }
                </small>
            }
            <details>
                <summary>{ "Score" }</summary>
                <div class="halves">
                    <Select<Score> label="Score" options={scores} value={settings.score} {disabled}
                        hint={settings.score.needs_bins().then_some("It puts measurements in bins.")}
                        onchange={changing(&session, |settings, score| settings.score = score)} />
                    <Number label="Equivalent sample size" value={settings.ess} min={1e-6} max={1e6}
                        disabled={disabled || matches!(settings.score, Score::K2 | Score::Bic)}
                        onchange={changing(&session, |settings, ess| settings.ess = ess)} />
                    { whole("Most parents", most_parents, (0.0, MOST_PARENTS as f64), |settings, most| {
                        settings.max_parents = Some(most);
                    }) }
                    <Select<ParentPrior> label="Prior on parent sets" options={priors} value={settings.parent_prior}
                        {disabled}
                        onchange={changing(&session, |settings, prior| settings.parent_prior = prior)} />
                </div>
            </details>
            <details>
                <summary>{ "Sampling" }</summary>
                <div class="halves">
                    <Number label="Seed" value={settings.seed as f64} min={0.0} max={1e15} step={1.0} {disabled}
                        onchange={changing(&session, |settings, seed: f64| settings.seed = seed as u64)} />
                    { whole("Chains", settings.chains, (2.0, 64.0), |settings, chains| settings.chains = chains) }
                    { whole("Burn-in", settings.burn_in, (0.0, 1e7), |settings, steps| settings.burn_in = steps) }
                    { whole("Most samples (0: automatic)", settings.samples, (0.0, 1e7), |settings, samples| {
                        settings.samples = samples;
                    }) }
                    { whole("Thinning", settings.thinning, (1.0, 1e4), |settings, steps| settings.thinning = steps) }
                    { whole("Bucket size", settings.bucket_size, (1.0, 16.0), |settings, size| {
                        settings.bucket_size = size;
                    }) }
                    <Number label="Error to reach" value={settings.tolerance} min={0.0} max={1.0} {disabled}
                        onchange={changing(&session, |settings, tolerance| settings.tolerance = tolerance)} />
                    { whole("Graphs for ancestry", settings.ancestry_draws, (0.0, 1e5), |settings, draws| {
                        settings.ancestry_draws = draws;
                    }) }
                </div>
            </details>
        </Card>
    }
}
