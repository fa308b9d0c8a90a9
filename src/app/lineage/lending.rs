//! Asks for samples' files that are not at hand. They are only read, and join no study.

use stemma::{analysis::lineage::Original, text::printable};
use yew::prelude::*;

use crate::{
    browser::{chosen_files, dropped_files},
    session::Session,
};

/// No more files are named.
const MOST_NAMED: usize = 4;

/// The files, and a button to choose them. `purpose` starts a sentence.
pub fn wanted(session: &Session, purpose: &str, files: &[Original]) -> Html {
    let onchange = session.callback(|session, event: Event| session.lend(chosen_files(&event.target_unchecked_into())));
    let file = |it: &Original| {
        html! { <li>{ printable(&it.path).into_owned() }<div><code class="muted">{ "SHA-256 " }{ &it.sha256 }</code></div></li> }
    };
    html! {
        <>
            <p>{ format!("Stemma never stores a sample's bytes. {purpose}, give it these files again, or an archive that holds them:") }</p>
            <ul class="wanted">
                { for files.iter().take(MOST_NAMED).map(file) }
                if files.len() > MOST_NAMED { <li>{ format!("and {} more", files.len() - MOST_NAMED) }</li> }
            </ul>
            <div class="row"><label class="button"><input type="file" class="unseen" multiple=true autocomplete="off" {onchange} />{ "Choose the files" }</label></div>
        </>
    }
}

/// A listener that takes dropped files in the same way.
pub fn on_drop(session: &Session) -> Callback<DragEvent> {
    session.callback(|session, event: DragEvent| {
        event.prevent_default();
        let Some(transfer) = event.data_transfer() else { return };
        let (session, listed) = (session.clone(), dropped_files(&transfer));
        wasm_bindgen_futures::spawn_local(async move { session.lend(listed.await.files) });
    })
}
