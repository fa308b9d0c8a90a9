//! What the child of the selected edge gained and lost.

use std::rc::Rc;

use itertools::Itertools;
use stemma::{
    analysis::lineage::Compare,
    figure::Selection,
    lineage::changes::{Change, Fate},
    sample::View,
};
use yew::prelude::*;

use super::Props;
use crate::{
    session::use_session,
    widgets::{Card, Table, Tabs},
};

#[component]
pub fn Changes(props: &Props) -> Html {
    let session = use_session();
    let (found, chosen) = (use_state(|| None::<(Selection, Rc<Vec<(View, Vec<Change>)>>)>), use_state_eq(|| None));
    let study = session.analysis().lineage;
    {
        let (study, found) = (study.clone(), found.setter());
        use_effect_with((props.selected, props.result.clone()), move |(selected, _)| {
            if let Some(edge @ Selection::Edge(parent, child)) = *selected
                && let Some(job) = Compare::new(&study, parent, child)
            {
                session.run(job, move |_, changes| found.set(Some((edge, Rc::new(changes)))));
            }
        });
    }
    let Some(Selection::Edge(parent, child)) = props.selected else { return Html::default() };
    let nodes = &props.result.0.versions;
    let title = format!("From {} to {}", nodes[parent].name, nodes[child].name);
    if study.samples.is_empty() {
        return html! { <Card {title}><p class="muted">{ "This analysis was shared without its evidence." }</p></Card> };
    }
    let Some((_, views)) = found.as_ref().filter(|(edge, _)| Some(*edge) == props.selected) else {
        return Html::default();
    };
    let changed = || views.iter().enumerate().filter(|(_, (_, changes))| !changes.is_empty());
    let Some((index, (view, changes))) =
        changed().find(|(_, (view, _))| Some(*view) == *chosen).or_else(|| changed().next())
    else {
        return html! { <Card {title}><p>{ "They do not differ in any view that both have." }</p></Card> };
    };
    let tabs = changed()
        .map(|(_, (view, changes))| (*view, format!("{} ({})", view.title(), changes.len()).into()))
        .collect_vec();
    let counts = changes
        .iter()
        .map(|change| change.fate)
        .dedup_with_count()
        .map(|(count, fate)| format!("{count} {}", fate.title()));
    let has_addresses = changes.iter().any(|change| change.parent_address.or(change.child_address).is_some());
    let columns = ["Change", "Attribute", "Address in the parent", "Address in the child"].map(AttrValue::from);
    let all = Rc::clone(views);
    let row = Callback::from(move |row: usize| {
        let Change { fate, text, parent_address, child_address } = &all[index].1[row];
        let tone = match fate {
            Fate::Gained | Fate::Merged => "good",
            Fate::Borrowed => "warn",
            Fate::Edited => "",
            Fate::Lost => "bad",
        };
        let address =
            |address: &Option<u64>| html! { <td><code>{ address.map(|address| format!("{address:#x}")) }</code></td> };
        html! {
            <>
                <td><span class={classes!("badge", tone)}>{ fate.title() }</span></td>
                <td class="attribute"><code>{ text }</code></td>
                if has_addresses {
                    { address(parent_address) }{ address(child_address) }
                }
            </>
        }
    });
    html! {
        <Card {title}>
            <Tabs<View> label="Views that differ" {tabs} value={*view} onchange={chosen.setter().to_callback().reform(Some)} />
            <p>{ counts.format(", ").to_string() }</p>
            <div class="stack" key={format!("{parent} {child} {index}")}>
                <Table label="Changes" columns={columns[..if has_addresses { 4 } else { 2 }].to_vec()} rows={changes.len()} {row} page_size={15} />
            </div>
        </Card>
    }
}
