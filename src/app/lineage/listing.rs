//! A function or a section of two versions, side by side.

use std::rc::Rc;

use itertools::Itertools;
use stemma::{
    import::listing::{Line, MOST_LINES, Row},
    text::{counted, printable, shorten},
    workspace::{Inspected, Inspection},
};
use yew::prelude::*;

use super::lending;
use crate::{
    session::use_session,
    widgets::{Check, Dialog, Password},
};

/// How many unchanged rows stay around a changed one.
const CONTEXT: usize = 4;
/// How many rows are drawn at a time.
const PAGE: usize = 400;

#[derive(PartialEq, Properties)]
pub struct ListingProps {
    pub title: String,
    /// The parent's and the child's.
    pub names: [String; 2],
    pub inspection: Inspection,
    pub onclose: Callback<()>,
}

/// An answer, with what the user had given since the dialog opened.
struct Outcome {
    inspected: Result<Inspected, String>,
    has_new_files: bool,
    has_new_password: bool,
}

#[component]
pub fn Listing(ListingProps { title, names, inspection, onclose }: &ListingProps) -> Html {
    let session = use_session();
    let (found, is_whole, most) = (use_state(|| None::<Rc<Outcome>>), use_state_eq(|| false), use_state_eq(|| PAGE));
    let (first_at_hand, passwords) = (*use_memo((), |()| session.files_at_hand()), use_state(|| 0_u32));
    {
        let (session, found) = (session.clone(), found.setter());
        let inputs = (inspection.clone(), session.files_at_hand(), *passwords);
        use_effect_with(inputs, move |(inspection, at_hand, passwords)| {
            let (has_new_files, has_new_password) = (*at_hand > first_at_hand, *passwords > 0);
            found.set(None);
            session.list_side_by_side(inspection.clone(), move |inspected| {
                found.set(Some(Rc::new(Outcome { inspected, has_new_files, has_new_password })));
            });
        });
    }
    let onpassword = {
        let onclose = onclose.clone();
        session.callback(move |session, password: Option<String>| {
            let Some(password) = password else { return onclose.emit(()) };
            session.add_password(password);
            passwords.set(*passwords + 1);
        })
    };
    let content = match found.as_deref() {
        None => html! { <p class="muted">{ "Reading the two files." }</p> },
        Some(Outcome { inspected: Err(cause), .. }) => {
            html! { <p class="notice bad" role="alert">{ printable(cause).into_owned() }</p> }
        }
        Some(Outcome { inspected: Ok(Inspected::Missing(files)), has_new_files, .. }) => html! {
            <>
                { lending::wanted(&session, "To see this", files) }
                if *has_new_files {
                    <p class="notice bad" role="alert">{ "What you gave does not hold the files above. A file counts only if its SHA-256 is the same." }</p>
                }
            </>
        },
        Some(Outcome { inspected: Ok(Inspected::Locked(files)), has_new_password, .. }) => html! {
            <>
                { lending::wanted(&session, "To see this", files) }
                if *has_new_password { <p class="notice bad" role="alert">{ "That password does not open the archive." }</p> }
                <Password onsubmit={onpassword} />
            </>
        },
        Some(Outcome { inspected: Ok(Inspected::Rows(rows)), .. }) => {
            let changed = rows.iter().filter(|row| row.is_changed).count();
            let is_near = |index: usize| {
                rows[index.saturating_sub(CONTEXT)..rows.len().min(index + CONTEXT + 1)].iter().any(|it| it.is_changed)
            };
            let shown = (0..rows.len()).filter(|&index| *is_whole || changed == 0 || is_near(index)).collect_vec();
            let draw = |(at, &index): (usize, &usize)| row(&rows[index], at > 0 && shown[at - 1] + 1 < index);
            let is_cut = rows
                .iter()
                .filter(|row| row.child.is_some())
                .count()
                .max(rows.iter().filter(|row| row.parent.is_some()).count())
                >= MOST_LINES;
            html! {
                <>
                    <div class="row">
                        <span class="grow">
                            { format!("{} in more than addresses.", counted(changed, "line differs", "lines differ")) }
                            { is_cut.then(|| format!(" Only the first {MOST_LINES} are listed.")) }
                        </span>
                        <Check label="Show every line" checked={*is_whole} onchange={is_whole.setter().to_callback()} />
                    </div>
                    <div class="scroll" tabindex="0" role="group" aria-label="Side by side">
                        <table>
                            <thead><tr>{ for names.iter().map(|name| html! { <th scope="col">{ shorten(name, 60) }</th> }) }</tr></thead>
                            <tbody>{ for shown.iter().enumerate().take(*most).map(draw) }</tbody>
                        </table>
                        if shown.len() > *most {
                            <button onclick={let most = most.clone(); move |_| most.set(*most + PAGE)}>{ "Show more lines" }</button>
                        }
                    </div>
                </>
            }
        }
    };
    // Files that are dropped here are for this listing, and no new samples.
    let ondrop = lending::on_drop(&session);
    html! { <div class="listing" {ondrop}><Dialog title={shorten(title, 100)} {onclose}>{ content }</Dialog></div> }
}

fn row(Row { parent, child, is_changed }: &Row, follows_gap: bool) -> Html {
    let cell = |line: &Option<Line>, class: &'static str, sign: &'static str| {
        let Some(line) = line else { return html! { <td /> } };
        html! {
            <td class={is_changed.then_some(class)}>
                <span class="muted">{ format!("{} {:x}  ", if *is_changed { sign } else { " " }, line.address) }</span>
                { shorten(&line.with_comment(), 400) }
            </td>
        }
    };
    html! { <tr class={follows_gap.then_some("gap")}>{ cell(parent, "lost", "−") }{ cell(child, "gained", "+") }</tr> }
}
