//! One logged call, and which of its arguments say what it did.

use std::borrow::Cow;

use itertools::Itertools;

use crate::{background, text::shorten, vocabulary::Kind};

/// The most characters of one argument in the evidence.
const LONGEST_ARGUMENT: usize = 160;
/// Parts of the names of numbers that could be anything, so that a rule must not take them for its flags.
const INCIDENTAL: &str = "handle address size length bytes old offset socket index routine parameter count time_low \
    processid process_id threadid thread_id stack track reg_type";
/// The handle by which a process names itself, in 32 and in 64 bits.
const OWN_PROCESS: [u64; 2] = [u32::MAX as u64, u64::MAX];

/// How the names of calls start, and the kind of event that each is.
const EVENTS: [(&str, Kind); 7] = [
    ("RegSetValue NtSetValueKey RegDelete NtDeleteKey NtDeleteValueKey", Kind::RegistryWrite),
    ("RegOpenKey RegQuery RegEnum NtOpenKey NtQueryValueKey", Kind::RegistryRead),
    ("NtWriteFile CreateDirectory", Kind::FileWrite),
    ("NtReadFile NtOpenFile", Kind::FileRead),
    ("NtCreateMutant CreateMutex", Kind::Mutex),
    ("connect sendto getaddrinfo GetAddrInfo gethostbyname DnsQuery", Kind::Host),
    ("CreateProcess NtCreateUserProcess ShellExecute WinExec system _wsystem popen _popen exec", Kind::Command),
];

/// One logged call.
#[derive(Default)]
pub struct Call<'a> {
    /// The function.
    pub api: Cow<'a, str>,
    /// Its arguments that are strings.
    pub texts: Vec<Cow<'a, str>>,
    /// Text that rules see, but that is never quoted, as a buffer can hold a piece of the sample.
    pub buffers: Vec<Cow<'a, str>>,
    /// Its arguments that are numbers, each with its name if the log gives one.
    pub numbers: Vec<(Cow<'a, str>, u64)>,
    /// Whether the log says that it failed.
    pub failed: bool,
}

fn is_process_handle(name: &str) -> bool {
    name.eq_ignore_ascii_case("ProcessHandle") || name == "process_handle"
}

impl Call<'_> {
    /// Its name without its library.
    pub(super) fn function(&self) -> &str {
        self.api.rsplit(['.', '!']).next().unwrap_or_default()
    }

    /// The kind of event that it is, if a summary would list it.
    pub(super) fn kind(&self) -> Option<Kind> {
        let function = self.function();
        EVENTS.iter().find(|(starts, _)| starts.split(' ').any(|start| function.starts_with(start))).map(|it| it.1)
    }

    pub(super) fn is_background(&self, kind: Kind) -> bool {
        self.texts.iter().any(|text| background::includes(kind, text))
    }

    /// The command lines of a call that starts a program. Where a reader has joined its words, they are first.
    pub(super) fn command_lines(&self) -> &[Cow<'_, str>] {
        let is_joined = self.function().starts_with("exec") || self.function().starts_with("ShellExecuteEx");
        &self.texts[..if is_joined { self.texts.len().min(1) } else { self.texts.len() }]
    }

    /// Its flags and codes, without the sizes, addresses and former values.
    pub(super) fn deciding_numbers(&self) -> impl Iterator<Item = &(Cow<'_, str>, u64)> {
        self.numbers.iter().filter(|(name, value)| match is_process_handle(name) {
            true => OWN_PROCESS.contains(value),
            false => {
                let name = name.to_ascii_lowercase();
                !INCIDENTAL.split(' ').any(|part| name.contains(part))
            }
        })
    }

    pub(super) fn is_on_other_process(&self) -> bool {
        self.numbers.iter().any(|(name, value)| is_process_handle(name) && *value != 0 && !OWN_PROCESS.contains(value))
    }

    /// The call as evidence, with its strings and with those of its numbers that a rule asks for.
    pub(super) fn describe(&self, is_asked_for: impl Fn(u64) -> bool) -> String {
        let texts = self.texts.iter().filter(|text| !text.is_empty()).unique();
        // Sandboxes often give a path twice, once with its root.
        let is_within =
            |text: &&Cow<str>| self.texts.iter().take(8).any(|it| it.len() > text.len() && it.ends_with(&***text));
        let texts = texts.take(8).filter(|text| !is_within(text)).map(|text| shorten(text, LONGEST_ARGUMENT));
        let numbers = self.deciding_numbers().filter(|(name, value)| is_asked_for(*value) && !is_process_handle(name));
        let numbers = numbers.take(3).map(|(name, value)| match &**name {
            "" => format!("{value:#x}"),
            name => format!("{}={value:#x}", shorten(name, LONGEST_ARGUMENT)),
        });
        let target = self.is_on_other_process().then(|| "another process".to_owned());
        let target = target.filter(|_| self.texts.iter().all(|text| text.is_empty()));
        let arguments = target.into_iter().chain(texts).chain(numbers).join(", ");
        format!("{}({arguments}){}", self.api, if self.failed { " failed" } else { "" })
    }
}
