//! Takes in a table, priors files and a known graph.

use std::sync::Arc;

use itertools::Itertools;

use super::{
    DiscoverStudy, Error, TableFile,
    edit::{priors, remove_strangers},
    simulated::graph_of,
};
use crate::{
    analysis::Notice,
    beliefs::{KnownGraph, Priors},
    import::{Content, Item},
    table::{Names, Sheets, Treatment},
};

/// Takes in the files of one drop that were meant for this study. Its priors files together replace the beliefs.
pub(super) fn receive(study: &mut DiscoverStudy, items: Vec<Item>) -> Vec<Notice> {
    let mut notices = Vec::new();
    let (mut tables, mut priors, mut graphs) = (Vec::new(), Vec::new(), Vec::new());
    for Item { path, sha256, content, .. } in items {
        match content {
            Ok(Content::Table(sheets)) => tables.push((path, sha256, sheets)),
            Ok(Content::Priors(read)) => priors.push((path, read)),
            Ok(Content::KnownGraph(graph)) => graphs.push((path, graph)),
            Ok(Content::Network(network)) => graphs.push((path, graph_of(&network, &network.names()))),
            _ => {}
        }
    }
    for (index, (path, sha256, sheets)) in tables.into_iter().enumerate() {
        match index {
            0 => notices.extend(take_table(study, path, sha256, sheets, priors.is_empty())),
            _ => notices.push(Notice::Failure(format!("{path}: only one table can be open at a time"))),
        }
    }
    let beliefs = study.setup.priors.clone();
    let mut taken = Priors::default();
    for (path, read) in priors {
        let mut next = study.clone();
        next.setup.priors = Arc::new(taken.clone());
        self::priors(&mut next).merge(read.renamed(spelling(study)));
        match next.check().and_then(|()| check_names(&next)) {
            Ok(()) => (taken, *study) = ((*next.setup.priors).clone(), next),
            Err(error) => notices.push(Notice::Failure(format!("{path}: {error}"))),
        }
    }
    if !beliefs.is_empty() && study.setup.priors != beliefs {
        notices.push(Notice::Removed("The priors file replaced the earlier beliefs.".to_owned()));
    }
    let mut graphs = graphs.into_iter();
    if let Some((path, graph)) = graphs.next() {
        let mut next = study.clone();
        set_known_graph(&mut next, &graph);
        match next.check_known_graph() {
            Err(error) if next.source.is_some() => notices.push(Notice::Failure(format!("{path}: {error}"))),
            _ => {
                let replaces = study.known_graph.is_some() && study.known_graph != next.known_graph;
                notices.extend(replaces.then(|| Notice::Removed(format!("{path} replaced the earlier known graph."))));
                *study = next;
            }
        }
    }
    notices.extend(graphs.map(|(path, _)| Notice::Failure(format!("{path}: a table has one known graph at a time"))));
    notices
}

fn take_table(
    study: &mut DiscoverStudy,
    path: String,
    sha256: String,
    sheets: Sheets,
    keeps_beliefs: bool,
) -> Vec<Notice> {
    let mut notices = Vec::new();
    match &study.source {
        // Its result and choices still hold.
        Some(source) if source.sha256 == sha256 => return notices,
        Some(source) => notices.push(Notice::Replaced(format!("{path} replaced the table {}.", source.name))),
        None => {}
    }
    let replaces = study.source.is_some();
    // A new export of a workbook opens at the sheet that was in use.
    let in_use = study.outline().and_then(|earlier| sheets.outlines().iter().position(|own| own.name == earlier.name));
    let was_chosen = study.sheets().is_some_and(|earlier| earlier.main_sheet() != study.setup.choices.sheet);
    let sheet = in_use.filter(|_| was_chosen).unwrap_or_else(|| sheets.main_sheet());
    if let several @ [_, _, ..] = sheets.outlines() {
        let names = several.iter().map(|outline| format!("\"{}\"", outline.name)).join(", ");
        notices.push(Notice::Note(format!("{path} has the sheets {names}. One is used at a time.")));
    }
    notices.extend(carry_choices(study, &path, &sheets.outlines()[sheet].columns));
    study.setup.choices.sheet = sheet;
    study.set_source(TableFile { name: path.clone(), sha256, simulated: false, sheets: Some(sheets) });

    let mut respelt = study.clone();
    respelt.setup.priors = Arc::new(study.setup.priors.renamed(spelling(study)));
    if respelt.check().is_ok() {
        *study = respelt;
    }
    match check_names(study) {
        Err(_) if replaces => {
            remove_strangers(study);
            let note = format!("Beliefs about names that are not in {path} were removed.");
            notices.extend(keeps_beliefs.then_some(Notice::Removed(note)));
        }
        Err(error) if keeps_beliefs => notices.push(Notice::Failure(format!("The beliefs do not fit {path}: {error}"))),
        Ok(()) if replaces && keeps_beliefs && !study.setup.priors.is_empty() => {
            notices.push(Notice::Note(format!("The beliefs that were stated earlier apply to {path} too.")));
        }
        _ => {}
    }
    if let Some(graph) = study.known_graph.clone() {
        set_known_graph(study, &graph);
        if let Err(error) = study.check_known_graph() {
            study.known_graph = None;
            let message = format!("The known graph does not fit {path}, so it was removed: {error}");
            notices.push(if replaces { Notice::Removed(message) } else { Notice::Failure(message) });
        }
    }
    notices
}

/// Keeps the choices for a table that shares columns with the one in use, as a new export of a survey does, and tells
/// what was kept and what was not.
fn carry_choices(study: &mut DiscoverStudy, path: &str, columns: &[String]) -> Vec<Notice> {
    let names = Names::new(columns);
    let shares_a_column = study.columns().iter().any(|column| names.position(column).is_some());
    let is_simulated = study.source.as_ref().is_some_and(|source| source.simulated);
    let choices = &mut study.setup.choices;
    if is_simulated {
        // These states came with the simulation, and real rows may have others.
        choices.columns.retain(|_, column| !matches!(column.treatment, Treatment::Declared(_)));
    }
    if !shares_a_column {
        let removed = format!("{path} has none of the earlier table's columns, so the choices for those were removed.");
        return Vec::from_iter(std::mem::take(choices).are_made().then_some(Notice::Removed(removed)));
    }
    let mut notices = Vec::new();
    let lacking = choices.keep_columns(columns);
    if !lacking.is_empty() {
        let lacking = lacking.join(", ");
        notices
            .push(Notice::Removed(format!("The choices for columns that are not in {path} were removed: {lacking}.")));
    }
    if choices.are_made() {
        notices.push(Notice::Note(format!("The choices that were made for the earlier table apply to {path} too.")));
    }
    notices
}

fn set_known_graph(study: &mut DiscoverStudy, graph: &KnownGraph) {
    study.known_graph = Some(Arc::new(graph.renamed(spelling(study))));
}

/// Spells a name as the table does, if the table has it.
fn spelling(study: &DiscoverStudy) -> impl Fn(&str) -> String {
    let columns = Names::new(study.columns());
    move |name| columns.position(name).map_or(name, |index| &study.columns()[index]).to_owned()
}

/// Beliefs may come before their table.
fn check_names(study: &DiscoverStudy) -> Result<(), Error> {
    if study.source.is_none() { Ok(()) } else { study.setup.resolve(study.columns(), &[]).map(drop) }
}
