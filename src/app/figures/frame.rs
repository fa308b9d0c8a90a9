//! What every figure has around it: its table, and the buttons that save it.

use std::rc::Rc;

use stemma::{
    analysis::Area,
    export::{Caption, Format},
    figure::{Figure, with_caption},
    text::printable,
};
use yew::prelude::*;

use super::save_picture;
use crate::{
    exports::{USUAL, export},
    session::{Page, Session, use_session},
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
    /// The study whose exported picture this is, if it is one. Its buttons then save what the export dialog would.
    #[prop_or_default]
    pub exported: Option<Area>,
    /// What is under the pointer or the keyboard's cursor.
    #[prop_or_default]
    pub status: AttrValue,
    pub children: Html,
}

/// A saved figure keeps the marks of the result that it shows.
fn captioned(session: &Session, svg: &str) -> String {
    let marks = Page::current().area().map(|area| Caption::of(&session.analysis(), area).marks());
    with_caption(svg, &marks.unwrap_or_default().join(", "))
}

#[component]
pub fn Frame(Props { name, title, source, exported, status, children }: &Props) -> Html {
    let rows = use_state(|| 0);
    let session = use_session();
    let save = |as_png: bool| {
        let (name, svg, exported) = (name.clone(), source.svg.clone(), *exported);
        session.callback(move |session, _: MouseEvent| match exported {
            Some(area) => export(session, (Format::Svg, as_png), vec![area], USUAL),
            None => save_picture(session, &name, captioned(session, &svg.emit(())), as_png),
        })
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
                <button type="button" aria-label="Save as SVG" onclick={save(false)}>{"SVG"}</button>
                <button type="button" aria-label="Save as PNG" onclick={save(true)}>{"PNG"}</button>
            </div>
            {table}
        </figure>
    }
}
