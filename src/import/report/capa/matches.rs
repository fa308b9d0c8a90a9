//! The features that matched in capa's report, put back into their functions and blocks for other rules to see.

use std::{borrow::Cow, collections::BTreeMap};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Json, Object, RuleSet};
use crate::{
    behaviour::{Arch, Fact, Field, FileFormat, Os, Scan, Source, Target, Unit},
    limits,
};

/// A function, a block and an instruction. In a run they are a process and, twice, a call.
type Place = [u64; 3];

/// A feature's type and its value.
type Feature<'a> = (Cow<'a, str>, Cow<'a, str>);

#[derive(Default)]
struct Gathered<'a> {
    /// The function that each known function or block is of.
    owners: BTreeMap<u64, u64>,
    block_rules: FxHashSet<&'a str>,
    /// Each place with the narrowest block that it is known to be in.
    in_code: BTreeMap<[u64; 2], (u64, Vec<Feature<'a>>)>,
    in_file: Vec<Feature<'a>>,
}

pub(super) fn scan<'r>(analysis: &Object, matched: &[(Cow<str>, Object)], rules: &'r RuleSet) -> Scan<'r> {
    let mut gathered = Gathered::default();
    for function in analysis.select("layout.functions").into_iter().map(Json::object) {
        let Some(start) = numbers(&function.object("address")).next() else { continue };
        let blocks = function.select("matched_basic_blocks.address");
        let blocks = blocks.into_iter().filter_map(|block| numbers(&block.object()).next());
        gathered.owners.extend(blocks.chain([start]).map(|block| (block, start)));
    }
    let is_of_block = |rule: &Object| {
        ["meta.scopes.static", "meta.scope"].iter().any(|it| rule.text(it).as_deref() == Some("basic block"))
    };
    gathered.block_rules =
        matched.iter().filter(|(_, rule)| is_of_block(rule)).map(|(name, _)| name.as_ref()).collect();
    for (name, rule) in matched {
        for [address, tree] in
            rule.select("matches").into_iter().filter_map(|pair| pair.items().into_iter().collect_array())
        {
            let block = numbers(&address.object()).next().filter(|_| gathered.block_rules.contains(&**name));
            gathered.walk(tree, block.as_slice(), 0);
        }
    }

    let [os, arch, format] = ["os", "arch", "format"].map(|key| analysis.text(key).unwrap_or_default());
    let target = Target { os: Os::named(&os), arch: Arch::named(&arch), format: FileFormat::named(&format) };
    let is_run = analysis.object("layout").has("processes");
    let mut scan = Scan::new(rules, Source::Matches, target).of_run(is_run);
    let steps = gathered.in_code.iter().map(|([function, at], (block, features))| ([*function, *block, *at], features));
    for (function, steps) in &steps.sorted_by_key(|(place, _)| *place).chunk_by(|(place, _)| place[0]) {
        let name = match target.format {
            _ if is_run => format!("process {function}"),
            Some(FileFormat::DotNet) => "the method".to_owned(),
            _ => format!("sub_{function:x}"),
        };
        scan.begin(Unit { name, address: Some(function).filter(|_| !is_run), runtime: None });
        for (_, steps) in &steps.chunk_by(|(place, _)| place[1]) {
            for (place, features) in steps {
                scan.at(place[2]);
                features.iter().unique().for_each(|feature| with_fact(feature, |fact| scan.add(fact)));
                scan.end_step();
            }
            scan.end_block();
        }
        scan.end_unit();
    }
    let strings = gathered.in_code.values().flat_map(|(_, features)| features).filter(|(kind, _)| kind == "string");
    for feature in gathered.in_file.iter().chain(strings).unique() {
        with_fact(feature, |fact| scan.add_to_file(fact, || false));
    }
    scan
}

fn numbers(address: &Object) -> impl Iterator<Item = u64> + use<> {
    address.texts("value").filter_map(|text| text.parse().ok()).collect_vec().into_iter()
}

impl<'a> Gathered<'a> {
    /// `blocks` are those in which the statements above this one matched.
    fn walk(&mut self, tree: Json<'a>, blocks: &[u64], depth: usize) {
        let tree = tree.object();
        let node = tree.object("node");
        let (statement, locations) = (node.object("statement"), tree.select("locations"));
        let feature = if node.has("feature") { node.object("feature") } else { statement.object("child") };
        let kind = feature.text("type").unwrap_or_default();
        let is_of_block = statement.text("scope").as_deref() == Some("basic block")
            || feature.text("match").is_some_and(|name| self.block_rules.contains(&*name));
        let own = locations.iter().filter(|_| is_of_block).filter_map(|it| numbers(&it.object()).next()).collect_vec();
        if tree.text("success").as_deref() == Some("true") {
            for (text, places) in tree.object("captures").0 {
                self.add(("string".into(), text), &places.items(), blocks);
            }
            let (kind, key) = match (&*kind, feature.text("access")) {
                ("property", Some(access)) => (format!("property/{access}").into(), "property"),
                ("operand number", _) => ("number".into(), "operand_number"),
                ("operand offset", _) => ("offset".into(), "operand_offset"),
                ("import", _) if feature.has("import_") => (kind.clone(), "import_"),
                ("class", _) if feature.has("class_") => (kind.clone(), "class_"),
                (key, _) => (kind.clone(), key),
            };
            feature.text(key).into_iter().for_each(|value| self.add((kind.clone(), value), &locations, blocks));
        }
        if limits::DEPTH.check(depth).is_ok() {
            let blocks = if own.is_empty() { blocks } else { &own };
            tree.select("children").into_iter().for_each(|child| self.walk(child, blocks, depth + 1));
        }
    }

    fn add(&mut self, feature: Feature<'a>, locations: &[Json], blocks: &[u64]) {
        let is_of_file = matches!(&*feature.0, "import" | "export" | "section");
        for location in locations {
            match self.place(&location.object(), blocks).filter(|_| !is_of_file) {
                Some([function, block, at]) => {
                    let (known, features) = self.in_code.entry([function, at]).or_insert((block, Vec::new()));
                    *known = block.min(*known);
                    features.push(feature.clone());
                }
                None => self.in_file.push(feature.clone()),
            }
        }
    }

    fn place(&self, location: &Object, blocks: &[u64]) -> Option<Place> {
        Some(match (&*location.text("type")?, &numbers(location).collect_vec()[..]) {
            ("absolute" | "relative", &[at]) => {
                let block = blocks.iter().copied().filter(|&block| block <= at).max();
                [*self.owners.range(..=at).next_back()?.1, block.unwrap_or(at), at]
            }
            ("dn token offset", &[method, offset]) => [method, 0, offset],
            ("call", &[_, process, thread, call]) => [process, thread << 32 | call, thread << 32 | call],
            _ => return None,
        })
    }
}

fn with_fact((kind, value): &Feature, add: impl FnOnce(Fact)) {
    let bytes = if kind == "bytes" { hex::decode(&**value).unwrap_or_default() } else { Vec::new() };
    let fact = match &**kind {
        "string" => Some(Fact::String(value)),
        "bytes" => Some(Fact::Bytes(&bytes)),
        "number" => value.parse().ok().map(|number| Fact::Number(None, number)),
        "offset" => value.parse().ok().map(|offset| Fact::Offset(None, offset)),
        "match" | "os" | "arch" | "format" => None,
        key => Field::named(key).map(|field| Fact::Name(field, value)),
    };
    if let Some(fact) = fact {
        add(fact);
    }
}
