//! Lesson 4: the paper's learning curves, on Asia or on the user's network.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use stemma::{
    discovery::Score,
    lessons::{self, Count, Experiment, Lesson, Prior, SHARES},
    text::printable,
};
use yew::prelude::*;

use super::{Props, controls};
use crate::{
    figures::PlotFigure,
    session::{Session, use_session},
    widgets::{Check, Number, Select},
};

thread_local! {
    /// The curves outlive the view, as the job does, so that a look at another view loses nothing.
    static LATEST: RefCell<Option<Rc<lessons::Curves>>> = const { RefCell::new(None) };
    /// So do the trials on the user's network, and whether DAGs are sampled too.
    static OWN_SETTINGS: Cell<(usize, bool)> = const { Cell::new((5, true)) };
}

fn keep(session: &Session, curves: lessons::Curves) {
    LATEST.set(Some(Rc::new(curves)));
    // They are no part of the analysis, so this only draws the page again.
    session.changed();
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{:.0} seconds", seconds.max(2.0)),
        ..5400.0 => format!("{:.0} minutes", seconds / 60.0),
        _ => format!("{:.0} hours", seconds / 3600.0),
    }
}

#[component]
pub fn Curves(props: &Props) -> Html {
    let session = use_session();
    let place = &props.place;
    let loaded = session.analysis().network.model.clone();
    let own = loaded.clone().filter(|_| place.own_network);
    let (trials, over_dags) = (use_state_eq(|| OWN_SETTINGS.get().0), use_state_eq(|| OWN_SETTINGS.get().1));
    use_effect_with((*trials, *over_dags), |&settings| OWN_SETTINGS.set(settings));
    let mut experiment = match &own {
        Some(model) => Experiment::new(model.network.clone(), &[place.share], place.seed.into(), place.score),
        None => Experiment::asia(place.seed.into(), place.score),
    };
    if own.is_some() {
        experiment.trials = *trials;
        experiment.conditions.retain(|condition| *over_dags || !condition.prior.is_over_dags());
    }

    let start = {
        let experiment = experiment.clone();
        session.callback(move |session, ()| {
            keep(session, lessons::Curves::new(experiment.clone()));
            session.run_live(experiment.clone(), keep, keep);
        })
    };
    // Asia runs by itself. Another network may take hours, so its last curves are kept until the user starts again,
    // and show whenever the settings are theirs.
    let curves = LATEST.with_borrow(Clone::clone).filter(|curves| curves.experiment == experiment);
    let is_asked = curves.is_some();
    {
        let (start, is_due) = (start.clone(), own.is_none() && !is_asked);
        use_effect_with((own.is_none(), place.seed, place.score), move |_| {
            if is_due {
                start.emit(());
            }
        });
    }
    let is_settled =
        is_asked && (session.is_running::<Experiment>() || curves.as_ref().is_some_and(|curves| curves.is_finished()));
    let offer = (!is_settled).then(|| match experiment.seconds() {
        Ok(seconds) => html! {
            <p class="notice row">
                <span class="grow">{ format!("These settings make {} discoveries, in roughly {}.", experiment.runs(), duration(seconds)) }</span>
                <button class="primary" onclick={start.reform(|_| ())}>{ "Start the experiment" }</button>
            </p>
        },
        Err(error) => html! { <p class="notice bad" role="alert">{ format!("The experiment cannot run: {error}.") }</p> },
    });

    let shows_counts = place.step + 1 == Lesson::Experiment.steps().len();
    let has = |prior: &Prior| experiment.conditions.iter().any(|condition| condition.prior == *prior);
    let priors: Vec<_> = Prior::ALL.into_iter().filter(has).map(|prior| (prior, prior.name().into())).collect();
    let prior = Some(place.prior).filter(has).unwrap_or(Prior::Order);
    // Asia has DAGs at two shares only. Another network is run at any one share.
    let shares = if own.is_none() && !shows_counts { experiment.shares(prior) } else { SHARES.into() };
    let share = shares.iter().copied().min_by_key(|share| share.abs_diff(place.share)).unwrap_or(place.share);
    let plots = use_memo((curves.clone(), shows_counts, prior, share), |&(ref curves, shows_counts, prior, share)| {
        let curves = curves.as_ref()?;
        let baseline = if prior.is_over_dags() { Prior::UniformDags } else { Prior::Uniform };
        Some(if shows_counts {
            [("true-positives", Count::TruePositives), ("false-positives", Count::FalsePositives)]
                .map(|(name, count)| (name, Rc::new(curves.count_plot(count, share))))
        } else {
            [("edges-uniform", if prior == baseline { Prior::Uniform } else { baseline }), ("edges-with-prior", prior)]
                .map(|(name, prior)| (name, Rc::new(curves.edge_plot(prior.told(share)))))
        })
    });

    let mut networks = vec![(false, "Asia".into())];
    networks.extend(loaded.as_ref().map(|model| (true, printable(&model.name).into_owned().into())));
    let shares: Vec<_> = shares.into_iter().map(|share| (share, format!("{share}% of pairs").into())).collect();
    let scores = vec![(Score::K2, "K2".into()), (Score::Bdeu, "BDeu".into()), (Score::Bic, "BIC".into())];
    let (set_trials, set_over_dags) = (trials.setter(), over_dags.setter());
    html! {
        <>
            <div class="row lesson-controls">
                if !shows_counts {
                    <Select<Prior> label="Prior" options={priors} value={prior} onchange={props.set(|place, prior| place.prior = prior)} />
                }
                <Select<u8> label="The oracle tells" options={shares} value={share} onchange={props.set(|place, share| place.share = share)} />
                <Select<Score> label="Score" options={scores} value={place.score} onchange={props.set(|place, score| place.score = score)} />
                { controls::seed(props) }
                <Select<bool> label="Network" options={networks} value={own.is_some()} onchange={props.set(|place, own| place.own_network = own)} />
                if own.is_some() {
                    <Number label="Trials" value={*trials as f64} min=1.0 max=20.0 step=1.0 onchange={move |trials: f64| set_trials.set(trials as usize)} />
                    <Check label="Over DAGs too" checked={*over_dags} onchange={move |checked| set_over_dags.set(checked)} />
                } else if loaded.is_none() {
                    <small>{ "For another network, such as Alarm, drop its BIF or XDSL file and come back." }</small>
                }
            </div>
            { offer }
            <div class="lesson-panels">
                { for plots.iter().flatten().map(|(name, plot)| html! { <PlotFigure {plot} name={*name} /> }) }
            </div>
            if let Some(curves) = curves {
                <small role="status">{ curves.summary() }{ " After Oyen, Anderson, Sentz and Anderson-Cook (2017), with λ = 1." }</small>
            }
        </>
    }
}
