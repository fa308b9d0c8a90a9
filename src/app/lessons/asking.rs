//! Lesson 6: ask about order, and then set a variable.

use std::rc::Rc;

use stemma::{
    discovery::{Posterior, Question},
    figure::Graph,
    lessons::{Place, pictures},
    network::{Evidence, asia, observe},
};
use yew::prelude::*;

use super::{Props, learning::panel};
use crate::{discover::question, figures::GraphFigure, widgets::Card};

/// The graph under the answers so far, and the next questions.
pub fn asking(props: &Props, place: &Place, result: &Posterior) -> Html {
    let names = &result.names;
    let on_answer = props.set(|place, answer| place.answers.push(answer));
    let row =
        |asked: &Question| html! { <li class="row">{ question(names, asked, *place != props.place, &on_answer) }</li> };
    let open = result.questions().into_iter().filter(Question::is_telling).take(Question::USUAL).collect::<Vec<_>>();
    let said = place.answers.iter().map(|&(earlier, later)| format!("{} before {}", names[earlier], names[later]));
    let said = said.collect::<Vec<_>>().join("; ");
    let edges = pictures::found_links(&asia::network(), result);
    html! {
        <>
            { panel("links", "Found", format!("from {} rows and your answers", place.rows), edges, pictures::stage()) }
            <Card title="What should I ask next?">
                if open.is_empty() { <p>{ "Nothing: every link that was found has its direction." }</p> }
                <ol class="plain questions">{ for open.iter().map(row) }</ol>
                if !said.is_empty() { <p>{ format!("You said: {said}.") }</p> }
            </Card>
        </>
    }
}

/// The same states of Asia, seen on the left and set on the right.
#[component]
pub fn SeeingAndDoing(props: &Props) -> Html {
    let (chosen, none) = (&props.place.evidence, &Evidence::new());
    let on_share = props.set(|place, (variable, state)| observe(&mut place.evidence, variable, state));
    let side = |name: &'static str, title: &'static str, seen: &Evidence, set: &Evidence| {
        let answer = asia::network().query_after(set, seen);
        let graph =
            Rc::new(Graph { title: title.to_owned(), ..pictures::intervention(seen, set, answer.as_ref().ok()) });
        html! {
            <section class="lesson-panel" aria-label={title}>
                <h2>{ title }{ " " }<small>{ "click a bar to change both" }</small></h2>
                if let Err(error) = answer { <p class="notice bad" role="alert">{ format!("No answer: {error}.") }</p> }
                <GraphFigure {graph} {name} on_share={on_share.clone()} />
            </section>
        }
    };
    html! {
        <div class="lesson-panels lesson-doing">{ side("seeing", "Seeing", chosen, none) }{ side("doing", "Doing", none, chosen) }</div>
    }
}
