//! A whole file that has layers: its tree, and what was found in which layer.

use stemma::{
    analysis::identify::{InLayers, ShownLayer, WholeFile},
    text::{printable, shorten},
};
use yew::prelude::*;

use super::{once, table};
use crate::{same::Same, session::use_session, widgets::Card};

#[derive(PartialEq, Properties)]
pub struct WholeProps {
    pub file: Same<WholeFile>,
    /// The id of the sample whose answer is shown below.
    pub chosen: String,
    /// That sample's path, if its file may be at hand.
    pub path: Option<String>,
    pub onchoose: Callback<String>,
}

#[component]
pub fn Whole(WholeProps { file: Same(file), chosen, path, onchoose }: &WholeProps) -> Html {
    let session = use_session();
    let has_several = file.sample_count() > 1;
    let layer = |layer: &ShownLayer| {
        let name = printable(&layer.name).into_owned();
        let save = path.clone().filter(|_| layer.depth > 0).map(|path| {
            let sha256 = layer.sha256.clone();
            let save = session.callback(move |session, ()| session.save_inner(sha256.clone(), &path));
            html! { <button class="small" aria-label={format!("Save in a zip: {name}")} onclick={once(&save)}>{ "Save in a zip" }</button> }
        });
        html! {
            <li style={format!("--depth: {}", layer.depth)} class={classes!((layer.depth > 0).then_some("inner"))}>
                <div class="row">
                    if let Some(id) = layer.sample.clone().filter(|_| has_several) {
                        <button class="name" aria-pressed={(id == *chosen).to_string()}
                            onclick={once(&onchoose.reform(move |()| id.clone()))}>{ name }</button>
                    } else {
                        <strong class="wrapped">{ name }</strong>
                    }
                    if let Some((family, probability)) = &layer.family {
                        <span class="badge good">{ format!("{family} {probability:.2}") }</span>
                    }
                    <span class="muted grow">{ printable(&layer.description).into_owned() }</span>
                    { save }
                </div>
                <p class="muted">{ "SHA-256 " }<code class="wrapped">{ &layer.sha256 }</code></p>
                if let Some(gap) = &layer.gap { <p class="notice warn">{ printable(gap).into_owned() }</p> }
                if let Some(left_out) = &layer.left_out { <p class="muted">{ printable(left_out).into_owned() }</p> }
            </li>
        }
    };
    let places =
        |found: &InLayers| html! { <td class="muted">{ printable(&found.layers.join(", ")).into_owned() }</td> };
    html! {
        <Card title={format!("The whole file: {}", shorten(&file.name, 70))}>
            if has_several { <div class="summary">{ for file.summary.iter().map(|line| html! { <p>{ line }</p> }) }</div> }
            <ul class="plain layers" aria-label="Layers">{ for file.layers.iter().map(layer) }</ul>
            if has_several && !file.behaviours.is_empty() {
                { table("Behaviours by layer", &["Behaviour", "Found in"], file.behaviours.clone(), move |found| html! {
                    <><td>{ printable(&found.text).into_owned() }</td>{ places(found) }</>
                }) }
            }
            if has_several && !file.indicators.is_empty() {
                { table("Indicators by layer", &["Indicator", "Kind", "Found in"], file.indicators.clone(), move |(kind, found)| html! {
                    <><td><code>{ &found.text }</code></td><td>{ kind.title() }</td>{ places(found) }</>
                }) }
            }
        </Card>
    }
}
