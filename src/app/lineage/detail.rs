//! The chosen version, pair or family.

use itertools::Itertools;
use stemma::{
    analysis::lineage::Edit,
    beliefs::{Claim, Statement},
    export::Choice,
    figure::number,
    text::shorten,
};
use web_sys::Element;
use yew::prelude::*;

use super::{Props, annotation, apart, changes::Changes, edit_button, version};
use crate::{
    session::{Session, use_session},
    widgets::{Card, Select, Tabs},
};

/// So many options are made in no time.
const FEW_OPTIONS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Changes,
    About,
    Notes,
    Apart,
}

#[component]
pub fn Detail(props: &Props) -> Html {
    let (session, tab, top) = (use_session(), use_state_eq(|| None), use_node_ref());
    {
        let (tab, top) = (tab.setter(), top.clone());
        use_effect_with(props.chosen, move |chosen| {
            // Whoever chooses an edge wants to see what changed along it.
            if matches!(chosen, Some(Choice::Pair(..))) {
                tab.set(None);
            }
            let side = top.cast::<Element>().and_then(|top| top.parent_element());
            side.inspect(|side| side.set_scroll_top(0));
        });
    }
    let Some(choice) = props.chosen else { return Html::default() };
    let (child, study) = (*choice.scope().name(), session.analysis().lineage);
    let parent = if let Choice::Pair(parent, _) = choice { Some(parent) } else { props.tree.0.parent(child) };
    let all =
        [(Tab::Changes, "Changes"), (Tab::About, "About"), (Tab::Apart, "Signature"), (Tab::Notes, "Name and notes")];
    let (title, tabs, first) = match choice {
        Choice::Family(_) => (study.family_name(child), &all[2..], Tab::Notes),
        _ => (props.names.0[child].clone(), &all[..], if parent.is_some() { Tab::Changes } else { Tab::About }),
    };
    let value = tab.filter(|tab| tabs.iter().any(|(offered, _)| offered == tab)).unwrap_or(first);
    let tabs = tabs.iter().map(|&(tab, title)| (tab, title.into())).collect_vec();
    let actions = html! { <button onclick={props.on_choose.reform(|_| None)}>{ "Close" }</button> };
    html! {
        <div ref={top} class="details">
            <Card title={shorten(&title, 80)} {actions}>
                <Tabs<Tab> label="Details" {tabs} {value} onchange={tab.setter().to_callback().reform(Some)} />
                {match value {
                    Tab::Changes => step(&session, props, parent, child),
                    Tab::About => version::about(&session, props, child),
                    Tab::Notes => html! { <annotation::Form ..props.clone() /> },
                    Tab::Apart => html! { <apart::Apart ..props.clone() /> },
                }}
            </Card>
        </div>
    }
}

fn step(session: &Session, props: &Props, parent: Option<usize>, child: usize) -> Html {
    html! {
        <>
            <Against case={props.clone()} {parent} {child} />
            if let Some(parent) = parent {
                { edge(session, props, parent, child) }
                <Changes key={format!("{parent} {child}")} case={props.clone()} {parent} {child} />
            }
        </>
    }
}

#[derive(PartialEq, Properties)]
struct AgainstProps {
    case: Props,
    parent: Option<usize>,
    child: usize,
}

/// Chooses the version to compare with. Its thousands of options are made only once it has the focus.
#[component]
fn Against(&AgainstProps { ref case, parent, child }: &AgainstProps) -> Html {
    let is_open = use_state_eq(|| false);
    let is_listed = |it: &usize| *it != child && (*is_open || case.names.0.len() <= FEW_OPTIONS || Some(*it) == parent);
    let option = |it: usize| {
        let role = if case.tree.0.parents[child].contains(&it) { " (parent)" } else { "" };
        (Some(it), AttrValue::from(format!("{}{role}", shorten(&case.names.0[it], 60))))
    };
    let none = parent.is_none().then(|| (None, "Choose a version".into()));
    let options =
        none.into_iter().chain(case.result.0.order.iter().copied().filter(is_listed).map(option)).collect_vec();
    let onchange = case
        .on_choose
        .reform(move |it: Option<usize>| Some(it.map_or(Choice::Version(child), |it| Choice::Pair(it, child))));
    let open = Callback::from(move |()| is_open.set(true));
    html! {
        <div class="against" onfocusin={open.reform(drop)} onpointerdown={open.reform(drop)}>
            <Select<Option<usize>> label="Compare with" {options} value={parent} {onchange} />
        </div>
    }
}

fn edge(session: &Session, props: &Props, from: usize, to: usize) -> Html {
    let (analysis, result) = (session.analysis(), &props.result.0);
    let error = props.estimate().edge(from, to).map_or(0.0, |edge| edge.error);
    let contrast = match (&result.without_prior, props.look.without_prior) {
        (Some(_), true) => format!(" without the prior, and {} with it", number(result.estimate.probability(from, to))),
        (Some(without), false) => format!(", and {} without the prior", number(without.probability(from, to))),
        (None, _) => String::new(),
    };
    let [parent, child] = [from, to].map(|version| result.key_of(version).to_owned());
    let statements = &analysis.lineage.setup.priors.statements;
    let claims = [
        ((&parent, &child, Claim::Require), "confirmed"),
        ((&child, &parent, Claim::Require), "reversed"),
        ((&parent, &child, Claim::Forbid), "rejected"),
    ];
    let verdict =
        claims.into_iter().find(|(claim, _)| statements.iter().any(|it| (&it.from, &it.to, it.claim) == *claim));
    let verdict = verdict.map(|(_, word)| word);
    let require = |from: &str, to: &str| Edit::State(Statement::new(from, to, Claim::Require));
    let new_tasks = analysis.lineage.new_tasks(from, to);
    // A verdict changes the parent, and this pair must stay in view for it to be taken back.
    html! {
        <>
            <p>
                <strong>{ format!("Probability {}", number(props.estimate().probability(from, to))) }</strong>
                { (error >= 0.005).then(|| format!(" ± {}", number(error))) }{ contrast }{ ". " }
                { result.grounds(from, to).join(" ") }
            </p>
            if let Some(note) = result.reading_note(from, to) {
                <p class="notice">{ note }</p>
            }
            if !new_tasks.is_empty() {
                <p>{ format!("Tasks that appear here: {}", new_tasks.join(", ")) }</p>
            }
            if !analysis.read_only {
                <div class="row verdict" onclick={props.on_choose.reform(move |_| Some(Choice::Pair(from, to)))}>
                    if let Some(word) = verdict {
                        <span>{ format!("You {word} it.") }</span>
                        { edit_button(session, "Take back", Edit::Unsay(parent, child)) }
                    } else {
                        <span class="muted">{ "As its parent:" }</span>
                        { edit_button(session, "Confirm", require(&parent, &child)) }
                        { edit_button(session, "Reverse", require(&child, &parent)) }
                        { edit_button(session, "Reject", Edit::Part(parent, child)) }
                    }
                </div>
            }
        </>
    }
}
