//! Splits a command line into programs and their arguments, whether cmd.exe, PowerShell or a Unix shell would run it.
//!
//! A report does not say which shell read a line, so one grammar serves all three. Nothing is expanded or run.

mod words;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use itertools::Itertools;

/// Shells within shells are followed this deep.
const DEEPEST: usize = 4;
/// The most commands that are taken from one line.
const MOST: usize = 2000;

/// Each program before its other names.
const ALIASES: &str = "del erase,rmdir rd,mkdir md,ren rename,net net1,powershell pwsh,sh bash dash zsh ksh ash,\
    python python2 python3 pythonw,wscript cscript,icacls cacls xcacls,nc ncat netcat nc64,7z 7za 7zr,rar winrar,\
    psexec psexec64 paexec,procdump procdump64,sdelete sdelete64,sysmon sysmon64,iptables ip6tables,\
    get-wmiobject gwmi get-ciminstance gcim,invoke-wmimethod iwmi invoke-cimmethod,invoke-expression iex,\
    invoke-webrequest iwr invoke-restmethod irm,invoke-command icm,get-childitem gci,get-content gc,get-process gps,\
    get-service gsv,start-process saps,stop-process spps,remove-item ri,set-itemproperty sp new-itemproperty,\
    enter-pssession etsn new-pssession nsn";
/// Words after which the command is still to come.
const PREFIXES: &[&str] = &[
    "if", "then", "else", "elif", "do", "while", "until", "!", ".", "=", "call", "start", "exec", "command", "time",
    "sudo", "doas", "nohup", "setsid", "env", "nice", "xargs", "busybox",
];
/// Words of a message, which a command line seldom has.
const PROSE: &[&str] = &[
    "the", "to", "is", "of", "not", "for", "an", "be", "was", "has", "and", "or", "with", "in", "by", "failed",
    "error", "cannot", "could", "should", "usage",
];
/// The values of PowerShell's own options.
const OPTION_VALUES: &[&str] = &["hidden", "bypass", "unrestricted", "remotesigned", "none", "normal", "1", "2"];

/// One program with its arguments, in lower case and without quotes. A redirection is the program `>`.
pub(super) struct Command {
    /// Its usual name, without a folder or an extension.
    pub program: String,
    pub arguments: Vec<String>,
    /// Whether a shell was told to run it, or it has a program's extension and arguments.
    is_marked: bool,
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|member| member.eq_ignore_ascii_case(word))
}

/// As `trim_end_matches`, which takes longer to prepare its search than this takes in all.
fn without<'a>(mut name: &'a str, ending: &str) -> &'a str {
    while let Some(stem) = name.strip_suffix(ending) {
        name = stem;
    }
    name
}

/// The name of an option, which may start with a slash or with any dashes.
pub(super) fn option(argument: &str) -> Option<&str> {
    let name = argument.strip_prefix(['-', '/', '–', '—'])?;
    Some(name.strip_prefix('-').unwrap_or(name))
}

/// The usual name of the program that has this name.
pub(super) fn usual_name(name: &str) -> &str {
    static NAMES: std::sync::LazyLock<rustc_hash::FxHashMap<&str, &str>> = std::sync::LazyLock::new(|| {
        let groups = ALIASES.split(',').filter_map(|group| group.split_once(' '));
        groups.flat_map(|(usual, others)| others.split(' ').map(move |other| (other, usual))).collect()
    });
    NAMES.get(name).copied().unwrap_or(name)
}

/// Every command of a line, with those that it gives to a shell.
pub(super) fn split(line: &str) -> Vec<Command> {
    let (mut commands, mut lines) = (Vec::new(), vec![(line.to_owned(), 0)]);
    while let Some((line, depth)) = lines.pop() {
        for statement in words::statements(&line) {
            let (mut rest, mut depth) = (&statement[..], depth);
            while let Some((command, arguments)) = Command::read(rest, depth > 0).filter(|_| commands.len() < MOST) {
                let inner = if depth < DEEPEST { command.inner(arguments) } else { Inner::None };
                commands.push(command);
                depth += 1;
                rest = match inner {
                    Inner::Words(words) => words,
                    Inner::Line(line) => {
                        lines.push((line, depth));
                        break;
                    }
                    Inner::None => break,
                };
            }
        }
    }
    commands
}

/// What a command runs in turn.
enum Inner<'a> {
    None,
    Words(&'a [String]),
    Line(String),
}

