//! What rules see of a script: each line as an instruction, with its names as calls. Comments are left out.

use itertools::Itertools;
use stemma_evidence::{
    Function, Observed,
    behaviour::{Fact, RuleSet, Scan, Source, Target, Unit},
};

use super::lexer::{Kind, Token};

/// A longer line is minified code, of which only the literals are strings.
const LONGEST_LINE: usize = 2000;

pub(super) fn observe(text: &str, tokens: &[Token], functions: &[Function], rules: &RuleSet) -> Observed {
    let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).collect_vec();
    let (mut open, mut next) = (Vec::<usize>::new(), 0);
    let places = tokens.iter().map(|token| {
        let at = token.offset as u64;
        while open.pop_if(|last| functions[*last].address + u64::from(functions[*last].size) <= at).is_some() {}
        while functions.get(next).is_some_and(|function| function.address <= at) {
            open.push(next);
            next += 1;
        }
        (open.last().copied(), line_ends.partition_point(|&end| end < token.offset), token)
    });
    let mut scan = Scan::new(rules, Source::Script, Target::default());
    for (function, tokens) in &places.sorted_by_key(|(function, ..)| *function).chunk_by(|(function, ..)| *function) {
        let name = function.map_or("the top level", |it| functions[it].name.as_deref().unwrap_or("a function"));
        scan.begin(Unit { name: name.to_owned(), ..Unit::default() });
        scan.in_function(function.map(|index| functions[index].address));
        for (line, tokens) in &tokens.chunk_by(|(_, line, _)| *line) {
            let tokens = tokens.map(|(.., token)| token).collect_vec();
            // A comment may follow the last token, whose text is not as long as its source if it has quotes.
            let (first, last) = (tokens[0].offset, tokens[tokens.len() - 1]);
            let rest = text.get(last.offset..line_ends.get(line).map_or(text.len(), |end| *end)).unwrap_or_default();
            let length = [" #", " //"].iter().filter_map(|sign| rest.find(sign)).min().unwrap_or(rest.len());
            let source = text.get(first..last.offset + length).filter(|source| source.len() <= LONGEST_LINE);
            let of_kind = |kind| tokens.iter().filter(move |token| token.kind == kind).map(|token| &*token.text);
            scan.at(line as u64 + 1);
            for text in source.map(str::trim).into_iter().chain(of_kind(Kind::Text)) {
                scan.add(Fact::String(text));
                scan.add_to_file_at(Fact::String(text), || (Some(line as u64 + 1), false));
            }
            of_kind(Kind::Name).for_each(|name| scan.add(Fact::api(name)));
            of_kind(Kind::Number).filter_map(|text| text.parse().ok()).for_each(|it| scan.add(Fact::Number(None, it)));
            scan.end_step();
            scan.end_block();
        }
        scan.end_unit();
    }
    scan.finish(&[])
}
