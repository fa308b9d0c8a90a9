//! Lists of numbers with the same code between each two, such as `77, 90`, `0x4d,0x5a`, `4D-5A` or `Chr(77) & Chr(90)`.

use std::ops::Range;

use stemma_evidence::Hiding;

use super::Form;

const FEWEST_NUMBERS: usize = 8;
/// The most bytes between two numbers, which may include a line's indentation.
const LONGEST_GLUE: usize = 48;

#[derive(Clone)]
struct Number {
    span: Range<usize>,
    /// Its value, unless it has letters and no prefix.
    value: Option<u32>,
}

pub(super) fn lists(script: &[u8]) -> Vec<Form> {
    let (mut lists, mut list, mut at) = (Vec::new(), Vec::<Number>::new(), 0);
    while let Some(skipped) = script[at..].iter().position(u8::is_ascii_alphanumeric) {
        let start = at + skipped;
        at = start + script[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let Some(number) = number(script, start..at) else { continue };
        if let Some(last) = list.last().cloned() {
            let glue = &script[last.span.end..start];
            let is_near = glue.len() <= LONGEST_GLUE;
            let first_glue = list.get(1).map(|second| &script[list[0].span.end..second.span.start]);
            if !is_near || first_glue.is_some_and(|first| first != glue && !shape(first).eq(shape(glue))) {
                let found = form(script, &list);
                list.clear();
                // The last number of a list that came to nothing may be the first of the next.
                list.extend((is_near && found.is_none()).then_some(last));
                lists.extend(found);
            }
        }
        list.push(number);
    }
    lists.extend(form(script, &list));
    lists
}

fn number(script: &[u8], span: Range<usize>) -> Option<Number> {
    let (digits, radix) = match &script[span.clone()] {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'h' | b'H', digits @ ..] if script[..span.start].ends_with(b"&") => (digits, 16),
        digits @ ([b'0'..=b'9', ..] | [_, _]) => (digits, 10),
        _ => return None,
    };
    let value = parse(digits, radix);
    (value.is_some() || span.len() == 2 && parse(digits, 16).is_some()).then_some(Number { span, value })
}

pub(super) fn parse(digits: &[u8], radix: u32) -> Option<u32> {
    digits.first()?;
    let add = |sum: u32, &digit: &u8| sum.checked_mul(radix)?.checked_add(char::from(digit).to_digit(radix)?);
    digits.iter().try_fold(0, add)
}

/// Code without what only breaks a line or a literal.
fn shape(code: &[u8]) -> impl Iterator<Item = u8> {
    code.iter().filter(|byte| !byte.is_ascii_whitespace() && !b"_\\`\"'+&".contains(byte)).map(u8::to_ascii_lowercase)
}

fn form(script: &[u8], list: &[Number]) -> Option<Form> {
    if list.len() < FEWEST_NUMBERS {
        return None;
    }
    let span = list[0].span.start..list[list.len() - 1].span.end;
    let is_bare_hex = list.iter().any(|number| number.value.is_none());
    let byte = |number: &Number| {
        let value = if is_bare_hex { parse(&script[number.span.clone()], 16) } else { number.value };
        u8::try_from(value?).ok()
    };
    let hiding = if is_bare_hex { Hiding::Hex } else { Hiding::Numbers };
    Some(Form::Values { span, bytes: list.iter().map(byte).collect(), hiding })
}
