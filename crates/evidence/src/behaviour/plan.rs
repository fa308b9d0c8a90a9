//! Which rules can be evaluated on one kind of source, and which facts make each worth evaluating.
//!
//! A feature that a source does not yield is unknown, and not absent. So it never satisfies `not` or an upper bound.

use itertools::Itertools;

use super::{
    Field, RuleSet, Source,
    rule::{Feature, Level},
    set::{Compiled, Id, Node},
};
use crate::Skipped;

/// How much a source shows of a feature.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sight {
    None,
    /// It may occur in more places than are seen.
    Partial,
    Full,
}

pub(super) struct Plan {
    /// For each feature.
    pub sights: Vec<Sight>,
    /// For each feature, the rules that may hold where it occurs, with their levels.
    pub triggered: Vec<Vec<(Level, u32)>>,
    /// For each level, the rules that may hold where none of their features occurs.
    pub always: [Vec<u32>; Level::COUNT],
    /// For each feature, whether a rule of the file scope names it.
    pub is_for_file: Vec<bool>,
    pub skipped: Vec<Skipped>,
}

fn sight(feature: &Feature, source: Source) -> Sight {
    use {Feature as F, Source as S};
    match (source, feature) {
        (_, F::Unknown(_)) => Sight::None,
        (_, F::Name(Field::Os | Field::Match, _)) => Sight::Full,
        (S::Matches, F::Name(Field::Arch | Field::Format, _)) => Sight::Full,
        (S::Matches, _) | (_, F::Name(Field::FunctionName, _)) => Sight::Partial,
        (S::Run, F::Name(Field::Arch | Field::Format | Field::Section, _)) => Sight::None,
        // Reports often leave out the file's tables.
        (S::Run | S::RunOfFile, F::Name(Field::Import | Field::Export | Field::Section, _)) => Sight::Partial,
        (S::OtherMachine | S::Listing, F::Offset(..) | F::Number(Some(_), _)) => Sight::None,
        (S::OtherMachine, F::Name(Field::Characteristic, name)) if name == "nzxor" || name == "stack string" => {
            Sight::None
        }
        (S::OtherMachine, F::Number(..)) => Sight::Partial,
        (S::Listing, F::Name(Field::Api | Field::Mnemonic | Field::Import, _) | F::Number(..)) => Sight::Partial,
        (S::Listing, _) => Sight::None,
        (S::Managed, F::Name(Field::Class | Field::Namespace, _)) => Sight::Partial,
        (S::Managed, F::Name(Field::Property | Field::PropertyRead | Field::PropertyWrite, _)) => Sight::Partial,
        _ => Sight::Full,
    }
}

fn describe(feature: &Feature, source: Source) -> String {
    let what = match feature {
        Feature::Unknown(what) => return format!("needs {what}, which Stemma does not support"),
        Feature::Name(Field::Match, name) => return format!("needs \"{name}\", which is skipped or not loaded"),
        Feature::Regex(text, _) if source != Source::Listing => return format!("needs {text}, which took too long"),
        Feature::Name(Field::Characteristic, name) => name,
        Feature::Offset(..) => "offsets",
        Feature::Number(..) => "the positions of operands",
        Feature::Bytes(_) => "bytes",
        Feature::BasicBlock => "basic blocks",
        Feature::Name(Field::String, _) | Feature::Substring(_) | Feature::Regex(..) | Feature::Command(_) => "strings",
        Feature::Name(..) => "the file's headers and tables",
    };
    format!("needs {what}, which Stemma does not extract from {}", source.title())
}

