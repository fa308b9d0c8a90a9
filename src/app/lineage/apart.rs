//! What sets the chosen branch or family apart, and its YARA rule.

use std::rc::Rc;

use itertools::Itertools;
use stemma::{
    analysis::{Area, Disclosure, lineage::Distinguish},
    export::Format,
    sample::View,
    text::{counted, few, printable},
};
use yew::prelude::*;

use super::{Props, answer::use_job, titles};
use crate::{
    exports::export,
    session::{Session, use_session},
    widgets::{Table, Tabs},
};

/// A button that exports something of the chosen version or family, with names and without notes.
pub fn export_button(session: &Session, format: Format) -> Html {
    let disclosure = Disclosure { names: true, ..Disclosure::default() };
    let onclick = session.callback(move |session, _| export(session, (format, false), vec![Area::Lineage], disclosure));
    html! { <button {onclick}>{ format.title() }</button> }
}

#[component]
pub fn Apart(props: &Props) -> Html {
    let (session, view) = (use_session(), use_state_eq(|| View::Strings));
    let (Props { shown, study, .. }, scope) = (props.clone(), props.chosen.map(|choice| choice.scope()));
    let signature = match use_job((scope, props.evidence()), move || Distinguish::new(&study.0, &shown.0.tree, &scope?))
    {
        Ok(signature) => signature,
        Err(unanswered) => return unanswered.view(&session, "Comparing it with the rest of the case."),
    };
    let size = counted(signature.versions.len(), "version", "versions");
    let subject = if signature.is_family {
        format!("The family has {size}.")
    } else {
        format!("With its descendants, it makes a branch of {size}.")
    };
    let verdict = match &signature.rule[..] {
        [] => "No strings of its own set every file of it apart from the rest of the case, so there is no rule."
            .to_owned(),
        [own, rest @ ..] => {
            let anchor =
                rest.first().map(|it| format!(", and {} of {} that its family has", it.least, it.patterns.len()));
            let strings = counted(own.patterns.len(), "string", "strings");
            format!(
                "Its rule needs {} of {strings} that nothing else in the case has{}.",
                own.least,
                anchor.unwrap_or_default()
            )
        }
    };
    let unmatched = signature.unmatched.iter().map(|&it| props.shown().name(it).to_owned()).collect_vec();
    let listed =
        signature.traits.iter().position(|(it, _)| *it == *view).or((!signature.traits.is_empty()).then_some(0));
    let table = listed.map(|listed| {
        let tabs = signature.traits.iter().map(|(view, all)| (*view, format!("{} ({})", view.title(), all.len()).into())).collect_vec();
        let ((value, all), signature) = (&signature.traits[listed], Rc::clone(&signature));
        let row = Callback::from(move |row: usize| {
            html! { <td class="attribute"><code>{ printable(&signature.traits[listed].1[row]).into_owned() }</code></td> }
        });
        html! {
            <>
                <Tabs<View> label="Kinds" {tabs} value={*value} onchange={view.setter().to_callback()} />
                <div class="stack" key={format!("{scope:?} {listed}")}>
                    <Table label="What sets it apart" columns={titles(&["In all of it, and nowhere else in the case"])} rows={all.len()} {row} page_size={10} />
                </div>
            </>
        }
    });
    html! {
        <>
            <p>{ subject }{ " " }{ verdict }</p>
            if !signature.rule.is_empty() {
                <div class="row">{ export_button(&session, Format::Yara) }<span class="muted">{ "Try it on clean files before you deploy it." }</span></div>
                if !unmatched.is_empty() {
                    <p class="notice">{ printable(&format!("It misses files that are packed or scrambled, such as those of {}.", few(unmatched, 3))).into_owned() }</p>
                }
            }
            { table }
        </>
    }
}
