//! What sets the chosen branch or family apart, and its YARA rule.

use std::rc::Rc;

use itertools::Itertools;
use stemma::{
    analysis::{
        Area, Disclosure,
        lineage::{Distinguish, NoRule, Signature},
    },
    export::Format,
    sample::View,
    text::{counted, few, printable},
};
use yew::prelude::*;

use super::{
    Props,
    answer::{Unanswered, use_job},
    lending, titles,
};
use crate::{
    exports::export,
    session::{Session, use_session},
    widgets::{Password, Table, Tabs},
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
            <p>{ subject }</p>
            <Verdict signature={Rc::clone(&signature)} {unmatched} />
            { table }
        </>
    }
}

#[derive(PartialEq, Properties)]
struct VerdictProps {
    signature: Rc<Signature>,
    /// The names of the versions that a rule may miss.
    unmatched: Vec<String>,
}

/// The rule, or why there is none. Where it needs the samples' files, it reads them or asks for them.
#[component]
fn Verdict(VerdictProps { signature, unmatched }: &VerdictProps) -> Html {
    let (session, attempt) = (use_session(), use_state_eq(|| 0_u32));
    let request = (Rc::clone(signature), session.files_at_hand(), *attempt);
    let (asked, answer) = (use_state(|| None), use_state(|| None));
    {
        let (session, asked, answer) = (session.clone(), asked.setter(), answer.setter());
        use_effect_with(request.clone(), move |request| {
            if let Err(NoRule::NeedsFiles(_)) = request.0.rule {
                let request = request.clone();
                asked.set(Some(request.clone()));
                session
                    .find_byte_patterns(Signature::clone(&request.0), move |it| answer.set(Some((request, it.rule))));
            }
        });
    }
    let again = Callback::from(move |()| attempt.set(*attempt + 1));
    let answered = answer.as_ref().filter(|(of, _)| *of == request).map(|(_, rule)| rule);
    match answered.unwrap_or(&signature.rule) {
        Ok(rule) => html! {
            <>
                <p>{ rule.sentence() }</p>
                <div class="row">{ export_button(&session, Format::Yara) }<span class="muted">{ "Try it on clean files before you deploy it." }</span></div>
                if !unmatched.is_empty() {
                    <p class="notice">{ printable(&format!("It may miss files that are packed or scrambled, such as those of {}.", few(unmatched.clone(), 3))).into_owned() }</p>
                }
            </>
        },
        Err(NoRule::NothingApart) => html! {
            <p>{ "No strings or machine code of its own set every file of it apart from the rest of the case, so there is no rule." }</p>
        },
        Err(NoRule::NeedsFiles(_)) if answered.is_none() => {
            let is_stopped = asked.as_ref() == Some(&request) && !session.is_busy();
            let state = if is_stopped { Unanswered::Stopped(again.reform(drop)) } else { Unanswered::Waiting };
            state.view(&session, "No strings set it apart. Comparing its code.")
        }
        Err(NoRule::NeedsFiles(search)) => {
            let onsubmit = session.callback(move |session, password: Option<String>| {
                password.into_iter().for_each(|password| session.add_password(password));
                again.emit(());
            });
            html! {
                <div class="stack" ondrop={lending::on_drop(&session)}>
                    { lending::wanted(&session, "No strings set this apart. For a rule that is made of its code", &search.missing) }
                    if search.is_locked { <Password {onsubmit} /> }
                </div>
            }
        }
    }
}
