//! What rules see of a script: each line as an instruction, with its names as calls. Comments are left out.

use itertools::Itertools;
use stemma_evidence::{
    Function, Hidden, Observed,
    behaviour::{Fact, RuleSet, Scan, Source, Target, Unit},
    platform::Language,
};

use super::{
    Outline,
    lexer::{Kind, Token},
};

/// A longer line is minified code, of which only the literals are strings.
const LONGEST_LINE: usize = 2000;

/// The functions of Python, JavaScript and VBScript that run a command.
const LAUNCHERS: &str = "system popen subprocess execSync execFile spawnSync Run ShellExecute";

/// A token and where it stands.
struct Placed<'a> {
    /// The index of the innermost function around it.
    function: Option<usize>,
    /// Counted from 0.
    line: usize,
    token: &'a Token<'a>,
}

pub(super) fn observe(
    language: Language,
    text: &str,
    tokens: &[Token],
    hidden: &[Hidden],
    functions: &[Function],
    outline: Option<&Outline>,
    rules: &RuleSet,
) -> Observed {
    // A hidden string counts as a literal that stands where it is encoded.
    let decoded = hidden
        .iter()
        .map(|it| Token { offset: it.address as usize, kind: Kind::Text, text: (&*it.text).into() })
        .collect_vec();
    let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).collect_vec();
    let mut placed =
        place(tokens.iter().merge_by(&decoded, |one, other| one.offset <= other.offset), functions, &line_ends);
    placed.sort_by_key(|placed| placed.function);
    let mut scan = Scan::new(rules, Source::Script, Target::default());
    for body in placed.chunk_by(|one, next| one.function == next.function) {
        let name = match body[0].function {
            Some(index) => functions[index].name.as_deref().unwrap_or("a function"),
            None => "the top level",
        };
        scan.begin(Unit { name: name.to_owned(), ..Unit::default() });
        scan.in_function(body[0].function.map(|index| functions[index].address));
        for line in body.chunk_by(|one, next| one.line == next.line) {
            let end = line_ends.get(line[0].line).copied().unwrap_or(text.len());
            let stated = outline.and_then(|outline| outline.lines.get(line[0].line));
            let number = stated.map_or(line[0].line as u64 + 1, |&number| number.into());
            let source = source(&text[..end], line);
            scan.at(number);
            if let Some(command) = command(language, line, source) {
                scan.add(Fact::Command(&command));
                scan.add_to_file_at(Fact::Command(&command), || (Some(number), false));
            }
            add_line(&mut scan, number, line, source);
        }
        scan.end_unit();
    }
    scan.finish(&[])
}

fn place<'a>(
    tokens: impl Iterator<Item = &'a Token<'a>>,
    functions: &[Function],
    line_ends: &[usize],
) -> Vec<Placed<'a>> {
    let (mut open, mut next) = (Vec::<usize>::new(), 0);
    let place = |token: &'a Token| {
        let at = token.offset as u64;
        while open.pop_if(|last| functions[*last].address + u64::from(functions[*last].size) <= at).is_some() {}
        while functions.get(next).is_some_and(|function| function.address <= at) {
            open.push(next);
            next += 1;
        }
        Placed { function: open.last().copied(), line: line_ends.partition_point(|&end| end < token.offset), token }
    };
    tokens.map(place).collect()
}

/// The source from the first of some tokens to the end of `text` or to a comment, unless it is too long. The last
/// token does not tell where it ends, as its text lacks its quotes and escapes.
fn source<'a>(text: &'a str, line: &[Placed]) -> Option<&'a str> {
    let (first, last) = (line.first()?.token.offset, line.last()?.token.offset);
    // On a line of many functions, each must not search all the rest.
    let reach = text.ceil_char_boundary(first + LONGEST_LINE + " //".len());
    let rest = text.get(last..reach)?;
    let length = [" #", " //"].iter().filter_map(|sign| rest.find(sign)).min().unwrap_or(rest.len());
    // A line can end in the blanks that are left of a blob.
    text.get(first..last + length).map(str::trim_end).filter(|source| source.len() <= LONGEST_LINE)
}

/// What a line runs: itself in a shell's script, and elsewhere the literals that it gives to a launcher.
fn command(language: Language, line: &[Placed], source: Option<&str>) -> Option<String> {
    if matches!(language, Language::Batch | Language::Shell | Language::PowerShell) {
        return source.map(|source| source.trim().to_owned());
    }
    let tokens = line.iter().map(|placed| placed.token);
    let is_launcher =
        |token: &Token| token.kind == Kind::Name && LAUNCHERS.split(' ').any(|it| it.eq_ignore_ascii_case(&token.text));
    let call = tokens.skip_while(|token| !is_launcher(token)).take_while(|token| token.syntax() != ")");
    Some(call.filter(|token| token.kind == Kind::Text).map(|token| &token.text).join(" ")).filter(|it| !it.is_empty())
}

fn add_line(scan: &mut Scan, number: u64, line: &[Placed], source: Option<&str>) {
    let texts = |kind| line.iter().filter(move |placed| placed.token.kind == kind).map(|placed| &*placed.token.text);
    for text in source.map(str::trim).into_iter().chain(texts(Kind::Text)) {
        scan.add(Fact::String(text));
        scan.add_to_file_at(Fact::String(text), || (Some(number), false));
    }
    for name in texts(Kind::Name) {
        scan.add(Fact::api(name));
    }
    for [owner, dot, member] in line.array_windows().map(|three| three.each_ref().map(|placed| placed.token)) {
        if owner.kind == Kind::Name && dot.syntax() == "." && member.kind == Kind::Name {
            scan.add(Fact::api(&format!("{}::{}", owner.text, member.text)));
        }
    }
    for value in texts(Kind::Number).filter_map(|text| text.parse().ok()) {
        scan.add(Fact::Number(None, value));
    }
    scan.end_step();
    scan.end_block();
}
