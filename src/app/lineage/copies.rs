//! The configuration of each copy of the chosen version.

use stemma::{
    analysis::lineage::{Configuration, Configure},
    import::listing::Subject,
    sample::Part,
    text::{printable, short_names, shorten},
    workspace::Inspection,
};
use yew::prelude::*;

use super::{Props, answer::use_job, files::LONGEST_ID, listing::Listing, titles};
use crate::{session::use_session, widgets::Table};

const LONGEST_TEXT: usize = 200;

#[derive(PartialEq, Properties)]
pub struct CopiesProps {
    pub case: Props,
    pub version: usize,
}

#[component]
pub fn Copies(&CopiesProps { ref case, version }: &CopiesProps) -> Html {
    let (session, study) = (use_session(), case.study.clone());
    let listed = use_state_eq(|| None::<(String, Inspection)>);
    let copies = match use_job((case.evidence(), version), move || Configure::new(&study.0, version)) {
        Err(unanswered) => return unanswered.view(&session, "Comparing its copies."),
        Ok(copies) if copies.is_empty() => return html! { <p>{ "Its files have the same code and data." }</p> },
        Ok(copies) => copies,
    };
    let (rows, list) = (copies.len(), listed.setter().to_callback().reform(Some));
    let row = Callback::from(move |row: usize| copy(&copies[row], &list));
    let listing = (*listed).clone().map(|(title, inspection)| {
        let names = inspection.files.each_ref().map(|file| file.id.clone());
        html! { <Listing {title} {names} {inspection} onclose={listed.setter().to_callback().reform(|()| None)} /> }
    });
    html! {
        <>
            <p class="muted">{ "These copies differ only in data, so they are one version. Each has these strings, which not all the others have. A value that is no string shows in its bytes." }</p>
            <Table key={version} label="Configurations" columns={titles(&["Copy", "Configuration"])} {rows} {row} page_size={12} />
            { listing }
        </>
    }
}

fn copy(copy: &Configuration, list: &Callback<(String, Inspection)>) -> Html {
    let Configuration { file, date, strings, first, parts } = copy;
    let text = |text: &String| html! { <div><code>{ shorten(text, LONGEST_TEXT) }</code></div> };
    let bytes = first.iter().flat_map(|first| parts.iter().map(move |part| (first, part))).map(|(first, part)| {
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
            <td class="attribute">{ for strings.iter().map(text) }<div class="row">{ for bytes }</div></td>
        </>
    }
}
