//! The runs of printable text in a file, in ASCII and in UTF-16.

use std::ops::Range;

fn is_printable(byte: u8) -> bool {
    (byte.wrapping_sub(b' ') <= b'~' - b' ') | (byte == b'\t')
}

/// Where each run of at least `shortest` characters lies.
pub fn narrow(bytes: &[u8], shortest: usize) -> impl Iterator<Item = Range<usize>> {
    runs(bytes, shortest, |&byte| is_printable(byte))
}

/// The offset and the characters of each such run in UTF-16. Those at even offsets come first.
pub fn wide(bytes: &[u8], shortest: usize) -> impl Iterator<Item = (usize, Vec<u8>)> {
    (0..bytes.len().min(2)).flat_map(move |start| {
        let units = bytes[start..].as_chunks::<2>().0;
        let runs = runs(units, shortest, |&[low, high]| (high == 0) & is_printable(low));
        runs.map(move |run| (start + 2 * run.start, units[run].iter().map(|unit| unit[0]).collect()))
    })
}

fn runs<T>(units: &[T], shortest: usize, is_text: impl Fn(&T) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        // A third of the bytes of code are printable, so a branch on each would often be mispredicted.
        let mut length = 0;
        let last = units[end..].iter().position(|unit| {
            length = (length + 1) * usize::from(is_text(unit));
            length == shortest
        });
        let known = end + last? + 1;
        end = known + units[known..].iter().take_while(|unit| is_text(unit)).count();
        Some(known - shortest..end)
    })
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn runs_are_found_whole_at_either_end_and_either_alignment() {
        assert_eq!(narrow(b"abcd\0abc\x7fa\tc ~\nabcd", 4).collect_vec(), [0..4, 9..14, 15..19]);
        let found = wide(b"a\0b\0c\0\xffd\0e\0f\0\0\0g\0", 2).collect_vec();
        assert_eq!(found, [(0, b"abc".to_vec()), (7, b"def".to_vec())]);
    }
}
