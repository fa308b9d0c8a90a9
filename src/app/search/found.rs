//! The matches of one new program, and the functions that it shares with the chosen one.

use stemma::{
    analysis::lineage::search::{Match, Sought},
    lineage::search::Relation,
    text::{counted, printable, shorten},
};
use yew::prelude::*;

use super::Answered;
use crate::{
    session::{Session, use_session},
    widgets::{Card, Dialog, Table, once},
};

const MATCH_COLUMNS: [&str; 6] = ["Case", "Version", "Relation", "In common", "Functions", "Open"];
const FUNCTION_COLUMNS: [&str; 6] = ["In the new sample", "Address", "In the case", "Address", "Bytes", "Similarity"];
/// The most characters of a name in a cell or a title.
const LONGEST_NAME: usize = 70;

#[derive(Clone, PartialEq, Properties)]
pub(super) struct Props {
    pub answered: Answered,
    /// The program's place among the findings.
    pub index: usize,
}

impl Props {
    fn sought(&self) -> &Sought {
        &self.answered.findings.samples[self.index]
    }

    fn case_name(&self, found: &Match) -> String {
        shorten(&self.answered.findings.cases[found.case].name, LONGEST_NAME)
    }

    /// The button that adds the program to the case of a match.
    fn opener(&self, session: &Session, found: &Match) -> Html {
        let Answered { inquiry, findings, open_case } = &self.answered;
        if findings.cases[found.case].read_only {
            return html! { <span class="muted">{ "A shared copy takes no sample." }</span> };
        }
        let case = (*open_case != Some(found.case)).then(|| inquiry.cases[found.case].clone());
        let title = if case.is_some() { "Open with this sample" } else { "Add this sample" };
        let samples = self.sought().samples.clone();
        let place = session.callback(move |session, ()| session.place(case.clone(), samples.clone()));
        html! { <button class="small" aria-label={format!("{title}: {}", self.case_name(found))} onclick={once(&place)}>{ title }</button> }
    }
}

#[component]
pub(super) fn Found(props: &Props) -> Html {
    let (session, listed) = (use_session(), use_state_eq(|| None::<usize>));
    let sought = props.sought();
    let row = {
        let (props, session, listed) = (props.clone(), session.clone(), listed.setter());
        Callback::from(move |index: usize| {
            let (matches, listed) = (&props.sought().matches, listed.clone());
            let found = &matches[index];
            let about = found.family.iter().cloned().chain(found.date.map(|date| date.day())).collect::<Vec<_>>();
            let is_first_of_case = matches[..index].iter().all(|other| other.case != found.case);
            html! {
                <>
                    <td>{ props.case_name(found) }</td>
                    <td>{ shorten(&found.name, LONGEST_NAME) }<div class="muted">{ shorten(&about.join(", "), LONGEST_NAME) }</div></td>
                    <td><span class={classes!("badge", (found.relation != Relation::Unrelated).then_some("good"))}>{ found.relation.title() }</span></td>
                    <td>{ found.in_common() }</td>
                    <td class="number">
                        if !found.functions.is_empty() {
                            <button class="link" onclick={move |_| listed.set(Some(index))}>{ counted(found.functions.len(), "function", "functions") }</button>
                        }
                    </td>
                    <td>{ is_first_of_case.then(|| props.opener(&session, found)) }</td>
                </>
            }
        })
    };
    let title = shorten(&sought.sample().id, LONGEST_NAME);
    let ids: Vec<String> = sought.samples.iter().map(|sample| sample.id.clone()).collect();
    let remove = session.callback(move |session, ()| {
        session.change_inquiry(|it| it.samples.retain(|sample| !ids.contains(&sample.id)))
    });
    let actions = html! { <button class="small" aria-label={format!("Remove {title}")} onclick={once(&remove)}>{ "Remove" }</button> };
    html! {
        <Card title={title.clone()} {actions}>
            <p role="status">{ printable(&props.answered.findings.verdict(sought)).into_owned() }</p>
            if !sought.matches.is_empty() {
                <Table label={format!("Matches of {title}")} columns={MATCH_COLUMNS.map(AttrValue::from).to_vec()} rows={sought.matches.len()} {row} page_size=10 />
            }
            if let Some(index) = listed.filter(|&index| index < sought.matches.len()) {
                { functions(props, index, Callback::from(move |()| listed.set(None))) }
            }
        </Card>
    }
}

fn functions(props: &Props, index: usize, onclose: Callback<()>) -> Html {
    let found = &props.sought().matches[index];
    let title = format!("Functions shared with {} in {}", shorten(&found.name, LONGEST_NAME), props.case_name(found));
    let (rows, props) = (found.functions.len(), props.clone());
    let row = Callback::from(move |row: usize| {
        let function = &props.sought().matches[index].functions[row];
        html! {
            <>
                <td><code>{ shorten(&function.name, LONGEST_NAME) }</code></td>
                <td class="number"><code>{ format!("{:#x}", function.address) }</code></td>
                <td><code>{ shorten(&function.name_in_case, LONGEST_NAME) }</code></td>
                <td class="number"><code>{ format!("{:#x}", function.address_in_case) }</code></td>
                <td class="number">{ function.size }</td>
                <td class="number">{ format!("{:.2}", function.similarity) }</td>
            </>
        }
    });
    html! {
        <Dialog {title} {onclose}>
            <p class="muted">{ "These are the own code of both, the largest first. Known libraries are left out." }</p>
            <Table label="Shared functions" columns={FUNCTION_COLUMNS.map(AttrValue::from).to_vec()} {rows} {row} page_size=15 />
        </Dialog>
    }
}
