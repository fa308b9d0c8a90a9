//! The versions with their dates.

use std::cell::RefCell;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma::{
    analysis::{Analysis, lineage::Edit},
    figure::number,
    import::timestamp,
    workspace,
};
use yew::prelude::*;

use super::{Props, edit_button, search_box, titles};
use crate::{
    browser::now,
    session::{Session, use_session},
    widgets::{Check, Meter, Select, Table, Text},
};

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Family,
    Date,
    Name,
    Doubt,
}

#[component]
pub fn Samples(props: &Props) -> Html {
    let (session, order, only_suspect) = (use_session(), use_state_eq(|| Order::Family), use_state_eq(|| false));
    let (study, result, wanted) = (&props.study.0, props.result(), props.search.trim().to_lowercase());
    let is_wanted = |&version: &usize| {
        (!*only_suspect || result.suspicion(version).is_some())
            && (wanted.is_empty() || study.is_match(version, &wanted))
    };
    let mut versions = result.order.clone();
    match *order {
        Order::Family => {}
        Order::Date => versions.sort_by_key(|&it| result.versions[it].date.map(|date| date.time)),
        Order::Name => versions.sort_by_key(|&it| props.shown().name(it)),
        Order::Doubt => {
            let doubt = |it: usize| f64::from(result.suspicion(it).is_some()) + result.estimate.wrong_date[it];
            versions.sort_by(|&one, &other| doubt(other).total_cmp(&doubt(one)));
        }
    }
    // A new date changes the order, which must not move the box that the user is typing in. So each version keeps the
    // row that it had when this order was chosen.
    let places = use_memo(*order, |_| RefCell::new(FxHashMap::<String, usize>::default()));
    let place = |&version: &usize| {
        let (mut places, key) = (places.borrow_mut(), result.key_of(version));
        let next = places.len();
        *places.entry(key.to_owned()).or_insert(next)
    };
    let nodes = versions.iter().map(|version| (place(version), *version)).sorted().map(|(_, version)| version);
    let nodes = nodes.filter(is_wanted).collect_vec();
    let suspect = format!("Only suspect dates ({})", versions.iter().filter_map(|&it| result.suspicion(it)).count());
    let orders =
        [(Order::Family, "Family"), (Order::Date, "Date"), (Order::Name, "Name"), (Order::Doubt, "Most suspect date")];
    let (rows, search, props) = (nodes.len(), search_box(&props.search), props.clone());
    let row = Callback::from(move |row: usize| sample_row(&session, &props, nodes[row]));
    let columns =
        titles(&["Family", "Sample", "Date (UTC)", "Source", "Likeliest parent", "No parent here", "Remarks"]);
    html! {
        <>
            <div class="row looks">
                { search }
                <Select<Order> label="Sort by" options={orders.map(|(order, title)| (order, title.into())).to_vec()} value={*order} onchange={order.setter().to_callback()} />
                <Check label={suspect} checked={*only_suspect} onchange={only_suspect.setter().to_callback()} />
            </div>
            <div class="stack one-line"><Table label="Samples and dates" {columns} {rows} {row} /></div>
            <p class="muted">{ "A date that you type overrules a dates file, which overrules the binary's header and then the first sighting. An empty one counts as unknown." }</p>
        </>
    }
}

fn sample_row(session: &Session, props: &Props, index: usize) -> Html {
    let (Analysis { lineage: study, read_only, .. }, result) = (session.analysis(), props.result());
    let node = &result.versions[index];
    let (name, key) = (props.shown().name(index).to_owned(), result.key_of(index).to_owned());
    // What was typed is in force before the run that follows it has ended.
    let typed = node.files.iter().find_map(|&file| study.setup.edited_dates.get(&result.files[file].key));
    let date =
        typed.copied().unwrap_or(node.date.map(|date| date.period())).map(|date| date.to_string()).unwrap_or_default();
    let onchange = session.callback(move |session, text: String| match timestamp::parse_typed(&text, now()) {
        Ok(date) => session.edit(workspace::Edit::Lineage(Edit::Date(key.clone(), date))),
        Err(error) => session.fail(format!("The date of {name}: {error}")),
    });
    let parent = props.shown().estimate().parents(index).into_iter().next().filter(|edge| edge.probability >= 0.05);
    html! {
        <>
            <td>{ node.family.map(|family| family + 1) }</td>
            <td>{ props.name(index) }</td>
            <td class="date">
                <Text key={result.key_of(index)} label={format!("Date of {}", props.shown().name(index))} value={date} {onchange} disabled={read_only || !study.setup.use_dates} />
            </td>
            <td>
                if typed.is_some() && !read_only {
                    { "edited " }{ edit_button(session, "Restore", Edit::RestoreDate(result.key_of(index).to_owned())) }
                } else {
                    { node.date.map(|date| date.source.title()) }
                }
            </td>
            <td class="parent">
                if let Some(edge) = parent {
                    { props.parent(edge.from, index) }<Meter value={edge.probability} />
                    if result.is_by_dates(edge.from, index) { <span class="muted">{ "by date" }</span> }
                }
            </td>
            <td class="number">{ number(props.shown().estimate().no_parent[index]) }</td>
            <td>
                { for node.label.iter().map(|label| html! { <span class="badge">{ format!("version {label}") }</span> }) }
                if result.has_platforms() {
                    { for node.platforms.iter().map(|platform| html! { <span class="badge">{ platform.to_string() }</span> }) }
                }
                { for result.remarks(index).into_iter().map(|remark| html! { <span class="badge warn">{ remark }</span> }) }
            </td>
        </>
    }
}
