//! The chosen version, pair or family.

use itertools::Itertools;
use stemma::{
    analysis::lineage::{Edit, Status},
    beliefs::{Claim, Statement},
    export::Choice,
    figure::number,
    text::shorten,
};
use yew::prelude::*;

use super::{Props, annotation, answer::use_in_view, apart, changes::Changes, copies::Copies, edit_button, version};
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
    Copies,
}

#[component]
pub fn Detail(props: &Props) -> Html {
    let (session, tab, top) = (use_session(), use_state_eq(|| None), use_in_view(props.chosen));
    {
        let tab = tab.setter();
        use_effect_with(props.chosen, move |chosen| {
            // Whoever chooses an edge wants to see what changed along it.
            if matches!(chosen, Some(Choice::Pair(..))) {
                tab.set(None);
            }
        });
    }
    let Some(choice) = props.chosen else { return Html::default() };
    let (child, shown) = (*choice.scope().name(), props.shown());
    let parent = if let Choice::Pair(parent, _) = choice { Some(parent) } else { shown.tree.parent(child) };
    let has_variants = shown.versions[child].files.iter().any(|file| file.status == Status::Variant);
    let of_family = [(Tab::Apart, "Signature"), (Tab::Notes, "Name and notes")];
    let of_version = [(Tab::Changes, "Changes"), (Tab::About, "About")].into_iter();
    let all = of_version.chain(has_variants.then_some((Tab::Copies, "Copies"))).chain(of_family).collect_vec();
    let (title, tabs, first) = match choice {
        Choice::Family(_) => (shown.family_name(child), &of_family[..], Tab::Notes),
        _ => (shown.name(child), &all[..], if parent.is_some() { Tab::Changes } else { Tab::About }),
    };
    let value = tab.filter(|tab| tabs.iter().any(|(offered, _)| offered == tab)).unwrap_or(first);
    let tabs = tabs.iter().map(|&(tab, title)| (tab, title.into())).collect_vec();
    let actions = html! { <button onclick={props.on_choose.reform(|_| None)}>{ "Close" }</button> };
    html! {
        <div ref={top} class="details">
            <Card title={shorten(title, 80)} {actions}>
                <Tabs<Tab> label="Details" {tabs} {value} onchange={tab.setter().to_callback().reform(Some)} />
                {match value {
                    Tab::Changes => step(&session, props, parent, child),
                    Tab::About => version::about(props, child),
                    Tab::Copies => html! { <Copies case={props.clone()} version={child} /> },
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
    let is_listed =
        |it: &usize| *it != child && (*is_open || case.shown().versions.len() <= FEW_OPTIONS || Some(*it) == parent);
    let option = |it: usize| {
        let role = if case.shown().tree.parents[child].contains(&it) { " (parent)" } else { "" };
        (Some(it), AttrValue::from(format!("{}{role}", case.shown().versions[it].short_name)))
    };
    let none = parent.is_none().then(|| (None, "Choose a version".into()));
    let options =
        none.into_iter().chain(case.result().order.iter().copied().filter(is_listed).map(option)).collect_vec();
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
    let (shown, result) = (props.shown(), props.result());
    let error = shown.estimate().edge(from, to).map_or(0.0, |edge| edge.error);
    let contrast = match (&result.without_prior, shown.look.without_prior) {
        (Some(_), true) => format!(" without the prior, and {} with it", number(result.estimate.probability(from, to))),
        (Some(without), false) => format!(", and {} without the prior", number(without.probability(from, to))),
        (None, _) => String::new(),
    };
    let standing = shown.parents(to).find(|link| link.from == from).and_then(|link| link.standing.mark());
    let new_tasks = props.study.0.new_tasks(from, to);
    html! {
        <>
            <p>
                <strong>{ format!("Probability {}", number(shown.estimate().probability(from, to))) }</strong>
                { (error >= 0.005).then(|| format!(" ± {}", number(error))) }
                { standing.map(|mark| format!(" ({mark})")) }{ contrast }{ ". " }
                { result.grounds(from, to).join(" ") }
            </p>
            if let Some(note) = result.reading_note(from, to) {
                <p class="notice">{ note }</p>
            }
            if !new_tasks.is_empty() {
                <p>{ format!("Tasks that appear here: {}", new_tasks.join(", ")) }</p>
            }
            if !session.analysis().read_only {
                { verdict(session, props, from, to) }
            }
        </>
    }
}

/// The buttons that confirm, reverse or reject an edge, or take that back.
fn verdict(session: &Session, props: &Props, from: usize, to: usize) -> Html {
    let result = props.result();
    // A priors file may name a version by any of its files.
    let is_in =
        |key: &str, version: usize| result.versions[version].files.iter().any(|&it| result.files[it].key == key);
    let claims = [
        (from, to, Claim::Require, "confirmed"),
        (to, from, Claim::Require, "reversed"),
        (from, to, Claim::Forbid, "rejected"),
    ];
    let said = claims.into_iter().find_map(|(from, to, claim, word)| {
        let mut statements = props.study.0.setup.priors.statements.iter();
        Some((statements.find(|it| it.claim == claim && is_in(&it.from, from) && is_in(&it.to, to))?, word))
    });
    let [parent, child] = [from, to].map(|version| result.key_of(version).to_owned());
    let require = |from: &str, to: &str| Edit::State(Statement::new(from, to, Claim::Require));
    // A verdict changes the parent, and this pair must stay in view for it to be taken back.
    html! {
        <div class="row verdict" onclick={props.on_choose.reform(move |_| Some(Choice::Pair(from, to)))}>
            if let Some((statement, word)) = said {
                <span>{ format!("You {word} it.") }</span>
                { edit_button(session, "Take back", Edit::Unsay(statement.from.clone(), statement.to.clone())) }
            } else {
                <span class="muted">{ "As its parent:" }</span>
                { edit_button(session, "Confirm", require(&parent, &child)) }
                { edit_button(session, "Reverse", require(&child, &parent)) }
                { edit_button(session, "Reject", Edit::Part(parent, child)) }
            }
        </div>
    }
}
