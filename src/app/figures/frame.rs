//! What every figure has around it: its table, and the buttons that save it.

use std::rc::Rc;

use itertools::Itertools;
use stemma::{
    analysis::Caution,
    figure::{Figure, with_caption},
    text::printable,
};
use yew::prelude::*;

use super::png;
use crate::{
    browser::download,
    session::{Page, use_session},
};

const PAGE: usize = 100;

/// Makes a figure's file and table when they are asked for.
#[derive(Clone, PartialEq)]
pub struct Renderers {
    pub svg: Callback<(), String>,
    /// The headings, then up to so many rows.
    pub table: Callback<usize, Vec<Vec<String>>>,
}

impl Renderers {
    pub fn of(figure: &Rc<impl Figure + 'static>) -> Self {
        let (drawn, listed) = (figure.clone(), figure.clone());
        Self {
            svg: (move |()| drawn.svg()).into(),
            table: (move |rows| listed.table().take(1 + rows).collect()).into(),
        }
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    /// The stem of the saved files' names.
    pub name: AttrValue,
    pub title: AttrValue,
    pub source: Renderers,
    /// What is under the pointer or the keyboard's cursor.
    #[prop_or_default]
    pub status: AttrValue,
    pub children: Html,
}

#[component]
pub fn Frame(Props { name, title, source, status, children }: &Props) -> Html {
    let rows = use_state(|| 0);
    let failed = use_state(|| false);
    // A saved figure keeps the cautions of the result that it shows.
    let (session, plain) = (use_session(), source.svg.clone());
    let svg = Callback::from(move |()| {
        let cautions = Page::current().area().map(|area| session.analysis().cautions(area)).unwrap_or_default();
        with_caption(&plain.emit(()), &cautions.into_iter().map(Caution::title).join(", "))
    });
    let save_svg = {
        let (name, svg) = (name.clone(), svg.clone());
        move |_| download(&format!("{name}.svg"), "image/svg+xml", svg.emit(()).as_bytes())
    };
    let save_png = {
        let (name, svg, failed) = (name.clone(), svg.clone(), failed.setter());
        move |_| {
            let (name, svg, failed) = (name.clone(), svg.emit(()), failed.clone());
            wasm_bindgen_futures::spawn_local(async move {
                failed.set(png(&svg).await.map(|bytes| download(&format!("{name}.png"), "image/png", &bytes)).is_err());
            });
        }
    };
    let show = |count: usize| {
        let rows = rows.setter();
        move |_| rows.set(count)
    };
    let table = (*rows > 0).then(|| {
        let table = source.table.emit(*rows + 1);
        let cells = |row: &[String], tag: &'static str| {
            html! { <tr>{for row.iter().map(|cell| html! { <@{tag}>{printable(cell).into_owned()}</@> })}</tr> }
        };
        html! {
            <div class="figure-table" tabindex="0" role="group" aria-label={format!("Table: {title}")}>
                <table>
                    <thead>{cells(&table[0], "th")}</thead>
                    <tbody>{for table[1..].iter().take(*rows).map(|row| cells(row, "td"))}</tbody>
                </table>
                if table.len() > *rows + 1 {
                    <button type="button" onclick={show(*rows + PAGE)}>{"Show more rows"}</button>
                }
            </div>
        }
    });
    html! {
        <figure class="figure" data-name={name} aria-label={title}>
            {children.clone()}
            <div class="figure-tools">
                <span class="figure-status" aria-live="polite">{status}</span>
                <button type="button" aria-expanded={(*rows > 0).to_string()} onclick={show(if *rows > 0 { 0 } else { PAGE })}>
                    {"Table"}
                </button>
                <button type="button" aria-label="Save as SVG" onclick={save_svg}>{"SVG"}</button>
                <button type="button" aria-label="Save as PNG" onclick={save_png}>{"PNG"}</button>
            </div>
            if *failed {
                <p role="alert">{"The browser could not make a PNG of this figure. Save it as SVG."}</p>
            }
            {table}
        </figure>
    }
}
