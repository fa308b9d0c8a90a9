//! What the families have in common.

use std::rc::Rc;

use itertools::Itertools;
use stemma::{
    analysis::lineage::{Holding, Share, SharedFunction, Source, Stock},
    text::{counted, printable, shorten},
};
use yew::prelude::*;

use super::{Props, answer::use_job, titles};
use crate::{
    session::use_session,
    widgets::{Card, Table},
};

const LONGEST_NAME: usize = 32;
const LONGEST_TEXT: usize = 160;
/// How many families, functions or strings a table shows at a time.
const PAGE: usize = 8;
/// How many cards are drawn at a time.
const CARDS: usize = 10;

#[component]
pub fn SharedCode(props: &Props) -> Html {
    let (session, study, most) = (use_session(), props.study.clone(), use_state_eq(|| CARDS));
    let content = match use_job(props.evidence(), move || Share::new(&study.0)) {
        Err(unanswered) => unanswered.view(&session, "Comparing the families."),
        Ok(_) if props.shown().families.len() < 2 => {
            html! { <p>{ "This lists what families have in common, and there are not two here." }</p> }
        }
        Ok(stocks) if stocks.is_empty() => html! { <p>{ "No two families have code in common." }</p> },
        Ok(stocks) => {
            let more = most.setter().to_callback().reform({
                let most = *most;
                move |_| most + CARDS
            });
            return html! {
                <>
                    { for (0..stocks.len().min(*most)).map(|index| card(props, &stocks, index)) }
                    if stocks.len() > *most {
                        <div class="row"><button onclick={more}>{ "Show more shared code" }</button></div>
                    }
                </>
            };
        }
    };
    html! { <Card title="Shared code">{ content }</Card> }
}

fn card(props: &Props, stocks: &Rc<Vec<Stock>>, index: usize) -> Html {
    let (stock, shown) = (&stocks[index], props.shown());
    let rows = |draw: fn(&Props, &Stock, usize) -> Html| {
        let (props, stocks) = (props.clone(), Rc::clone(stocks));
        Callback::from(move |row: usize| draw(&props, &stocks[index], row))
    };
    let places = stock.functions.first().map_or(0, |function| function.addresses.len());
    let places = stock.holdings.iter().take(places).map(|it| shown.versions[it.versions[0]].short_name.clone().into());
    let columns = titles(&["Function", "Bytes"]).into_iter().chain(places).collect_vec();
    let holders = counted(stock.holdings.len(), "family", "families");
    let families = html! {
        <Table label="Families that have it" columns={titles(&["Family", "First in", "Versions", "It has"])}
            rows={stock.holdings.len()} row={rows(holding)} page_size={PAGE} />
    };
    html! {
        <Card title={shorten(&stock.title(), 80)}>
            <p>{ format!("{} in {holders}. ", stock.amount) }{ stock.story(shown).map(|it| printable(&it).into_owned()) }</p>
            if matches!(stock.source, Source::Library(_)) {
                <details><summary>{ "Families" }</summary>{ families }</details>
            } else {
                { families }
            }
            if !stock.functions.is_empty() {
                <details>
                    <summary>{ "Largest functions" }</summary>
                    <Table label="Shared functions" {columns} rows={stock.functions.len()} row={rows(function)} page_size={PAGE} />
                </details>
            }
            if !stock.strings.is_empty() {
                <details>
                    <summary>{ "Longest strings" }</summary>
                    <Table label="Shared strings" columns={titles(&["String"])} rows={stock.strings.len()} row={rows(string)} page_size={PAGE} />
                </details>
            }
        </Card>
    }
}

fn holding(props: &Props, stock: &Stock, row: usize) -> Html {
    let (Holding { family, amount, versions }, shown) = (&stock.holdings[row], props.shown());
    let (family, date) = (&shown.families[*family], shown.versions[versions[0]].date);
    html! {
        <>
            <td>{ shorten(&family.name, LONGEST_NAME) }</td>
            <td>{ props.name(versions[0]) }{ " " }<span class="muted">{ date.map(|date| date.period().day()) }</span></td>
            <td>{ format!("{} of {}", versions.len(), family.versions.len()) }</td>
            <td>{ amount.to_string() }</td>
        </>
    }
}

fn function(_: &Props, stock: &Stock, row: usize) -> Html {
    let SharedFunction { name, size, addresses } = &stock.functions[row];
    let address = |address: &Option<u64>| html! { <td><code>{ address.map(|it| format!("{it:#x}")) }</code></td> };
    html! {
        <>
            <td class="attribute">{ name.as_ref().map_or_else(|| html! { <span class="muted">{ "no name" }</span> }, |name| html! { <code>{ shorten(name, LONGEST_TEXT) }</code> }) }</td>
            <td>{ size }</td>
            { for addresses.iter().map(address) }
        </>
    }
}

fn string(_: &Props, stock: &Stock, row: usize) -> Html {
    html! { <td class="attribute"><code>{ shorten(&stock.strings[row], LONGEST_TEXT) }</code></td> }
}
