//! Lessons 2, 3, 5 and 6, which each learn a small network from its own rows.

use std::rc::Rc;

use stemma::{
    analysis::{Area, Study},
    discovery::Posterior,
    figure::{Edge, Graph},
    lessons::{Beliefs, Learn, Lesson, Place, ROWS, family, pictures},
    network::asia,
};
use yew::prelude::*;

use super::{Props, asking::asking, controls};
use crate::{
    figures::{GraphFigure, MatrixFigure, PlotFigure},
    session::{Page, use_session},
    widgets::Select,
};

#[component]
pub fn Learning(props: &Props) -> Html {
    let session = use_session();
    let place = &props.place;
    let learnt = use_state(|| None::<(Place, Vec<Posterior>)>);
    let job = Learn::at(place);
    let learn = {
        let (place, learnt) = (place.clone(), learnt.setter());
        session.callback(move |session, ()| {
            let (place, learnt) = (place.clone(), learnt.clone());
            session.run(Learn::at(&place), move |_, results| learnt.set(Some((place, results))));
        })
    };
    {
        let learn = learn.clone();
        use_effect_with(job.clone(), move |_| learn.emit(()));
    }
    // Until new results come, the old ones stay, with the settings that gave them.
    let is_current = learnt.as_ref().is_some_and(|(earlier, _)| Learn::at(earlier) == job);
    let figures = learnt.as_ref().map(|(earlier, results)| {
        let place = if is_current { place } else { earlier };
        match place.lesson {
            Lesson::Direction => direction(place, results),
            Lesson::Priors => priors(place, results),
            Lesson::Causes => asking(props, place, &results[0]),
            _ => programs(place, results),
        }
    });
    let beliefs: Vec<_> = Beliefs::ALL.map(|(beliefs, name)| (beliefs, name.into())).into();
    let compares = matches!(place.lesson, Lesson::Priors | Lesson::Programs) && !shows_truth(place);
    let analysis = session.analysis();
    let real_family = session.callback(|session, _| {
        session.edit(stemma::workspace::Edit::Demo(Area::Lineage));
        session.show(Page::Study(Area::Lineage));
    });
    html! {
        <>
            <div class="row lesson-controls">
                if !shows_truth(place) {
                    { controls::rows(props, if place.lesson == Lesson::Programs { "Features" } else { "Rows" }) }
                    if compares { { controls::strength(props) } }
                }
                if place.lesson == Lesson::Priors {
                    <Select<Beliefs> label="Beliefs" options={beliefs} value={place.beliefs}
                        onchange={props.set(|place, beliefs| place.beliefs = beliefs)} />
                }
                { controls::seed(props) }
                if !place.answers.is_empty() {
                    <button onclick={props.set(|place, _| place.answers.clear())}>{ "Take back my answers" }</button>
                }
                if place.lesson == Lesson::Programs && analysis.lineage.is_empty() && !analysis.read_only {
                    <button onclick={real_family}>{ "See a real family" }</button>
                }
                if !is_current && !session.is_running::<Learn>() {
                    <button onclick={learn.reform(|_| ())}>{ "Compute with these settings" }</button>
                }
            </div>
            <div class={classes!("lesson-panels", compares.then_some("side-by-side"))}>{ figures }</div>
        </>
    }
}

/// Whether this step shows the true history and no result, so that only the seed changes it.
fn shows_truth(place: &Place) -> bool {
    (place.lesson, place.step) == (Lesson::Programs, 0)
}

pub fn panel(name: &'static str, title: &str, about: String, mut edges: Vec<Edge>, stage: Graph) -> Html {
    let (tally, remark) = (pictures::tally(&edges), pictures::thin_labels(&mut edges));
    let graph = Rc::new(Graph { title: format!("{title}: {about}"), edges, ..stage });
    html! {
        <section class="lesson-panel" aria-label={title.to_owned()}>
            <h2>{ title }{ " " }<small>{ about }</small></h2>
            <p><span class="lesson-tally">{ tally }</span>{ " " }<small>{ remark }</small></p>
            <GraphFigure {graph} {name} />
        </section>
    }
}

fn direction(place: &Place, results: &[Posterior]) -> Html {
    let result = &results[ROWS.iter().position(|&rows| rows == place.rows).unwrap_or(0)];
    let edges = pictures::found_links(&asia::network(), result);
    html! {
        <>
            { panel("links", "Found", format!("from {} rows, over the true graph", place.rows), edges, pictures::stage()) }
            <PlotFigure plot={Rc::new(pictures::directions(results, place.rows))} name="directions" />
        </>
    }
}

fn priors(place: &Place, results: &[Posterior]) -> Html {
    let [of_edges, of_order] = place.beliefs.in_words();
    let panels = [
        ("no-prior", "No prior", "the rows alone"),
        ("edge-prior", "Edge prior", of_edges),
        ("order-prior", "Order prior", of_order),
    ];
    let panels = panels.into_iter().zip(results).map(|((name, title, about), result)| {
        panel(name, title, about.to_owned(), pictures::found_edges(&asia::network(), result), pictures::stage())
    });
    panels.collect()
}

fn programs(place: &Place, results: &[Posterior]) -> Html {
    let network = family::network();
    if shows_truth(place) {
        let edges = network.edges().into_iter().map(|(from, to)| Edge::new(from, to, 1.0)).collect();
        let graph = Rc::new(Graph { title: "The true history".to_owned(), edges, ..family::stage(Some(false)) });
        return html! {
            <>
                <GraphFigure {graph} name="history" />
                <MatrixFigure matrix={Rc::new(family::features(place.seed.into()))} name="features" />
            </>
        };
    }
    let panels = [
        ("no-dates", "No dates", None),
        ("true-dates", "True dates", Some(false)),
        ("forged-date", "One forged date", Some(true)),
    ];
    let panels = panels.into_iter().zip(results).take(place.step + 1).map(|((name, title, forged), result)| {
        let about = if forged.is_some() { format!("λ = {}", place.strength) } else { "the code alone".to_owned() };
        panel(name, title, about, pictures::found_edges(&network, result), family::stage(forged))
    });
    panels.collect()
}
