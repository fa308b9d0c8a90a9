//! What a wrapper's members came to. They are judged together, as one may only start another.

use crate::{
    import::{Content, Item},
    sample::{Cargo, Flag, Sample, SampleFormat, platform::Format},
};

/// A longer script that names a program beside it is a program in its own right.
const LONGEST_LAUNCHER: u64 = 1024;
/// The same for one that names data.
const LONGEST_LOADER: usize = 4096;
/// A shorter name occurs in text by chance.
const SHORTEST_NAME: usize = 4;
/// Fewer bytes cannot be told from a key.
const SHORTEST_CIPHER: usize = 1024;

/// A member that is no archive or wrapper.
pub(super) struct Leaf {
    path: String,
    size: u64,
    kind: Kind,
}

enum Kind {
    /// With its text in lower case, if it is short.
    Program(Option<String>),
    /// A picture, a sound, a font or the like.
    Media,
    /// Bytes that look compressed or encrypted.
    Opaque,
    Other,
}

impl Leaf {
    pub(super) fn new(path: &str, bytes: &[u8], format: Option<Format>) -> Self {
        let text = || crate::import::decode(bytes).to_lowercase();
        let kind = match format {
            Some(Format::Script(_)) => Kind::Program((bytes.len() <= LONGEST_LOADER).then(text)),
            Some(_) => Kind::Program(None),
            None if stemma_programs::encoded::is_media(bytes) => Kind::Media,
            None if bytes.len() >= SHORTEST_CIPHER && stemma_programs::is_opaque(bytes) => Kind::Opaque,
            None => Kind::Other,
        };
        Self { path: path.to_owned(), size: bytes.len() as u64, kind }
    }

    /// Whether this is a short script that names a larger file.
    fn names(&self, other: &Self) -> bool {
        let Kind::Program(Some(text)) = &self.kind else { return false };
        let name = other.path.rsplit('/').next().unwrap_or_default();
        other.size > self.size && name.len() >= SHORTEST_NAME && text.contains(&name.to_lowercase())
    }
}

/// The items and the leaves of the wrapper at `path`.
pub(super) struct Hold<'a> {
    pub path: &'a str,
    pub items: Vec<Item>,
    pub leaves: Vec<Leaf>,
}

impl Hold<'_> {
    /// Completes the wrapper's cargo, and gives that to its layer, at `depth`, in each sample.
    pub(super) fn settle(&mut self, cargo: &mut Cargo, depth: usize) {
        let name = |path: &str| path[self.path.len()..].trim_start_matches('/').to_owned();
        for item in &self.items {
            item.content.as_ref().err().inspect(|error| cargo.unread.push(format!("{}, as {error}", name(&item.path))));
        }
        // A wrapper of many files is no mere start script with its payload, and pairs of them would be too many.
        let few = if self.leaves.len() <= 64 { &self.leaves[..] } else { &[] };
        let is_loaded =
            |data: &Leaf| matches!(data.kind, Kind::Opaque | Kind::Other) && few.iter().any(|it| it.names(data));
        for leaf in self.leaves.iter().filter(|leaf| !matches!(leaf.kind, Kind::Program(_))) {
            match leaf.kind {
                Kind::Opaque => cargo.unread.push(format!("{}, as it looks encrypted", name(&leaf.path))),
                _ if is_loaded(leaf) => {
                    cargo.unread.push(format!("{}, as it is no program that Stemma reads", name(&leaf.path)))
                }
                _ => cargo.data.push(name(&leaf.path)),
            }
        }

        let signed: Vec<String> =
            samples(&mut self.items).filter(|(_, it)| it.nesting.is_signed()).map(|it| it.0.to_owned()).collect();
        for (path, sample) in samples(&mut self.items) {
            let script = few.iter().find(|leaf| leaf.path == path).filter(|_| sample.flags.is_empty());
            let Some(script) = script else { continue };
            let named = || few.iter().filter(|other| script.names(other));
            let is_started = |other: &Leaf| matches!(other.kind, Kind::Program(_)) && !signed.contains(&other.path);
            let is_launcher = is_command_file(sample) && script.size <= LONGEST_LAUNCHER && named().any(is_started);
            sample.flags.extend((is_launcher || named().any(is_loaded)).then_some(Flag::Loader));
            sample.nesting.layers.last_mut().into_iter().for_each(|layer| layer.is_launcher |= is_launcher);
        }
        let payloads = samples(&mut self.items).map(|(_, it)| &it.nesting).filter(|nesting| !nesting.is_launcher());
        cargo.program_bytes = payloads.map(|nesting| nesting.size()).sum();
        for (_, sample) in samples(&mut self.items) {
            sample.nesting.layers[depth].cargo = Some(cargo.clone());
        }
    }
}

/// In the other languages, a script that names a file beside it is a module of the same program.
fn is_command_file(sample: &Sample) -> bool {
    use crate::sample::platform::Language::{Batch, PowerShell, Shell, VbScript};
    matches!(sample.format, SampleFormat::Program(Format::Script(Batch | PowerShell | Shell | VbScript)))
}

/// Each sample, with its path.
fn samples(items: &mut [Item]) -> impl Iterator<Item = (&str, &mut Sample)> {
    items.iter_mut().filter_map(|Item { path, content, .. }| match content {
        Ok(Content::Samples(samples)) => Some((path.as_str(), samples.first_mut()?)),
        _ => None,
    })
}
