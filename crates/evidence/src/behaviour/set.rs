//! Rules that are ready to be matched: each feature has a number, and each rule follows those that it names.

use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use itertools::Itertools;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Field, RuleFile, Source,
    plan::Plan,
    rule::{self, Feature, Meta, Rule, Scopes, Statement},
};

macro_rules! rule_files {
    ($($name:literal)*) => { [$(include_str!(concat!("rules/", $name, ".yml"))),*] };
}

const BUILT_IN: [&str; 13] = rule_files! {
    "collection" "command-and-control" "credential-access" "defense-evasion" "discovery" "execution" "exfiltration"
    "impact" "lateral-movement" "operations" "parts" "persistence" "privilege-escalation"
};

/// The number of a feature.
pub(super) type Id = u32;

/// A [`Statement`] over numbered features. A subscope has become a rule of its own.
pub(super) enum Node {
    AtLeast(usize, Vec<Node>),
    Not(Box<Node>),
    Count(Id, Box<str>, [u32; 2]),
}

impl Node {
    /// The features that decide it. Those under `optional` only add evidence.
    pub fn features(&self, with_optional: bool) -> Vec<Id> {
        match self {
            Self::AtLeast(0, _) if !with_optional => Vec::new(),
            Self::AtLeast(_, children) => children.iter().flat_map(|child| child.features(with_optional)).collect(),
            Self::Not(child) => child.features(with_optional),
            Self::Count(id, ..) => vec![*id],
        }
    }
}

pub(super) struct Compiled {
    pub meta: Meta,
    pub scopes: Scopes,
    pub node: Node,
    /// The `match` features that it makes true.
    pub gives: Vec<Id>,
    pub is_subscope: bool,
    /// Whether it names itself, directly or through others.
    pub is_circular: bool,
}

/// Rules to match samples against.
pub struct RuleSet {
    pub(super) is_built_in: bool,
    pub(super) rules: Vec<Compiled>,
    pub(super) features: Vec<Feature>,
    pub(super) names: [FxHashMap<Box<str>, Id>; Field::COUNT],
    pub(super) numbers: FxHashMap<(Option<u8>, u64), Id>,
    pub(super) offsets: FxHashMap<(Option<u8>, i64), Id>,
    /// The values of all numbers and offsets. Code has few of them, so one look here spares the others.
    pub(super) constants: FxHashSet<u64>,
    /// By their first byte.
    pub(super) bytes: FxHashMap<u8, Vec<Id>>,
    pub(super) basic_block: Option<Id>,
    /// The patterns of commands, by their programs. Those that have a wildcard there are under the empty name.
    pub(super) commands: FxHashMap<String, Vec<Id>>,
    /// Finds the literals of substrings and patterns, each of which is for the feature at its place in the list.
    pub(super) literals: (AhoCorasick, Vec<Id>),
    /// The patterns that have no literal.
    pub(super) unfiltered: Vec<Id>,
    plans: [OnceLock<Plan>; Source::COUNT],
}

#[derive(Default)]
struct Builder {
    rules: Vec<Compiled>,
    features: Vec<Feature>,
    ids: FxHashMap<String, Id>,
}

impl Builder {
    fn id(&mut self, feature: Feature) -> Id {
        let key = match &feature {
            Feature::Name(field, name) => format!("{} {name}", *field as u8),
            Feature::Substring(text) => format!("substring {text}"),
            Feature::Regex(text, _) => format!("regex {text}"),
            Feature::Command(pattern) => format!("command {pattern:?}"),
            Feature::Bytes(bytes) => format!("bytes {bytes:?}"),
            Feature::Number(operand, value) => format!("number {operand:?} {value}"),
            Feature::Offset(operand, value) => format!("offset {operand:?} {value}"),
            Feature::BasicBlock => String::new(),
            Feature::Unknown(what) => format!("unknown {what}"),
        };
        *self.ids.entry(key).or_insert_with(|| {
            self.features.push(feature);
            self.features.len() as Id - 1
        })
    }

    fn add(&mut self, meta: Meta, scopes: Scopes, statement: Statement, is_subscope: bool) {
        let node = self.node(statement);
        self.rules.push(Compiled { meta, scopes, node, gives: Vec::new(), is_subscope, is_circular: false });
    }

    fn node(&mut self, statement: Statement) -> Node {
        match statement {
            Statement::AtLeast(count, children) => {
                let is_all = count == children.len();
                let mut children = children.into_iter().map(|child| self.node(child)).collect_vec();
                // capa counts a feature once, however often a list repeats it.
                let mut seen = FxHashSet::default();
                children.retain(|child| match child {
                    Node::Count(id, _, range) => seen.insert((*id, *range)),
                    _ => true,
                });
                Node::AtLeast(if is_all { children.len() } else { count }, children)
            }
            Statement::Not(child) => Node::Not(Box::new(self.node(*child))),
            Statement::Count(feature, label, range) => Node::Count(self.id(feature), label.into(), range),
            Statement::Within(scopes, child) => {
                // No name in a file of YAML holds a zero.
                let name = format!("\0{}", self.features.len());
                let id = self.id(Feature::Name(Field::Match, name.clone()));
                self.add(Meta { name, is_hidden: true, ..Meta::default() }, scopes, *child, true);
                Node::Count(id, "".into(), [1, u32::MAX])
            }
        }
    }
}

