//! The ids of ATT&CK's techniques, as people write them.

use itertools::Itertools;

use crate::unicode;

/// The ATT&CK id of a task such as `T1486`, `t1059.001: PowerShell` or `Data Encrypted for Impact (T1486)`.
pub fn technique_id(task: &str) -> Option<String> {
    let task = unicode::usual_width(task.trim());
    let words = task.split(|character: char| !character.is_alphanumeric() && character != '.');
    let words = words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty()).collect_vec();
    let position = words.iter().positions(|word| is_technique_id(word)).exactly_one().ok()?;
    let is_in_brackets = position + 1 == words.len() && task.ends_with([')', ']']);
    (position == 0 || is_in_brackets).then(|| words[position].to_uppercase())
}

/// Whether a word is such an id and no more.
pub fn is_technique_id(word: &str) -> bool {
    let digits = |part: &str, count: usize| part.len() == count && part.bytes().all(|byte| byte.is_ascii_digit());
    word.strip_prefix(['T', 't']).is_some_and(|number| {
        let (technique, part) = number.split_once('.').unwrap_or((number, "000"));
        digits(technique, 4) && digits(part, 3)
    })
}