impl Command {
    /// The command that some words are, with its arguments as they are written.
    fn read(words: &[String], is_in_shell: bool) -> Option<(Self, &[String])> {
        let is_assignment = |word: &str| word.split_once('=').is_some_and(|(name, _)| !name.contains(['\\', '/', ' ']));
        let mut start = 0;
        while let Some(word) = words.get(start) {
            let is_target = words.get(start + 1).is_some_and(|next| next == "=");
            let is_option = start > 0 && option(word).is_some_and(|name| !name.contains('/'));
            if !(word.is_empty() || is_among(word, PREFIXES) || is_assignment(word) || is_target || is_option) {
                break;
            }
            start += 1;
        }
        let words = words.get(start..).filter(|words| !words.is_empty())?;
        let has_extension =
            |word: &String| word.as_bytes().last_chunk::<4>().is_some_and(|end| end.eq_ignore_ascii_case(b".exe"));
        // Windows lets a path with spaces go without quotes.
        let is_open_path = words[0].as_bytes().windows(2).any(|pair| pair == b":\\") && !words[0].contains('.');
        let last = words.iter().take(if is_open_path { 5 } else { 1 }).position(has_extension);
        let (path, arguments) = (words[last.unwrap_or(0)].to_lowercase(), &words[last.unwrap_or(0) + 1..]);
        let name = path.rsplit(['\\', '/']).next()?.trim_start_matches(['@', '(', '{']).split([')', '}']).next()?;
        let name = if name == "%comspec%" { "cmd" } else { without(without(name, ".exe"), ".com") };
        let command = Self {
            program: usual_name(name).to_owned(),
            arguments: arguments.iter().map(|argument| argument.to_lowercase()).collect(),
            is_marked: is_in_shell || (last.is_some() && !arguments.is_empty()),
        };
        Some((command, arguments))
    }

    fn inner<'a>(&self, written: &'a [String]) -> Inner<'a> {
        let after = |fits: &dyn Fn(&str) -> bool| {
            self.arguments.iter().position(|argument| option(argument).is_some_and(fits)).map(|index| index + 1)
        };
        let shortens = |full: &'static str| move |name: &str| !name.is_empty() && full.starts_with(name);
        let start = match self.program.as_str() {
            "cmd" | "forfiles" => after(&|name| matches!(name, "c" | "k" | "r")),
            "sh" | "su" => after(&|name| name.len() < 4 && name.ends_with('c')),
            "powershell" => {
                if let Some(index) = after(&|name| name == "ec" || shortens("encodedcommand")(name)) {
                    return written.get(index).and_then(|text| decoded(text)).map_or(Inner::None, Inner::Line);
                }
                // Without `-Command`, it starts at the first word that is no option and no option's value.
                let first =
                    self.arguments.iter().position(|word| option(word).is_none() && !is_among(word, OPTION_VALUES));
                after(&shortens("command")).or(first)
            }
            "wmic" => self.arguments.iter().position(|word| word == "create").map(|index| index + 1),
            "invoke-expression" | "eval" | "start-process" => Some(0),
            "runas" => written.len().checked_sub(1),
            _ => None,
        };
        match start.map(|start| &written[start..]) {
            Some([line]) => Inner::Line(line.clone()),
            Some(words) => Inner::Words(words),
            None => Inner::None,
        }
    }

    /// Whether it reads as a sentence that happens to start with a program's name.
    pub fn is_prose(&self) -> bool {
        !self.is_marked && self.arguments.iter().any(|word| is_among(word.trim_end_matches([':', '.', ',']), PROSE))
    }

    /// Whether its form alone shows that it is a command.
    pub fn is_evident(&self) -> bool {
        let is_option = |word: &String| option(word).is_some_and(|name| name.starts_with(char::is_alphabetic));
        self.is_marked || self.arguments.first().is_some_and(is_option)
    }

    /// The registry value that it names, written as a report would write it.
    pub fn registry_value(&self) -> Option<String> {
        let name_option = match self.program.as_str() {
            "reg" => "v",
            "set-itemproperty" | "remove-itemproperty" | "get-itemproperty" => "name",
            _ => return None,
        };
        let key = self.arguments.iter().find(|word| word.contains('\\'))?;
        let name = self.arguments.iter().tuple_windows().find(|(word, _)| option(word) == Some(name_option));
        Some(name.map_or_else(|| key.clone(), |(_, name)| format!("{}\\{name}", key.trim_end_matches('\\'))))
    }
}

/// The script of PowerShell's `-EncodedCommand`, which is UTF-16 in Base64.
fn decoded(text: &str) -> Option<String> {
    let bytes = BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok()?;
    let units = bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect_vec();
    Some(String::from_utf16_lossy(&units))
}
