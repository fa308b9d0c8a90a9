//! The configuration of each copy of the chosen version.

use std::rc::Rc;

use stemma::{
    analysis::lineage::{Configuration, Configure},
    import::listing::Subject,
    sample::Part,
    text::{printable, short_names, shorten},
    workspace::{Inspection, Value, Values},
};
use yew::prelude::*;

use super::{Props, answer::use_job, files::LONGEST_ID, lending, listing::Listing, titles};
use crate::{session::use_session, widgets::Table};

const LONGEST_TEXT: usize = 260;

#[derive(PartialEq, Properties)]
pub struct CopiesProps {
    pub case: Props,
    pub version: usize,
}

#[component]
pub fn Copies(&CopiesProps { ref case, version }: &CopiesProps) -> Html {
    let (session, study) = (use_session(), case.study.clone());
    match use_job((case.evidence(), version), move || Configure::new(&study.0, version)) {
        Err(unanswered) => unanswered.view(&session, "Comparing its copies."),
        Ok(copies) if copies.is_empty() => html! { <p>{ "Its files have the same code and data." }</p> },
        Ok(copies) => html! { <Configurations key={version} {copies} /> },
    }
}

#[derive(PartialEq, Properties)]
struct ConfigurationsProps {
    copies: Rc<Vec<Configuration>>,
}

#[component]
fn Configurations(ConfigurationsProps { copies }: &ConfigurationsProps) -> Html {
    let (session, listed) = (use_session(), use_state_eq(|| None::<(String, Inspection)>));
    let read = use_state(|| None::<(Rc<Vec<Configuration>>, Rc<Values>)>);
    {
        let (session, read) = (session.clone(), read.setter());
        use_effect_with((Rc::clone(copies), session.files_at_hand()), move |(copies, _)| {
            let copies = Rc::clone(copies);
            session.read_values(copies.to_vec(), move |values| read.set(Some((copies, Rc::new(values)))));
        });
    }
    let values = read.as_ref().filter(|(of, _)| of == copies).map(|(_, values)| Rc::clone(values)).unwrap_or_default();
    let wanted = (!values.missing.is_empty())
        .then(|| lending::wanted(&session, "To see the values that are no strings", &values.missing));
    let (copies, rows, list) = (Rc::clone(copies), copies.len(), listed.setter().to_callback().reform(Some));
    let row =
        Callback::from(move |row: usize| copy(&copies[row], values.by_copy.get(row).map_or(&[], Vec::as_slice), &list));
    let listing = (*listed).clone().map(|(title, inspection)| {
        let names = inspection.files.each_ref().map(|file| file.id.clone());
        html! { <Listing {title} {names} {inspection} onclose={listed.setter().to_callback().reform(|()| None)} /> }
    });
    html! {
        <>
            <p class="muted">{ "These copies differ only in data, so they are one version. Each has these strings and values, which not all the others have." }</p>
            <Table label="Configurations" columns={titles(&["Copy", "Configuration"])} {rows} {row} page_size={12} />
            { wanted }
            { listing }
        </>
    }
}

fn copy(copy: &Configuration, values: &[Value], list: &Callback<(String, Inspection)>) -> Html {
    let Configuration { file, date, strings, first, parts } = copy;
    let text = |text: String| html! { <div><code>{ shorten(&text, LONGEST_TEXT) }</code></div> };
    let texts = strings.iter().cloned().chain(values.iter().map(Value::to_string));
    let bytes = parts.iter().map(|part| {
        let inspection = Inspection { files: [first.clone(), file.clone()], subject: Subject::Part(part.clone()) };
        let title = printable(&format!("Bytes of {}", Part::title(part))).into_owned();
        let onclick = list.reform({
            let title = title.clone();
            move |_| (title.clone(), inspection.clone())
        });
        html! { <button class="small" {onclick}>{ title }</button> }
    });
    html! {
        <>
            <td>
                <span title={printable(&file.id).into_owned()}>{ short_names([file.id.as_str()], LONGEST_ID).concat() }</span>
                <div class="muted">{ date.map(|date| date.period().day()) }</div>
            </td>
            <td class="attribute">{ for texts.map(text) }<div class="row">{ for bytes }</div></td>
        </>
    }
}
