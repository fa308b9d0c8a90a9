//! Logs of calls (strace, ltrace) and of instructions (objdump, or one instruction a line).

mod facts;

use std::{collections::BTreeMap, sync::LazyLock};

use iced_x86::Mnemonic;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Options, ReadError};
use crate::{
    behaviour::{Os, RuleSet, Run, Started, Target},
    sample::{
        Observed, Sample, SampleFormat,
        vocabulary::{Collector, Kind},
    },
};

/// How many lines are looked at to tell what a text is.
const OPENING_LINES: usize = 200;

/// Reads a trace, or gives `None` for other text.
pub fn read(text: &str, options: &Options) -> Result<Option<Sample>, ReadError> {
    let lines = || text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let opening: Vec<&str> = lines().take(OPENING_LINES).collect();
    let count = |fits: fn(&str) -> bool| opening.iter().filter(|line| fits(line)).count();
    let mut collector = Collector::default();
    let (format, observed) = if opening.iter().take(3).any(|line| line.contains(":     file format "))
        || 2 * count(|line| listed_instruction(line).is_some_and(|name| is_known(&name))) > opening.len()
    {
        read_listing(lines(), &mut collector);
        (SampleFormat::ObjdumpListing, facts::of_listing(lines(), options.rules()))
    } else if 2 * count(|line| call(line).is_some()) > opening.len() && count(|line| line.contains(" = ")) > 0 {
        (SampleFormat::CallTrace, read_calls(lines(), &mut collector, options.rules()))
    } else if opening.len() > 1
        && 5 * count(|line| mnemonic(line).is_some_and(|name| is_known(&name))) >= 4 * opening.len()
    {
        add_pairs(lines().filter_map(mnemonic), &mut collector);
        (SampleFormat::InstructionTrace, facts::of_instructions(lines(), options.rules()))
    } else {
        return Ok(None);
    };
    let observed = Observed { run_names: collector.run_names(), ..observed };
    let features = collector.finish();
    if features.views.is_empty() {
        return Err(ReadError::Unusable(format!("this {format} has no instructions; make one with `objdump -d`")));
    }
    Ok(Some(Sample::new(format, &features).observing(&observed)))
}

fn read_calls<'a>(lines: impl Iterator<Item = &'a str>, collector: &mut Collector, rules: &RuleSet) -> Observed {
    let (mut processes, mut run) = (BTreeMap::<&str, Vec<(&str, &str)>>::new(), Run::new(rules, Target::on(Os::LINUX)));
    let (mut launcher, mut parents) = (None, BTreeMap::new());
    for Call { process, name, arguments } in lines.filter_map(call) {
        processes.entry(process).or_default().push((name, arguments));
        if ["clone", "clone3", "fork", "vfork"].contains(&name) {
            parents.extend(arguments.rsplit_once(" = ").map(|(_, child)| (child, process)));
        }
        let path = arguments.split('"').nth(1).unwrap_or_default();
        let writes = ["O_WRONLY", "O_RDWR", "\"w", "\"a\""].iter().any(|mode| arguments.contains(mode));
        let kind = match name {
            "open" | "openat" | "fopen" | "fopen64" if writes => Kind::FileWrite,
            "open" | "openat" | "fopen" | "fopen64" => Kind::FileOpen,
            "creat" | "mkdir" | "mkdirat" => Kind::FileWrite,
            "unlink" | "unlinkat" | "rmdir" => Kind::FileDelete,
            "connect" if arguments.contains("AF_INET") => Kind::Host,
            "getaddrinfo" | "gethostbyname" => Kind::Host,
            "execve" if processes.len() > 1 || processes[process].len() > 1 => Kind::Process,
            // The first of them starts the sample itself, under whatever name it was given.
            "execve" => {
                collector.mask_file(path.rsplit('/').next().unwrap_or(path));
                launcher = Some(process);
                continue;
            }
            _ => continue,
        };
        collector.add(kind, path);
        match kind {
            _ if facts::has_failed(arguments) && kind != Kind::Host => {}
            Kind::FileWrite if name.starts_with("mkdir") => {}
            Kind::Process => run.event(Kind::Command, &facts::command_line(arguments)),
            _ => run.event(kind, path),
        }
    }
    for (process, calls) in processes {
        collector.add_calls(calls.iter().map(|(name, _)| *name));
        let own = calls.into_iter().skip(usize::from(launcher == Some(process)));
        run.start(Started { id: process, parent: parents.get(process).unwrap_or(&""), ..Started::default() });
        run.calls([own.map(|(name, arguments)| facts::of_call(name, arguments))]);
    }
    run.finish(&[])
}

