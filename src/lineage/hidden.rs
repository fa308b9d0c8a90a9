//! Views that are hidden or scrambled in one sample. Such a view is unknown there, and no sign of a large change.

use itertools::Itertools;

use super::{
    overlap::{Channel, Grain, Overlap},
    views::{Witness, is_code, witness},
};
use crate::sample::View;

/// How many of a program's nearest relatives it is held against.
const RELATIVES: usize = 12;
/// Two views of relatives are out of line if one is less than this times as alike as the other.
const OUT_OF_LINE: f64 = 0.5;

/// Fewer strings than this may all change in one edit.
const FEWEST_STRINGS: u32 = 16;

/// Leaves out each view in which a build is far from those that are near it in the others, and lists those views.
/// `own_code` and `text` count what is the programs' own, since a runtime's strings are seldom hidden.
pub(super) fn leave_out(
    overlap: &mut Overlap,
    [own_code, text]: &[Channel; 2],
    families: &[Vec<usize>],
    platforms: &[Option<usize>],
) -> Vec<Vec<View>> {
    let mut hidden = vec![Vec::new(); overlap.versions];
    for family in families {
        for &build in family {
            let known = || overlap.plain().filter(|channel| channel.sizes[build].is_some());
            let Some(code) = known().find(|channel| matches!(channel.view, View::Blocks | View::Tokens)) else {
                continue;
            };
            let nearest = |channel: &Channel| {
                let others = family.iter().filter(|&&other| other != build && platforms[other] == platforms[build]);
                let alike = others.filter_map(|&other| Some((other, channel.similarity(build, other)?)));
                alike.k_largest_by(RELATIVES, |one, other| one.1.total_cmp(&other.1)).collect_vec()
            };
            // Several builds may be scrambled alike, so the majority decides.
            let relatives = nearest(code);
            let is_out = |channel: &Channel| {
                let votes = relatives.iter().filter_map(|&(other, alike)| {
                    let own = own_code.similarity(build, other).filter(|_| channel.view == View::Strings);
                    let alike = own.map_or(alike, |own| own.min(alike));
                    let is_telling = channel.view != View::Strings || channel.sizes[other] >= Some(FEWEST_STRINGS);
                    Some(channel.similarity(build, other).filter(|_| is_telling)? < OUT_OF_LINE * alike * alike)
                });
                votes.map(|is_out| if is_out { 1 } else { -1 }).sum::<i32>() > 0
            };
            let texts = known().filter(|channel| witness(channel.view) == Witness::Text);
            let texts = texts.filter(|channel| is_out(if channel.view == View::Strings { text } else { channel }));
            hidden[build].extend(texts.map(|channel| channel.view));

            // Code changes faster than text, so it is out of line only if no relative has anything like it.
            let [by_code, by_text] =
                [&relatives, &nearest(text)].map(|all| all.first().map_or(0.0, |nearest| nearest.1));
            if by_code < OUT_OF_LINE * OUT_OF_LINE * by_text && hidden[build].is_empty() {
                hidden[build].extend(known().map(|channel| channel.view).filter(|&view| is_code(view)));
            }
        }
    }
    for channel in &mut overlap.channels {
        // Arguments are told by their strings.
        let view = if channel.grain == Grain::Values { View::Strings } else { channel.view };
        channel
            .sizes
            .iter_mut()
            .zip(&hidden)
            .filter(|(_, views)| views.contains(&view))
            .for_each(|(size, _)| *size = None);
    }
    hidden
}