impl RuleSet {
    /// The rules that Stemma comes with.
    pub fn built_in() -> &'static Arc<Self> {
        static RULES: LazyLock<Arc<RuleSet>> = LazyLock::new(|| {
            let rules = BUILT_IN.into_iter().flat_map(|text| rule::parse(text).expect("the tests read every rule"));
            Arc::new(RuleSet::compile(rules.collect(), true))
        });
        &RULES
    }

    /// The user's rules. Of two with one name, the later counts.
    pub fn new(files: &[RuleFile]) -> Self {
        let rules = files.iter().flat_map(|file| rule::parse(&file.text).unwrap_or_default());
        Self::compile(rules.rev().unique_by(|rule| rule.meta.name.clone()).collect(), false)
    }

    fn compile(rules: Vec<Rule>, is_built_in: bool) -> Self {
        let mut builder = Builder::default();
        rules.into_iter().for_each(|rule| builder.add(rule.meta, rule.scopes, rule.statement, false));
        let Builder { rules, features, .. } = builder;
        let (mut names, mut literals, mut unfiltered) = (<[FxHashMap<_, _>; _]>::default(), Vec::new(), Vec::new());
        let (mut numbers, mut offsets, mut bytes, mut basic_block) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::<_, Vec<_>>::default(), None);
        let mut commands = FxHashMap::<_, Vec<_>>::default();
        for (id, feature) in (0..).zip(&features) {
            match feature {
                Feature::Name(field, name) => _ = names[*field as usize].insert(name.as_str().into(), id),
                Feature::Substring(text) => literals.push((text, id)),
                Feature::Regex(_, pattern) if pattern.literals.is_empty() => unfiltered.push(id),
                Feature::Regex(_, pattern) => literals.extend(pattern.literals.iter().map(|text| (text, id))),
                Feature::Command(pattern) => {
                    pattern.programs().unique().for_each(|name| commands.entry(name.to_owned()).or_default().push(id));
                }
                Feature::Bytes(start) => bytes.entry(start[0]).or_default().push(id),
                Feature::Number(operand, value) => _ = numbers.insert((*operand, *value), id),
                Feature::Offset(operand, value) => _ = offsets.insert((*operand, *value), id),
                Feature::BasicBlock => basic_block = Some(id),
                Feature::Unknown(_) => {}
            }
        }
        let (texts, owners): (Vec<&String>, _) = literals.into_iter().unzip();
        let mut finder = AhoCorasick::builder();
        let finder = finder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::ContiguousNFA)).build(texts);
        Self {
            is_built_in,
            rules: in_order(rules, &names[Field::Match as usize], features.len()),
            literals: (finder.expect("the limit on rules keeps the automaton small"), owners),
            plans: Default::default(),
            constants: numbers.keys().map(|it| it.1).chain(offsets.keys().map(|it| it.1.cast_unsigned())).collect(),
            features,
            names,
            numbers,
            offsets,
            bytes,
            basic_block,
            commands,
            unfiltered,
        }
    }

    /// Whether these are the rules that Stemma comes with.
    pub fn is_built_in(&self) -> bool {
        self.is_built_in
    }

    pub(super) fn plan(&self, source: Source) -> &Plan {
        self.plans[source as usize].get_or_init(|| Plan::new(self, source, &[]))
    }

    /// The name, the techniques and the tasks of each rule that is no mere part of others.
    pub fn behaviours(&self) -> impl Iterator<Item = (&str, &[String], &[String])> {
        let shown = self.rules.iter().map(|rule| &rule.meta).filter(|meta| !meta.is_hidden);
        shown.map(|meta| (meta.name.as_str(), &meta.techniques[..], &meta.tasks[..]))
    }
}

/// Says what each rule gives, and puts it after all that give what it needs.
fn in_order(mut rules: Vec<Compiled>, matches: &FxHashMap<Box<str>, Id>, feature_count: usize) -> Vec<Compiled> {
    // The features are nodes too, so that a large namespace named by many rules adds few edges.
    let (mut edges, first_feature) = (Vec::new(), rules.len() as u32);
    for (index, rule) in (0..).zip(&mut rules) {
        let namespace = &rule.meta.namespace;
        let spaces = namespace.match_indices('/').map(|(end, _)| &namespace[..end]).chain([namespace.as_str()]);
        rule.gives =
            spaces.chain([rule.meta.name.as_str()]).filter_map(|name| matches.get(name).copied()).unique().collect();
        edges.extend(rule.gives.iter().map(|id| (first_feature + id, index)));
        edges.extend(rule.node.features(true).into_iter().map(|id| (index, first_feature + id)));
    }
    let mut graph = DiGraph::<(), ()>::new();
    (0..rules.len() + feature_count).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges);
    let mut rules = rules.into_iter().map(Some).collect_vec();
    let mut ordered = Vec::new();
    for component in kosaraju_scc(&graph) {
        let members = component.iter().filter_map(|node| rules.get_mut(node.index())?.take());
        ordered.extend(members.map(|rule| Compiled { is_circular: component.len() > 1, ..rule }));
    }
    ordered
}
