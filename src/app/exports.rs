//! Writes an export in a worker, and offers it as a file.

use stemma::{
    analysis::{Area, Disclosure},
    export::{Export, Exported, Format},
};

use crate::{
    browser::{download, now},
    figures::png,
    session::Session,
};

/// A format, and whether its SVG is then made a PNG.
pub type Choice = (Format, bool);

pub fn export(session: &Session, (format, as_png): Choice, areas: Vec<Area>, disclosure: Disclosure) {
    let stem =
        areas.first().filter(|_| format != Format::Share && areas.len() == 1).map_or("stemma", |area| area.name());
    let job = Export { analysis: session.analysis(), format, areas, disclosure, focus: session.focus(), now: now() };
    session.run_in_turn(job, move |session, Exported { bytes, remarks }| {
        remarks.iter().for_each(|remark| session.note(remark));
        if !as_png {
            return download(&format!("{stem}.{}", format.extension()), format.media_type(), &bytes);
        }
        let session = session.clone();
        wasm_bindgen_futures::spawn_local(async move {
            match png(&String::from_utf8_lossy(&bytes)).await {
                Ok(picture) => download(&format!("{stem}.png"), "image/png", &picture),
                Err(_) => session.fail("The browser could not draw this picture as PNG. Export it as SVG."),
            }
        });
    });
}