struct Call<'a> {
    process: &'a str,
    name: &'a str,
    arguments: &'a str,
}

/// The call that a line begins. The `resumed` half of a split call, a signal and an exit begin none.
fn call(line: &str) -> Option<Call<'_>> {
    let (head, arguments) = line.split_once('(')?;
    let (prefixes, name) = head.rsplit_once([' ', '\t']).unwrap_or(("", head));
    // ltrace can name the calling library before a call, and the called one after it.
    let name = name.rsplit("->").next()?.split('@').next()?;
    let name = name.strip_prefix("SYS_").unwrap_or(name);
    let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    // Before it stand only process ids, times and addresses.
    let prefixes = prefixes.strip_prefix("[pid").unwrap_or(prefixes);
    let is_prefix = |word: &str| word.starts_with(|first: char| first.is_ascii_digit() || first == '[');
    let first = prefixes.split_whitespace().next().unwrap_or_default();
    let process = first.split([']', '<']).next().filter(|id| id.parse::<u32>().is_ok()).unwrap_or_default();
    (is_name && prefixes.split_whitespace().all(is_prefix)).then_some(Call { process, name, arguments })
}

fn read_listing<'a>(lines: impl Iterator<Item = &'a str> + Clone, collector: &mut Collector) {
    add_pairs(lines.clone().filter_map(listed_instruction), collector);
    for line in lines.filter(|line| line.contains("*UND*")) {
        let symbol = line.split_whitespace().next_back().unwrap_or_default();
        collector.add(Kind::Import, symbol.split('@').next().unwrap_or(symbol));
    }
}

/// The mnemonic in `address:<tab>bytes<tab>instruction`, where the bytes may be left out.
fn listed_instruction(line: &str) -> Option<String> {
    mnemonic(listed(line)?.1)
}

/// The address and the instruction in such a line.
fn listed(line: &str) -> Option<(u64, &str)> {
    let (address, rest) = line.split_once(":\t")?;
    let address = u64::from_str_radix(address.trim(), 16).ok()?;
    let is_bytes = |field: &&str| {
        field.split_whitespace().all(|word| matches!(word.len(), 2 | 8) && u32::from_str_radix(word, 16).is_ok())
    };
    Some((address, rest.split('\t').find(|field| !is_bytes(field))?))
}

/// An instruction's mnemonic as Intel spells it, whichever syntax it is written in.
fn mnemonic(instruction: &str) -> Option<String> {
    const PREFIXES: [&str; 12] =
        ["lock", "rep", "repz", "repe", "repnz", "repne", "bnd", "notrack", "data16", "addr32", "cs", "ds"];
    let is_address = |word: &str| word.ends_with(':') || word.starts_with(|first: char| first.is_ascii_digit());
    let mut words = instruction.split_whitespace().filter(|word| !is_address(word)).map(str::to_lowercase);
    let word = words.find(|word| !PREFIXES.contains(&word.as_str()))?;
    let name = match word.as_str() {
        "movabs" => "mov",
        "movzbl" | "movzbw" | "movzbq" | "movzwl" | "movzwq" => "movzx",
        "movsbl" | "movsbw" | "movsbq" | "movswl" | "movswq" => "movsx",
        "movslq" => "movsxd",
        "cltq" => "cdqe",
        "cltd" => "cdq",
        "cqto" => "cqo",
        "cwtl" => "cwde",
        "jz" => "je",
        "jnz" => "jne",
        // AT&T's `movq` is also a vector instruction of its own.
        "movq" if !instruction.contains("mm") => "mov",
        name if is_known(name) => name,
        name => name.strip_suffix(['b', 'w', 'l', 'q']).filter(|stem| is_known(stem)).unwrap_or(name),
    };
    name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '.').then(|| name.to_owned())
}

fn is_known(name: &str) -> bool {
    const COMMON_AARCH64: &str = "adr adrp b bl blr br cbnz cbz cmn csel cset eor ldp ldr ldrb ldrh ldrsw ldur lsr madd \
        movk orr stp strb strh stur subs svc tbnz tbz tst";
    static NAMES: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
        let x86 = Mnemonic::values().skip(1).map(|mnemonic| format!("{mnemonic:?}").to_lowercase());
        x86.chain(COMMON_AARCH64.split(' ').map(str::to_owned)).collect()
    });
    NAMES.contains(name) || name.starts_with("b.")
}

fn add_pairs(mnemonics: impl Iterator<Item = String>, collector: &mut Collector) {
    for (first, second) in mnemonics.tuple_windows().unique() {
        collector.add(Kind::Instructions, &format!("{first}>{second}"));
    }
}
