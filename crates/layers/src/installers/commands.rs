//! What an installer runs and writes to the registry, as a batch file.

use std::collections::HashSet;

use itertools::Itertools;
use stemma_evidence::platform::Language;

use crate::{Error, Member, Opened, Room};

const NAME: &str = "install commands";

/// Adds them as a member. One that only starts a carried file is left out, as all installers have it.
pub fn add(opened: &mut Opened, commands: &[String], room: &mut Room) -> Result<(), Error> {
    let carried: HashSet<_> = opened.members.iter().map(|member| file_name(&member.name)).collect();
    let only_starts_a_file = |command: &str| {
        let program = command.trim_matches('"');
        let has_arguments = ["\"", " /", " -", ".exe "].iter().any(|sign| program.contains(sign));
        let starts_with_a_path = !program.split(['\\', ']']).next().is_some_and(|first| first.contains(' '));
        !has_arguments && starts_with_a_path && carried.contains(&file_name(program))
    };
    let lines = commands.iter().map(|command| command.trim());
    let text = lines.filter(|line| !line.is_empty() && !only_starts_a_file(line)).unique().join("\n");
    if !text.is_empty() {
        room.count_file()?;
        let is_loader = !opened.members.is_empty();
        opened.members.push(Member { is_loader, ..Member::script(NAME, Language::Batch, text + "\n") });
    }
    Ok(())
}

pub fn start(program: &str, arguments: &str) -> String {
    format!("\"{}\" {arguments}", program.trim_matches('"'))
}

/// The command that writes a string. The entry in the list of installed programs is left out, as all installers have it.
pub fn registry_write(root: u32, key: &str, name: &str, value: &str) -> Option<String> {
    let root = match root {
        0x8000_0000 => "HKCR",
        0x8000_0002 => "HKLM",
        0x8000_0003 => "HKU",
        // The root that depends on whom the program is installed for is taken for the user's too.
        _ => "HKCU",
    };
    let name = if name.is_empty() { "/ve".to_owned() } else { format!("/v \"{name}\"") };
    let key = key.trim_end_matches('\\');
    let is_listing = key.to_lowercase().contains(r"\currentversion\uninstall\");
    (!is_listing).then(|| format!("reg add \"{root}\\{key}\" {name} /d \"{}\"", value.replace('"', "")))
}

/// What follows the last folder, or the last of an MSI's properties.
fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\', ']']).next().unwrap_or(path).to_lowercase()
}
