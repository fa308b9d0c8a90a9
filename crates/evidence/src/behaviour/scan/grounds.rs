//! The functions and strings that each match rests on, so that a finding can follow a later change of their origins.

use rustc_hash::FxHashMap;

use crate::{
    Grounds,
    behaviour::{
        Fact,
        set::{Id, Node},
    },
    vocabulary::Kind,
};

/// What a feature or a match rests on.
#[derive(Clone)]
enum Support {
    /// Any one of these.
    Grounds(Grounds),
    /// Something that has no origin, such as an import or the name of a section.
    File,
}

impl Default for Support {
    fn default() -> Self {
        Self::Grounds(Grounds::default())
    }
}

impl Support {
    fn in_function(address: Option<u64>) -> Self {
        address
            .map_or(Self::File, |address| Self::Grounds(Grounds { functions: [address].into(), ..Grounds::default() }))
    }

    fn add(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Grounds(own), Self::Grounds(more)) => {
                own.functions.extend(&more.functions);
                own.strings.extend(more.strings.iter().cloned());
            }
            _ => *self = Self::File,
        }
    }
}

/// Gathers the [`Grounds`] of one sample's matches.
#[derive(Default)]
pub(super) struct Recorder {
    /// An address in the open function.
    pub function: Option<u64>,
    /// Of the features that the file scope sees.
    features: FxHashMap<Id, Support>,
    rules: FxHashMap<u32, Support>,
}

impl Recorder {
    /// Notes a rule that matched in the open function.
    pub fn add_match(&mut self, rule: u32) {
        self.rules.entry(rule).or_default().add(&Support::in_function(self.function));
    }

    /// Notes a feature that the open function passes on to the file scope.
    pub fn pass_on(&mut self, id: Id) {
        self.features.entry(id).or_default().add(&Support::in_function(self.function));
    }

    /// Notes the features that a fact of the file scope has.
    pub fn add_fact(&mut self, fact: Fact, ids: &[Id]) {
        let string = if let Fact::String(text) = fact { Kind::String.attribute(text) } else { None };
        let support = match string {
            Some(string) if self.function.is_none() => {
                Support::Grounds(Grounds { strings: [string].into(), ..Grounds::default() })
            }
            _ => Support::in_function(self.function),
        };
        for &id in ids {
            self.features.entry(id).or_default().add(&support);
        }
    }

    /// Notes a rule that matched in the file scope, and that `gives` some features to other rules.
    pub fn add_file_match(&mut self, rule: u32, statement: &Node, gives: &[Id], holds: impl Fn(&Node) -> bool) {
        // Statements are listed before their parts, so the reverse order meets the parts first.
        let (mut statements, mut next) = (vec![(statement, None)], 0);
        while let Some(&(node, _)) = statements.get(next) {
            if let Node::AtLeast(_, parts) = node {
                statements.extend(parts.iter().filter(|part| holds(part)).map(|part| (part, Some(next))));
            }
            next += 1;
        }
        // For each statement, how many of its true parts rest on the file, and the grounds of the others.
        let mut of_parts = vec![(0, Support::default()); statements.len()];
        while let Some(((node, whole), (on_file, grounds))) = statements.pop().zip(of_parts.pop()) {
            let support = match node {
                Node::AtLeast(needed, _) if on_file < *needed => grounds,
                Node::Count(id, _, [least, _]) if *least > 0 => self.features.get(id).cloned().unwrap_or(Support::File),
                _ => Support::File,
            };
            match (whole, &support) {
                (Some(whole), Support::File) => of_parts[whole].0 += 1,
                (Some(whole), _) => of_parts[whole].1.add(&support),
                (None, _) => {
                    gives.iter().for_each(|&id| self.features.entry(id).or_default().add(&support));
                    self.rules.entry(rule).or_insert(support);
                }
            }
        }
    }

    /// Takes in what was noted of other functions.
    pub fn absorb(&mut self, other: Self) {
        other.features.iter().for_each(|(&id, support)| self.features.entry(id).or_default().add(support));
        other.rules.iter().for_each(|(&rule, support)| self.rules.entry(rule).or_default().add(support));
    }

    /// The grounds of a rule that matched, unless it rests on the file.
    pub fn grounds(&self, rule: u32) -> Option<Grounds> {
        if let Some(Support::Grounds(grounds)) = self.rules.get(&rule) { Some(grounds.clone()) } else { None }
    }
}
