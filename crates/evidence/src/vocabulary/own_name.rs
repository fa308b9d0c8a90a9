//! Masks the name under which a sample was run. That name is the analyst's choice, and is often the family's.
//!
//! It is masked only where it names the file. A sample may well be called `a.exe` or `windows.exe`, and the same word
//! elsewhere is the program's own doing.

use super::Kind;
use crate::unicode;

/// Programs that samples start, and are named after as a disguise. Such a name is masked only in the sample's folder.
const SYSTEM_PROGRAMS: &str = "bash cmd conhost cscript csrss dllhost explorer iexplore lsass msiexec mshta notepad \
    powershell regsvr32 rundll32 services sh smss spoolsv svchost taskhost taskmgr wininit winlogon wscript";

/// The folders from which sandboxes start samples.
const LAUNCH_FOLDERS: [&str; 6] = ["\\temp\\", "%temp%\\", "%samplepath%\\", "\\desktop\\", "\\downloads\\", "/tmp/"];

/// One name of a sample, in lower case.
#[derive(Debug, PartialEq)]
pub struct OwnName {
    /// What stood before the file's name, with a backslash at its end.
    folder: String,
    stem: String,
    /// With its dot, if there is one.
    extension: String,
}

impl OwnName {
    /// From a file's name, its path in an archive, or its full path in the sandbox.
    pub fn new(path: &str) -> Option<Self> {
        let path = unicode::composed(path.trim().to_lowercase().replace('/', "\\"));
        let (folder, name) = path.split_at(path.rfind('\\').map_or(0, |slash| slash + 1));
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let is_file = !stem.is_empty() && !folder.contains(":\\\\");
        is_file.then(|| Self { folder: folder.into(), stem: stem.into(), extension: extension.into() })
    }

    /// From the command line with which a sandbox started the sample, by itself or through a host such as `rundll32`.
    pub fn launched_by(command: &str) -> Option<Self> {
        let command = command.to_lowercase();
        let start = LAUNCH_FOLDERS.iter().filter_map(|folder| Some(command.find(folder)? + folder.len())).min()?;
        let path = command[start..].split(['"', ',']).next()?;
        // Without quotes, the arguments start at the first space after the extension.
        let dot = path.find('.').unwrap_or(0);
        Self::new(path[dot..].find(' ').map_or(path, |space| &path[..dot + space]))
    }

    /// Whether a stem is that of one of the system's own programs.
    pub fn is_system_program(stem: &str) -> bool {
        SYSTEM_PROGRAMS.split(' ').any(|name| name == stem)
    }

    /// The name without its last extension.
    pub fn stem(&self) -> &str {
        &self.stem
    }

    /// The file's name, and those of the folders that it had in an archive.
    pub fn parts(&self) -> Vec<String> {
        let is_in_archive = !self.folder.contains([':', '%']) && !self.folder.starts_with('\\');
        let folders = self.folder.split_terminator('\\').filter(|_| is_in_archive).map(str::to_owned);
        folders.chain([format!("{}{}", self.stem, self.extension)]).collect()
    }

    /// The 8.3 name that Windows gives a long one, such as `invoic~1.exe`.
    pub fn short(&self) -> Option<Self> {
        let start: String = self.stem.chars().filter(|character| !matches!(character, ' ' | '.')).take(6).collect();
        let is_long = self.stem.chars().count() > 8 || self.stem.contains([' ', '.']);
        is_long.then(|| Self { folder: String::new(), stem: start + "~1", extension: self.extension.clone() })
    }

    /// A value in lower case, with `*` for the name wherever that means the sample's file.
    pub fn mask(&self, kind: Kind, value: String) -> String {
        let value = self.mask_folder(value);
        let (mut masked, mut copied) = (String::new(), 0);
        for (start, _) in value.match_indices(&self.stem) {
            let end = start + self.stem.len();
            if self.is_meant(kind, &value[..start], &value[end..]) {
                masked.extend([&value[copied..start], "*"]);
                copied = end;
            }
        }
        if copied == 0 { value } else { masked + &value[copied..] }
    }

    /// Moves the sample to the temporary folder, where most sandboxes put it.
    fn mask_folder(&self, value: String) -> String {
        let Self { folder, stem, .. } = self;
        if folder.contains(':') {
            value.replace(&format!("{folder}{stem}."), "%temp%\\*.")
        } else if folder.is_empty() || !value.contains(folder) {
            value
        } else {
            // A folder of an archive is the analyst's choice too.
            LAUNCH_FOLDERS.iter().fold(value, |value, launch| value.replace(&format!("{launch}{folder}"), launch))
        }
    }

    /// Whether the stem means the file where it stands between these two texts.
    pub fn is_meant(&self, kind: Kind, before: &str, after: &str) -> bool {
        let ends_word = |rest: &str| !rest.starts_with(char::is_alphanumeric);
        let ends_name = after.is_empty() || after.starts_with([' ', '"']);
        if LAUNCH_FOLDERS.iter().any(|folder| before.ends_with(folder)) && (ends_name || after.starts_with('.')) {
            return true;
        }
        if before.ends_with(char::is_alphanumeric) || Self::is_system_program(&self.stem) {
            return false;
        }
        // A sandbox changes or adds an extension so that Windows will run the file.
        let extensions = [self.extension.as_str(), ".exe", if self.extension == ".exe" { "" } else { ".dll" }];
        let has_extension =
            |extension: &&str| !extension.is_empty() && after.strip_prefix(extension).is_some_and(ends_word);
        let is_program = matches!(kind, Kind::Command | Kind::Process) && matches!(before, "" | "\"");
        let is_unix_file = self.extension.is_empty() && before.ends_with('/');
        // Windows makes keys such as `Tracing\NAME_RASAPI32` for each program that uses the network.
        let is_tracing_key = before.ends_with("\\tracing\\") && after.starts_with('_');
        extensions.iter().any(has_extension) || ((is_program || is_unix_file) && ends_name) || is_tracing_key
    }
}
