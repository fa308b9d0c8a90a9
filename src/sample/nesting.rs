//! Where a sample lies among wrappers.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Hiding, Wrapping};
use crate::text::counted;

/// One file on the way from what the user gave to a sample.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// Its path in the layer before it, or the name of the outermost file.
    pub name: String,
    /// Its MD5, SHA-1 and SHA-256, in lower-case hex. A shared copy has only the last.
    pub hashes: Vec<String>,
    /// How many bytes it has.
    pub size: u64,
    /// Whether it has an Authenticode signature of its own bytes. Only its own sample knows this.
    pub is_signed: bool,
    /// Whether it does little but start programs that were read. Only its own sample knows this.
    pub is_launcher: bool,
    /// How the layer before it hid it, in the order in which the steps are undone.
    pub hiding: Vec<Hiding>,
    /// What it carries, if it is a wrapper.
    pub cargo: Option<Cargo>,
}

/// What a wrapper carries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cargo {
    /// The kind of wrapper.
    pub wrapping: Wrapping,
    /// How many bytes of programs were read from it.
    pub program_bytes: u64,
    /// The parts that were not read, each with its cause.
    pub unread: Excerpt,
    /// The files of a runtime or of the wrapper's tool, which are no samples.
    pub runtime: Excerpt,
    /// The files that are no programs.
    pub data: Excerpt,
}

/// The start of a list that may be long.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    /// Its first few entries.
    pub first: Vec<String>,
    /// How many entries it has.
    pub count: usize,
}

impl Excerpt {
    /// Every sample of a wrapper holds the wrapper's lists, so they are short.
    const MOST: usize = 12;

    /// Adds an entry.
    pub fn push(&mut self, entry: String) {
        self.first.extend((self.count < Self::MOST).then_some(entry));
        self.count += 1;
    }

    fn sentence(&self, heading: &str, [one, many]: [&str; 2], separator: &str) -> Option<String> {
        let listed = self.first.join(separator);
        match self.count.saturating_sub(self.first.len()) {
            _ if self.count == 0 => None,
            0 => Some(format!("{heading}: {listed}.")),
            more if self.first.is_empty() => Some(format!("{heading}: {}.", counted(more, one, many))),
            more => Some(format!("{heading}: {listed}{separator}and {more} more.")),
        }
    }
}

impl FromIterator<String> for Excerpt {
    fn from_iter<I: IntoIterator<Item = String>>(entries: I) -> Self {
        let mut excerpt = Self::default();
        entries.into_iter().for_each(|entry| excerpt.push(entry));
        excerpt
    }
}

impl Cargo {
    /// What was not read of it, in a sentence.
    pub fn gap(&self) -> Option<String> {
        self.unread.sentence("Not read", ["part", "parts"], "; ")
    }

    /// What was left out as no sample, in a sentence or two.
    pub fn left_out(&self) -> Option<String> {
        let lists = [(&self.runtime, "Left out as a runtime's or a tool's"), (&self.data, "Passed over as no program")];
        let sentences = lists.into_iter().filter_map(|(list, heading)| list.sentence(heading, ["file", "files"], ", "));
        sentences.reduce(|first, second| format!("{first} {second}"))
    }
}

impl Layer {
    /// Its SHA-256.
    pub fn sha256(&self) -> &str {
        self.hashes.last().map_or("", String::as_str)
    }
}

/// The layers around a sample. A file that neither is a wrapper nor lies in one has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Nesting {
    /// The id of the outermost wrapper, if the sample lies in one. [`super::assign_ids`] gives it.
    pub within: Option<String>,
    /// From the outermost wrapper to the sample itself. Plain archives are no layers.
    pub layers: Vec<Layer>,
}

impl Nesting {
    /// The layers that hold the sample, the outermost first.
    pub fn wrappers(&self) -> &[Layer] {
        self.layers.split_last().map_or(&[], |(_, wrappers)| wrappers)
    }

    /// The wrapper that the user gave.
    pub fn outermost(&self) -> Option<&Layer> {
        self.wrappers().first()
    }

    /// What the sample itself carries, if it is a wrapper.
    pub fn cargo(&self) -> Option<&Cargo> {
        self.layers.last()?.cargo.as_ref()
    }

    /// Whether the sample is a wrapper from which programs were read.
    pub fn is_opened(&self) -> bool {
        self.cargo().is_some_and(|cargo| cargo.program_bytes > 0)
    }

    /// How many bytes the sample has, or 0 if it has no layers.
    pub fn size(&self) -> u64 {
        self.layers.last().map_or(0, |layer| layer.size)
    }

    /// Whether the sample does little but start programs that were read, as a loader or an installer's commands do.
    pub fn is_launcher(&self) -> bool {
        self.layers.last().is_some_and(|layer| layer.is_launcher)
    }

    /// Whether the payload that the sample's flags tell of was read.
    pub fn has_read_payload(&self) -> bool {
        self.is_opened() || self.is_launcher()
    }

    /// Whether the sample has layers and a signature.
    pub fn is_signed(&self) -> bool {
        self.layers.last().is_some_and(|layer| layer.is_signed)
    }

    /// Whether programs that it carries are a quarter of the sample or more. The rest may then be a builder's stub,
    /// which strangers share. A package's native libraries are its parts, however large.
    pub fn is_mostly_cargo(&self) -> bool {
        self.cargo().is_some_and(|cargo| cargo.wrapping != Wrapping::Package && 4 * cargo.program_bytes >= self.size())
    }

    /// The same place, for the sample of this name once it has been read again, perhaps from another.
    pub fn with_cargo_of(&self, again: &Self, name: &str) -> Self {
        let mut nesting = self.clone();
        match (nesting.layers.last_mut(), again.layers.last()) {
            (Some(own), _) => own.cargo = again.cargo().cloned(),
            (None, Some(own @ Layer { cargo: Some(_), .. })) => {
                nesting.layers.push(Layer { name: name.to_owned(), hiding: Vec::new(), ..own.clone() });
            }
            (None, _) => {}
        }
        nesting
    }

    /// The hashes of the layers that hold the sample.
    pub fn wrapper_hashes(&self) -> impl Iterator<Item = &String> {
        self.wrappers().iter().flat_map(|layer| &layer.hashes)
    }

    /// The kinds of those layers with how each hides the next, such as "ISO image, then carrier (base64)".
    pub fn route(&self) -> Option<String> {
        let step = |(outer, inner): (&Layer, &Layer)| {
            let kind = outer.cargo.as_ref().map_or("wrapper", |cargo| cargo.wrapping.name());
            match &inner.hiding[..] {
                [] => kind.to_owned(),
                steps => format!("{kind} ({})", Hiding::words(steps)),
            }
        };
        self.outermost().map(|_| self.layers.iter().tuple_windows().map(step).join(", then "))
    }
}
