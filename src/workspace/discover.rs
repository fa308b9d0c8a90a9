//! Edits to the discover study.

use std::sync::Arc;

use itertools::Itertools;

use super::Notice;
pub use crate::analysis::discover::Error;
use crate::{
    analysis::discover::{Source, Study},
    discovery::Settings,
    import::{
        Content, Item,
        known_graph::KnownGraph,
        priors::{Priors, Statement},
    },
    table::{Choices, Names, Sheets},
};

/// A change that the user makes.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Replaces the whole study, as with [`Study::simulated`].
    Load(Box<Study>),
    /// Replaces the choices about the table.
    Choices(Choices),
    /// Replaces the score, the method and the seed.
    Settings(Settings),
    /// Sets λ.
    OrderStrength(f64),
    /// Sets λ′.
    EdgeStrength(f64),
    /// Says something of a pair, in place of what was said of its order, or of that edge.
    State(Statement),
    /// Takes back what was said of the order of two variables.
    UnsayOrder(String, String),
    /// Takes back what was said of the edge from one variable to another.
    UnsayEdge(String, String),
    /// Takes back the statement at this position.
    Remove(usize),
    /// Takes back all that was said of names that are not in the table.
    RemoveStrangers,
    /// Moves a variable into a tier, counted from 0, or out of all tiers.
    Place(String, Option<usize>),
    /// Makes the tiers hard or soft.
    HardTiers(bool),
    /// Takes back every belief.
    ClearBeliefs,
    /// Removes the known graph.
    RemoveKnownGraph,
}

/// Makes a change. One that would make the hard knowledge contradict itself is refused.
pub fn apply(study: &mut Study, edit: Edit) -> Result<(), Error> {
    match edit {
        Edit::Load(loaded) => *study = *loaded,
        Edit::Choices(choices) => study.setup.choices = choices,
        Edit::Settings(settings) => study.setup.settings = settings,
        Edit::OrderStrength(strength) => study.setup.order_strength = strength,
        Edit::EdgeStrength(strength) => study.setup.edge_strength = strength,
        Edit::State(statement) => {
            unsay(priors(study), &statement.from, &statement.to, statement.claim.is_about_order());
            priors(study).statements.push(statement);
        }
        Edit::UnsayOrder(one, other) => unsay(priors(study), &one, &other, true),
        Edit::UnsayEdge(from, to) => unsay(priors(study), &from, &to, false),
        Edit::Remove(index) if index < study.setup.priors.statements.len() => {
            drop(priors(study).statements.remove(index))
        }
        Edit::Remove(_) => {}
        Edit::RemoveStrangers => remove_strangers(study),
        Edit::Place(name, tier) => place(&mut priors(study).tiers, name, tier),
        Edit::HardTiers(hard) => priors(study).hard_tiers = hard,
        Edit::ClearBeliefs => study.setup.priors = Arc::default(),
        Edit::RemoveKnownGraph => study.known_graph = None,
    }
    study.check()
}

fn priors(study: &mut Study) -> &mut Priors {
    Arc::make_mut(&mut study.setup.priors)
}

fn unsay(priors: &mut Priors, from: &str, to: &str, about_order: bool) {
    priors.statements.retain(|said| {
        let is_of_pair = (said.from == from && said.to == to) || (about_order && said.from == to && said.to == from);
        !is_of_pair || said.claim.is_about_order() != about_order
    });
}

fn place(tiers: &mut Vec<Vec<String>>, name: String, tier: Option<usize>) {
    tiers.iter_mut().for_each(|tier| tier.retain(|member| *member != name));
    if let Some(tier) = tier {
        tiers.resize(tiers.len().max(tier + 1), Vec::new());
        tiers[tier].push(name);
    }
    while tiers.pop_if(|tier| tier.is_empty()).is_some() {}
}

