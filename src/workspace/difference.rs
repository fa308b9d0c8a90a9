//! Says in a few words what a step of history changed.

use itertools::Itertools;

use crate::analysis::{Analysis, Area};

/// One thing that differs between two analyses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// Its study. The notes have none.
    pub area: Option<Area>,
    /// What it is, such as "the evidence".
    pub part: &'static str,
}

impl Difference {
    /// The main difference in each study's inputs, and in the notes.
    pub fn between(one: &Analysis, other: &Analysis) -> Vec<Self> {
        let of_study = |area| Some(Self { area: Some(area), part: changed_part(one, other, area)? });
        let of_notes = (one.notes != other.notes).then_some(Self { area: None, part: "the notes" });
        Area::ALL.into_iter().filter_map(of_study).chain(of_notes).collect()
    }

    /// Some differences as words, such as "the evidence in Network".
    pub fn describe(differences: &[Self]) -> String {
        let describe = |Self { area, part }: &Self| match area {
            Some(area) => format!("{part} in {}", area.title()),
            None => (*part).to_owned(),
        };
        differences.iter().map(describe).join(" and ")
    }
}

fn changed_part(one: &Analysis, other: &Analysis, area: Area) -> Option<&'static str> {
    let parts = match area {
        Area::Lineage => {
            let (one, other) = (&one.lineage, &other.lineage);
            let (setup, other_setup) = (&one.setup, &other.setup);
            vec![
                (one.samples != other.samples || one.refused != other.refused, "the files"),
                (one.clean != other.clean, "the known-clean files"),
                (one.annotations != other.annotations, "the names, tags and notes"),
                (setup.dates != other_setup.dates || setup.edited_dates != other_setup.edited_dates, "the dates"),
                (setup.priors != other_setup.priors, "the beliefs"),
                (setup.marks != other_setup.marks, "the marks on code"),
                (one.known_graph != other.known_graph, "the known history"),
                (setup != other_setup, "the settings"),
            ]
        }
        Area::Identify => {
            let (one, other) = (&one.identify, &other.identify);
            vec![
                (one.library != other.library || one.waiting_labels != other.waiting_labels, "the library"),
                (one.queries != other.queries, "the new samples"),
                (one.tasks != other.tasks, "the families' tasks"),
                (one.rules.files != other.rules.files, "your rules"),
                (one.settings != other.settings || one.plan != other.plan, "the settings"),
            ]
        }
        Area::Discover => {
            let (one, other) = (&one.discover, &other.discover);
            vec![
                (one.source != other.source, "the table"),
                (one.setup.priors != other.setup.priors, "the beliefs"),
                (one.setup.choices != other.setup.choices, "the columns"),
                (one.known_graph != other.known_graph, "the known graph"),
                (one.setup != other.setup, "the settings"),
            ]
        }
        Area::Network => {
            let (one, other) = (&one.network, &other.network);
            vec![(one.model != other.model, "the network"), (one.evidence != other.evidence, "the evidence")]
        }
    };
    parts.into_iter().find_map(|(differs, part)| differs.then_some(part))
}
