//! What rules see of a trace.

use itertools::Itertools;

use super::{listed, mnemonic};
use crate::{
    behaviour::{Call, Fact, Field, Os, RuleSet, Scan, Source, Target, Unit},
    sample::Observed,
};

/// The calls whose strings are data, and may be a piece of the sample.
const WITH_BUFFERS: [&str; 8] = ["read", "write", "pread", "pwrite", "recv", "send", "mem", "fread"];

/// The text between quotes, and that around it, in turn. The result of the call is left out.
fn pieces(arguments: &str) -> impl Iterator<Item = (bool, &str)> {
    let arguments = arguments
        .rsplit_once(" = ")
        .filter(|(before, _)| before.trim_end().ends_with(')'))
        .map_or(arguments, |it| it.0);
    let mut is_escaped = false;
    let is_quote = move |letter| {
        let is_end = letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        is_end
    };
    [false, true].into_iter().cycle().zip(arguments.split(is_quote))
}

pub(super) fn has_failed(arguments: &str) -> bool {
    arguments
        .rsplit_once(" = ")
        .is_some_and(|(_, result)| result.starts_with("-1 E") && !result.starts_with("-1 EINPROGRESS"))
}

/// The words that `execve` is given, after the program's path.
pub(super) fn command_line(arguments: &str) -> String {
    let words = pieces(arguments).take_while(|(is_text, piece)| *is_text || !piece.contains(']'));
    words.filter(|(is_text, _)| *is_text).skip(1).map(|(_, word)| word).join(" ")
}

pub(super) fn of_call<'a>(name: &'a str, arguments: &'a str) -> Call<'a> {
    let mut call = Call { api: name.into(), failed: has_failed(arguments), ..Call::default() };
    let has_buffer = WITH_BUFFERS.iter().any(|start| name.starts_with(start)) && !name.starts_with("readlink");
    call.texts.extend((name == "execve").then(|| command_line(arguments).into()));
    for (is_text, piece) in pieces(arguments) {
        if is_text {
            if has_buffer { &mut call.buffers } else { &mut call.texts }.push(piece.into());
            continue;
        }
        for word in piece.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_') {
            let is_constant =
                word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase) && word != "NULL";
            call.texts.extend(is_constant.then(|| word.into()));
            call.numbers.extend(number(word).map(|number| ("".into(), number)));
        }
    }
    call
}

/// A number as C writes it.
fn number(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => u64::from_str_radix(word, if word.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

/// Adds an instruction, and ends its block if it may jump.
fn add_instruction(scan: &mut Scan, instruction: &str) {
    let Some(name) = mnemonic(instruction) else { return };
    scan.add(Fact::Name(Field::Mnemonic, &name));
    let is_jump = name.starts_with('j') || matches!(name.as_str(), "ret" | "b") || name.starts_with("b.");
    if is_jump || matches!(name.as_str(), "call" | "bl") {
        let callee = instruction.rsplit_once('<').and_then(|(_, symbol)| symbol.split(['@', '>']).next());
        callee.filter(|symbol| !symbol.contains("+0x")).into_iter().for_each(|symbol| scan.add(Fact::api(symbol)));
    } else {
        let operands = instruction.split(" # ").next().unwrap_or_default().split([' ', ',']).skip(1);
        let constants = operands.filter_map(|operand| number(operand.trim_start_matches(['$', '#'])));
        constants.for_each(|constant| scan.add(Fact::Number(None, constant)));
    }
    scan.end_step();
    if is_jump {
        scan.end_block();
    }
}

pub(super) fn of_listing<'a>(lines: impl Iterator<Item = &'a str> + Clone, rules: &RuleSet) -> Observed {
    let format = lines.clone().take(3).find_map(|line| line.split_once("file format ")).map_or("", |it| it.1);
    let os = match format {
        _ if format.starts_with("elf") => Os::LINUX,
        _ if format.starts_with("pe") => Os::WINDOWS,
        _ => Os::Any,
    };
    let (mut scan, mut is_stub) = (Scan::new(rules, Source::Listing, Target::on(os)), false);
    for line in lines {
        if let Some((address, name)) = line.strip_suffix(">:").and_then(|heading| heading.split_once(" <")) {
            scan.end_block();
            scan.end_unit();
            scan.begin(Unit { name: name.to_owned(), address: u64::from_str_radix(address, 16).ok(), runtime: None });
            is_stub = name.contains("@plt") || name.starts_with(".plt");
        } else if let Some((address, instruction)) = listed(line).filter(|_| !is_stub) {
            scan.at(address);
            add_instruction(&mut scan, instruction);
        } else if let Some(symbol) = line.split_whitespace().next_back().filter(|_| line.contains("*UND*")) {
            scan.add_to_file(Fact::Name(Field::Import, symbol.split('@').next().unwrap_or(symbol)), || false);
        }
    }
    scan.end_block();
    scan.end_unit();
    scan.finish(&[])
}

/// A trace does not show where functions start, so the code from one call or return to the next stands for one.
pub(super) fn of_instructions<'a>(lines: impl Iterator<Item = &'a str>, rules: &RuleSet) -> Observed {
    let mut scan = Scan::new(rules, Source::Listing, Target::default()).of_run(true);
    for (line, number) in lines.zip(1..) {
        scan.at(number);
        add_instruction(&mut scan, line);
        if mnemonic(line).is_some_and(|name| matches!(name.as_str(), "call" | "ret" | "bl")) {
            scan.end_block();
            scan.end_unit();
        }
    }
    scan.end_block();
    scan.end_unit();
    scan.finish(&[])
}