fn remove_strangers(study: &mut Study) {
    let columns = study.columns().to_vec();
    let columns = Names::new(&columns);
    let is_column = |name: &String| columns.position(name).is_some();
    let priors = priors(study);
    priors.statements.retain(|statement| is_column(&statement.from) && is_column(&statement.to));
    priors.tiers.iter_mut().for_each(|tier| tier.retain(is_column));
    priors.tiers.retain(|tier| !tier.is_empty());
}

/// Takes in the files of one drop that were meant for this study. Its priors files together replace the beliefs.
pub fn receive(study: &mut Study, items: Vec<Item>) -> Vec<Notice> {
    let mut notices = Vec::new();
    let (mut tables, mut priors, mut graphs) = (Vec::new(), Vec::new(), Vec::new());
    for Item { path, sha256, content } in items {
        match content {
            Ok(Content::Table(sheets)) => tables.push((path, sha256, sheets)),
            Ok(Content::Priors(read)) => priors.push((path, read)),
            Ok(Content::KnownGraph(graph)) => graphs.push((path, graph)),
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
        notices.push(Notice::Note("The priors file replaces the earlier beliefs. Undo brings them back.".to_owned()));
    }
    let mut graphs = graphs.into_iter();
    if let Some((path, graph)) = graphs.next() {
        let mut next = study.clone();
        set_known_graph(&mut next, &graph);
        match next.check_known_graph() {
            Err(error) if next.source.is_some() => notices.push(Notice::Failure(format!("{path}: {error}"))),
            _ => *study = next,
        }
    }
    notices.extend(graphs.map(|(path, _)| Notice::Failure(format!("{path}: a table has one known graph at a time"))));
    notices
}

fn take_table(study: &mut Study, path: String, sha256: String, sheets: Sheets, keeps_beliefs: bool) -> Vec<Notice> {
    let mut notices = Vec::new();
    // The beliefs and the graph of a demo are not the user's.
    if study.source.as_ref().is_some_and(|source| source.simulated) {
        *study = Study::default();
    }
    let (replaces, earlier_columns) = (study.source.is_some(), study.columns().to_vec());
    let sheet = sheets.main_sheet();
    if let several @ [_, _, ..] = sheets.outlines() {
        let names = several.iter().map(|outline| format!("\"{}\"", outline.name)).join(", ");
        notices.push(Notice::Note(format!(
            "{path} has the sheets {names}. The one in use is \"{}\".",
            several[sheet].name
        )));
    }
    // A new export of the same survey keeps the choices that were made for the last one.
    if sheets.outlines()[sheet].columns != earlier_columns {
        study.setup.choices = Choices::default();
    }
    study.setup.choices.sheet = sheet;
    study.set_source(Source { name: path.clone(), sha256, simulated: false, sheets: Some(sheets) });

    let mut respelt = study.clone();
    respelt.setup.priors = Arc::new(study.setup.priors.renamed(spelling(study)));
    if respelt.check().is_ok() {
        *study = respelt;
    }
    match check_names(study) {
        Err(_) if replaces => {
            remove_strangers(study);
            let note = format!("Beliefs about names that are not in {path} were removed. Undo brings them back.");
            notices.extend(keeps_beliefs.then_some(Notice::Note(note)));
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
            notices.push(if replaces { Notice::Note(message) } else { Notice::Failure(message) });
        }
    }
    notices
}

fn set_known_graph(study: &mut Study, graph: &KnownGraph) {
    study.known_graph = Some(Arc::new(graph.renamed(spelling(study))));
}

/// Spells a name as the table does, if the table has it.
fn spelling(study: &Study) -> impl Fn(&str) -> String {
    let columns = Names::new(study.columns());
    move |name| columns.position(name).map_or(name, |index| &study.columns()[index]).to_owned()
}

/// Beliefs may come before their table.
fn check_names(study: &Study) -> Result<(), Error> {
    if study.source.is_none() { Ok(()) } else { study.setup.resolve(study.columns(), &[]).map(drop) }
}
