//! What 7-Zip's self-extractor for installers is told to run.

use itertools::Itertools;
use memchr::memmem;
use stemma_evidence::platform::Language;

use crate::Member;

const START: &[u8] = b";!@Install@!UTF-8!";
const END: &[u8] = b";!@InstallEnd@!";
/// The extractor reads no more than this.
const LONGEST: usize = 1 << 20;

/// The commands among the settings that lie before the archive, as a batch file.
pub fn commands(before_archive: &[u8]) -> Option<Member<'static>> {
    let near = &before_archive[before_archive.len().saturating_sub(LONGEST)..];
    let settings = &near[memmem::rfind(near, START)?..];
    let settings = String::from_utf8_lossy(&settings[..memmem::find(settings, END)?]);
    let values = |key: &'static str| settings.lines().filter_map(move |line| value(line, key));
    let executed =
        values("ExecuteFile").map(|file| [file].into_iter().chain(values("ExecuteParameters").next()).join(" "));
    // One without arguments only starts a carried file, as all installers do.
    let text = values("RunProgram").chain(executed.take(1)).filter(|command| command.contains(' ')).join("\n");
    let script = Member::script("install commands", Language::Batch, format!("{text}\n"));
    (!text.is_empty()).then_some(Member { is_loader: true, ..script })
}

/// The value in a line such as `Key="a \"b\""`.
fn value(line: &str, key: &str) -> Option<String> {
    let quoted = line.trim().strip_prefix(key)?.trim_start().strip_prefix('=')?.trim_start();
    Some(quoted.strip_prefix('"')?.strip_suffix('"')?.replace("\\\"", "\"").replace("\\\\", "\\"))
}
