//! The chosen pair's sign and size, and a small plot of its two variables.

use std::rc::Rc;

use stemma::{
    analysis::{Study, discover::Profile},
    figure::Plot,
};
use yew::prelude::*;

use super::{Pair, Shared, result::positions};
use crate::{figures::PlotFigure, session::use_session};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub pair: Pair,
}

#[component]
pub(super) fn PairProfile(Props { pair }: &Props) -> Html {
    let session = use_session();
    let study = session.analysis().discover;
    let plotted = use_state(|| None::<(Pair, Rc<Plot>)>);
    let ends = study.result.as_ref().and_then(|result| positions(&result.posterior.names, &Some(pair.clone())));
    let is_ready = ends.is_some() && study.can_run() && study.is_current();
    {
        let plotted = plotted.setter();
        use_effect_with((pair.clone(), Shared::result(&study.result), is_ready), move |(pair, _, is_ready)| {
            if *is_ready {
                let (job, pair) = (Profile::new(&session.analysis().discover, pair.clone().into()), pair.clone());
                session.run(job, move |_, plot| plotted.set(Some((pair, Rc::new(plot)))));
            }
        });
    }
    let plot = plotted.as_ref().filter(|(earlier, _)| is_ready && earlier == pair).map(|(_, plot)| plot);
    let size = study.result.as_ref().zip(ends).and_then(|(result, (one, other))| result.size_in_words(one, other));
    if plot.is_none() && size.is_none() {
        return Html::default();
    }
    html! {
        <section class="stack pair-profile" aria-label="Sign and size">
            if let Some(size) = size { <p>{ size }</p> }
            if let Some(plot) = plot {
                <PlotFigure {plot} name="pair" />
                <small>{ "The rows as they are, with two standard errors. The plot allows for no other variable." }</small>
            }
        </section>
    }
}
