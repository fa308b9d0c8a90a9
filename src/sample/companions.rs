//! Which of the programs in one wrapper its label is about.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Sample, SampleFormat, platform::Format};

/// How likely a program is to be the reason for its wrapper, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Script,
    Library,
    Main,
}

impl Part {
    fn of(sample: &Sample) -> Self {
        let name = sample.name.rsplit('/').next().unwrap_or_default().to_lowercase();
        let is_library = name.split('.').skip(1).any(|it| ["dll", "so", "dylib", "pyd", "node", "ocx"].contains(&it));
        match sample.format {
            SampleFormat::Program(Format::Script(_)) => Self::Script,
            _ if is_library => Self::Library,
            _ => Self::Main,
        }
    }
}

/// The positions of the samples that came in a wrapper beside a likelier payload: a library beside a program, a script
/// beside either, and a signed file beside an unsigned one. Unrelated wrappers carry such files alike.
pub fn companions(samples: &[Sample]) -> FxHashSet<usize> {
    let is_stub = |sample: &Sample| sample.nesting.has_read_payload() && sample.is_wrapper();
    let layered = samples.iter().positions(|sample| !sample.nesting.layers.is_empty() && !is_stub(sample));
    let files = layered.into_group_map_by(|&at| (samples[at].outer_path(), samples[at].outer_sha256()));
    let in_file = |members: Vec<usize>| {
        let standing = |at: usize| (Part::of(&samples[at]), samples[at].nesting.is_signed());
        let best = members.iter().map(|&at| standing(at).0).max();
        // Scripts are seldom signed, so that says nothing of one.
        let has_unsigned = members.iter().map(|&at| standing(at)).any(|(part, signed)| part > Part::Script && !signed);
        members.into_iter().filter(move |&at| {
            let (part, is_signed) = standing(at);
            samples[at].nesting.outermost().is_some() && (Some(part) < best || (is_signed && has_unsigned))
        })
    };
    files.into_values().flat_map(in_file).collect()
}
