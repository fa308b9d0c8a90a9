//! Writes an export in a worker, and offers it as a file.

use stemma::{
    analysis::{Area, Disclosure},
    export::{self, Export, ExportRule, Exported, Focus, Format},
};

use crate::{
    browser::{download, now},
    figures::save_picture,
    session::Session,
};

/// A format, and whether its SVG is then made a PNG.
pub type Choice = (Format, bool);

/// What an export for another tool holds, unless the user ticks otherwise.
pub const USUAL: Disclosure = Disclosure { names: true, values: true, evidence: false, notes: false };

/// Exports what is in view, with what is being typed.
pub fn export(session: &Session, choice: Choice, areas: Vec<Area>, disclosure: Disclosure) {
    export_for(session, choice, areas, disclosure, session.focus().choice);
}

/// The same where a rule or a list of symbols is for `subject`, and not for what is chosen in the lineage.
pub fn export_for(
    session: &Session,
    (format, as_png): Choice,
    areas: Vec<Area>,
    disclosure: Disclosure,
    subject: Option<export::Choice>,
) {
    session.once_entered(move |session| {
        let analysis = session.analysis();
        let choice = subject.filter(|subject| subject.resolve(&analysis.lineage).is_ok());
        let focus = Focus { choice, ..session.focus() };
        write(session, Export { analysis, format, areas, disclosure, focus, now: now() }, as_png);
    });
}

fn write(session: &Session, job: Export, as_png: bool) {
    let format = job.format;
    let offer = move |session: &Session, Exported { stem, bytes, remarks }| {
        remarks.iter().for_each(|remark| session.note(remark));
        match format {
            Format::Svg => save_picture(session, &stem, String::from_utf8_lossy(&bytes).into_owned(), as_png),
            _ => download(&format!("{stem}.{}", format.extension()), format.media_type(), &bytes),
        }
    };
    match job.distinguish() {
        Some(distinguish) => session.find_signature(distinguish, move |session, signature| {
            session.run_in_turn(ExportRule(job, signature), offer)
        }),
        None => session.run_in_turn(job, offer),
    }
}
