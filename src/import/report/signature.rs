//! Tells signatures of behaviour from those that name a family or report a lookup, and would give the answer away.
//!
//! Most that name a family say so in a field of their own, which each reader checks. The rest show it in their names.
//! The communities of Cuckoo and CAPE name a behaviour by its topic or verb, as in `antivm_vbox_keys`, and a family by
//! its class or by the kind of indicator that matched, as in `bot_NAME` and `NAME_mutexes`.

use itertools::Itertools;

use crate::unicode::fold;

/// Scanners, feeds and extractors, as their words run together.
const LOOKUPS: &str = "virustotal clamav irma yara suricata snort threatfox malwarebazaar urlhaus misp intelmq \
    similarity malwarefamily malwareconfig ratconfig capedetected capeextracted";
/// Classes of malware that are always followed by a family's name.
const CLASSES: &str = "apt backdoor banker bot pos rat trojan worm";
/// Classes that are also topics of behaviour, as in `ransomware_shadowcopy`.
const TOPICS: &str = "downloader exploit infostealer loader ransomware stealer";
/// What a family is known by.
const INDICATORS: &str = "url ip mutex mutexes regkey regkeys";
/// Products that samples look for by such indicators, and whose signatures lack a topic.
const SOUGHT_PRODUCTS: &str = "deepfreeze";

const MOST_FAMILIES: usize = 100;

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|member| member == word)
}

/// Whether a sandbox's word for a family names one. Signatures that fit any family give `generic`.
pub(super) fn is_family(name: &str) -> bool {
    !matches!(fold(name).as_str(), "" | "generic")
}

/// The family names that a sandbox gave a sample.
pub(super) struct Verdicts(Vec<String>);

impl Verdicts {
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| fold(name.as_ref()));
        Self(names.filter(|name| name.len() > 2 && is_family(name)).unique().take(MOST_FAMILIES).collect())
    }

    /// Whether a signature reports what the sample is called, and not what it did.
    pub fn is_label(&self, signature: &str) -> bool {
        let words = words(signature);
        let words = words.iter().map(String::as_str).collect_vec();
        let has_form_of_label = match words[..] {
            // Elsewhere in a name, `antivirus` is what the sample looks for or disables.
            ["antivirus", ..] | ["detect" | "detects" | "detected", .., "payload"] => true,
            [class, _, ..] if is_among(class, CLASSES) => true,
            [name, last] => {
                // In prose, such as `Creates mutex`, the first word is a verb.
                (is_among(last, INDICATORS) && !signature.contains(' ') && !is_among(name, SOUGHT_PRODUCTS))
                    || is_among(last, CLASSES)
                    || matches!(last, "stealer" | "payload")
            }
            [_, class, _] if is_among(class, CLASSES) => true,
            [topic, _, .., last] => is_among(topic, TOPICS) && is_among(last, INDICATORS),
            _ => false,
        };
        let mut names = LOOKUPS.split(' ').chain(self.0.iter().map(String::as_str));
        has_form_of_label || names.any(|name| (0..words.len()).any(|start| starts_with(&words[start..], name)))
    }
}

/// The words of a name, in lower case.
fn words(name: &str) -> Vec<String> {
    name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).map(fold).collect()
}

/// Whether the first few words spell a name, as `agent` and `tesla2` spell `agenttesla` and a version.
fn starts_with(words: &[&str], name: &str) -> bool {
    let mut rest = name;
    for word in words {
        if word.strip_prefix(rest).is_some_and(|version| version.bytes().all(|byte| byte.is_ascii_digit())) {
            return true;
        }
        let Some(shorter) = rest.strip_prefix(word) else { break };
        rest = shorter;
    }
    false
}
