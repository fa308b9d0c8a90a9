//! The order of the states of a scale, from the numbers that they start with or from the usual words.

use itertools::Itertools;

/// Each ladder has its rungs from the lowest, with a bar between them. Commas part the words of one rung.
const LADDERS: [&str; 12] = [
    "never, none of the time, not at all | almost never, very rarely, hardly ever | rarely, seldom, a little of the time \
     | occasionally | sometimes, some of the time | about half the time | often, frequently, regularly \
     | usually, most of the time, very often, very frequently | almost always | always, all of the time",
    "never | less than monthly | yearly | monthly | weekly | daily",
    "not at all | several days | more than half the days | nearly every day",
    "not at all, none | very little | a little, a little bit, slightly | somewhat, some | moderately, a moderate amount \
     | quite a bit, quite a lot | a lot, very, much | very much, a great deal | extremely, completely",
    "terrible, very poor, very bad | poor, bad | below average | fair | average, ok, okay, neutral, satisfactory \
     | above average | good | very good | excellent | outstanding",
    "none, zero | very low, lowest | low, lower | below average, lower middle \
     | medium, med, mid, middle, moderate, normal, average, avg, intermediate | above average, upper middle \
     | high, higher, upper | very high, highest",
    "none, no, absent, normal | minimal | slight | mild | moderate | moderately severe, marked | severe \
     | very severe, extreme, critical",
    "very small, tiny, xs | small, s | medium, m | large, big, l | very large, extra large, huge, xl",
    "much worse | worse, somewhat worse | slightly worse | same, the same, about the same, no change, unchanged \
     | slightly better | better, somewhat better | much better",
    "definitely not | probably not | maybe, possibly, might or might not | probably, probably yes | definitely, definitely yes",
    "none | primary, elementary | secondary, high school | some college | tertiary, college, university, bachelor, bachelors \
     | master, masters | doctorate, phd",
    "i | ii | iii | iv | v",
];

/// How much of a quality, such as "important", from the least. The quality alone has the empty rung.
const DEGREES: &str = "not at all | not | not very, not so, not too | slightly, a little, mildly | somewhat, tend to \
                       | moderately, fairly | quite, mostly | | very, strongly, highly | extremely, completely, totally";
/// What makes a quality its opposite, as in "dissatisfied".
const NEGATIONS: [&str; 4] = ["dis", "un", "in", "im"];
/// The middle between a quality and its opposite.
const MIDDLES: [&str; 3] = ["neutral", "neither", "undecided"];

/// The positions of some states from the lowest to the highest, if all of them belong to one scale.
pub(super) fn order(states: &[&str]) -> Option<Vec<usize>> {
    let phrases = states.iter().map(|state| phrase(state)).collect_vec();
    let by_number: Option<Vec<f64>> = states.iter().map(|state| leading_number(state)).collect();
    let on_ladders = LADDERS.iter().map(|ladder| phrases.iter().map(|phrase| rung(ladder, phrase)).collect());
    let words = phrases.iter().flat_map(|phrase| phrase.split(' ')).unique();
    let by_degree = words.map(|quality| phrases.iter().map(|phrase| degree(phrase, quality)).collect());
    let readings = [by_number].into_iter().chain(on_ladders).chain(by_degree);
    readings.flatten().find_map(|heights: Vec<f64>| {
        let order = (0..heights.len()).sorted_by(|&one, &other| heights[one].total_cmp(&heights[other])).collect_vec();
        order.is_sorted_by(|&one, &next| heights[one] < heights[next]).then_some(order)
    })
}

/// The words in lower case, with one space between them.
fn phrase(text: &str) -> String {
    let lower = text.to_lowercase().replace(['\'', '’'], "");
    lower.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).join(" ")
}

fn rung(ladder: &str, phrase: &str) -> Option<f64> {
    ladder.split('|').position(|rung| rung.split(',').any(|words| words.trim() == phrase)).map(|rung| rung as f64)
}

/// How much of a quality a phrase has. It is below 0 for the opposite, as in "strongly disagree" for "agree".
fn degree(phrase: &str, quality: &str) -> Option<f64> {
    if MIDDLES.iter().any(|middle| phrase.split(' ').next() == Some(middle)) {
        return Some(0.0);
    }
    let is_opposite = |word: &str| NEGATIONS.iter().any(|negation| word.strip_prefix(negation) == Some(quality));
    let (named, others): (Vec<_>, Vec<_>) = phrase.split(' ').partition(|&word| word == quality || is_opposite(word));
    let [word] = named[..] else { return None };
    let size = 1.0 + rung(DEGREES, &others.join(" "))?;
    // "Not important" lies below a neutral middle.
    let is_denied = others.first() == Some(&"not");
    Some(match (is_opposite(word), is_denied) {
        (true, _) => -size,
        (false, true) => -1.0 / size,
        (false, false) => size,
    })
}

/// The number that starts a label or a range, such as "2 - Disagree", "18-24", "(35, 56]", "<10" or "over 65".
fn leading_number(text: &str) -> Option<f64> {
    const BELOW: [&str; 6] = ["<", "≤", "under", "below", "less than", "up to"];
    const ABOVE: [&str; 5] = [">", "≥", "over", "above", "more than"];
    let lower = text.to_lowercase();
    let bounds = BELOW.iter().map(|sign| (sign, -1e-6)).chain(ABOVE.iter().map(|sign| (sign, 1e-6)));
    let mut bounded = bounds.filter_map(|(sign, shift)| Some((lower.strip_prefix(sign)?, shift)));
    let (rest, shift) = bounded.next().unwrap_or((&lower, 0.0));
    let is_interval = rest.starts_with(['(', '[']);
    let rest = rest.trim_start_matches(['=', ' ', '(', '[', '$', '€', '£']);
    let is_part = |&(at, character): &(usize, char)| {
        character.is_ascii_digit()
            || character == '.'
            || (character == ',' && !is_interval)
            || (character == '-' && at == 0)
    };
    let digits: String = rest.char_indices().take_while(is_part).map(|(_, character)| character).collect();
    // A comma before three digits groups thousands, and any other is a decimal mark.
    let is_grouped = digits.split(',').skip(1).all(|group| group.len() == 3);
    let number: f64 = digits.replace(',', if is_grouped { "" } else { "." }).parse().ok()?;
    Some(number + shift)
}