impl Plan {
    /// The plan for a source, without the patterns that `ran_out` of time.
    pub fn new(set: &RuleSet, source: Source, ran_out: &[Id]) -> Self {
        let count = set.features.len();
        let mut plan = Self {
            sights: set.features.iter().map(|feature| sight(feature, source)).collect(),
            triggered: vec![Vec::new(); count],
            always: Default::default(),
            is_for_file: vec![false; count],
            skipped: Vec::new(),
        };
        ran_out
            .iter()
            .chain(set.names[Field::Match as usize].values())
            .for_each(|&id| plan.sights[id as usize] = Sight::None);
        // For each `match` feature, whether a rule gives it, and why the subscope that it stands for is not seen in
        // full.
        let (mut is_given, mut causes) = (vec![false; count], vec![None::<String>; count]);
        for (index, rule) in (0..).zip(&set.rules) {
            let level = rule.scopes[usize::from(source.is_run())];
            let needed = level.map(|_| rule.node.features(false)).unwrap_or_default();
            let least = needed.iter().map(|&id| plan.sights[id as usize]).min().unwrap_or(Sight::Full);
            let lacks_code = source == Source::Undecoded && level.is_some_and(|level| level < Level::File);
            let is_skipped = level.is_some() && (rule.is_circular || lacks_code || !plan.can_be(&rule.node, true));
            let lacking = needed.iter().find_map(|&id| {
                let is_unseen = plan.sights[id as usize] == Sight::None;
                causes[id as usize].clone().or_else(|| is_unseen.then(|| describe(&set.features[id as usize], source)))
            });
            let cause = match lacking {
                _ if rule.is_circular => Some("needs itself, through the rules that it names".to_owned()),
                _ if lacks_code => Some("needs code, which Stemma cannot decode in this file".to_owned()),
                None if is_skipped && least < Sight::Full => {
                    Some(format!("needs to know that something is absent, which {} cannot show", source.title()))
                }
                None if level.is_none() && !rule.is_subscope => Some(format!("has no scope for {}", source.title())),
                cause => cause,
            };
            let own = if is_skipped { Sight::None } else { least.max(Sight::Partial) };
            for id in rule.gives.iter().map(|&id| id as usize) {
                let is_mixed = std::mem::replace(&mut is_given[id], true) && plan.sights[id] != own;
                plan.sights[id] = if is_mixed { Sight::Partial } else { own };
                causes[id] = cause.clone().filter(|_| rule.is_subscope);
            }
            if let Some(cause) = cause.filter(|_| !rule.is_subscope && !set.is_built_in) {
                plan.skipped.push(Skipped {
                    rule: rule.meta.name.clone(),
                    cause,
                    in_part: level.is_some() && !is_skipped,
                });
            }
            level.filter(|_| !is_skipped).into_iter().for_each(|level| plan.schedule(set, rule, (level, index)));
        }
        plan.skipped.sort_by(|one, other| (one.in_part, &one.rule).cmp(&(other.in_part, &other.rule)));
        plan
    }

    fn schedule(&mut self, set: &RuleSet, rule: &Compiled, (level, index): (Level, u32)) {
        match triggers(&rule.node, &set.features) {
            Some((_, ids)) => ids.into_iter().unique().for_each(|id| self.triggered[id as usize].push((level, index))),
            None => self.always[level as usize].push(index),
        }
        if level == Level::File {
            rule.node.features(true).into_iter().for_each(|id| self.is_for_file[id as usize] = true);
        }
    }

    /// Whether some sample could show beyond doubt that a statement is true, or that it is false.
    fn can_be(&self, node: &Node, truth: bool) -> bool {
        match node {
            Node::AtLeast(count, children) => {
                let able = children.iter().filter(|child| self.can_be(child, truth)).count();
                if truth { able >= *count } else { able + count > children.len() }
            }
            Node::Not(child) => self.can_be(child, !truth),
            &Node::Count(id, _, [least, most]) => {
                let sight = self.sights[id as usize];
                let (is_seen, is_whole) = (sight > Sight::None, sight == Sight::Full);
                match truth {
                    true => (least == 0 || is_seen) && (most == u32::MAX || is_whole),
                    false => (least > 0 && is_whole) || (most < u32::MAX && is_seen),
                }
            }
        }
    }
}

/// The rarest features of which one occurs wherever a statement holds, with a guess at how common they are together.
fn triggers(node: &Node, features: &[Feature]) -> Option<(u32, Vec<Id>)> {
    match node {
        Node::Count(id, _, [1..=u32::MAX, _]) => {
            let commonness = match &features[*id as usize] {
                Feature::Name(field, _) if field.is_global() => return None,
                Feature::Name(Field::Mnemonic, _) | Feature::BasicBlock => 1000,
                Feature::Number(_, ..=0x100) | Feature::Offset(_, ..=0x100) => 500,
                Feature::Name(Field::Characteristic | Field::Match, _) => 100,
                _ => 1,
            };
            Some((commonness, vec![*id]))
        }
        Node::AtLeast(count @ 1.., children) => {
            // However the children hold, one of any this many is among them.
            let enough = (children.len() + 1).saturating_sub(*count);
            let rarest = children.iter().filter_map(|child| triggers(child, features)).k_smallest(enough).collect_vec();
            let commonness = rarest.iter().fold(0, |sum: u32, (commonness, _)| sum.saturating_add(*commonness));
            (rarest.len() == enough).then(|| (commonness, rarest.into_iter().flat_map(|(_, ids)| ids).collect()))
        }
        _ => None,
    }
}
