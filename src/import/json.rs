//! Tells the kinds of JSON apart: attribute lists, reports, dates and ATT&CK.

mod lines;
mod scan;
mod value;

use serde_json::Deserializer;
pub(super) use value::{Json, Object};

use super::{Content, Options, ReadError, dates::virustotal, report, tasks};
use crate::{limits, sample::Dates};

/// Reads text that starts with a brace or a bracket, or gives `None` if it is not JSON.
pub fn read(text: &str, options: &Options) -> Result<Option<Content>, ReadError> {
    if !starts_as_json(text) {
        return Ok(None);
    }
    let content = recognise(&scan::without_non_finite(text), options);
    if content.is_err() {
        limits::DEPTH.check(scan::depth(text))?;
    }
    content.map(Some)
}

/// A trace may start with `[pid 7]` or `[00007f3a]`, which no file of ours does.
fn starts_as_json(text: &str) -> bool {
    let mut characters = text.chars().filter(|character| !character.is_whitespace());
    matches!(
        (characters.next(), characters.next()),
        (Some('{'), Some('"' | '}') | None) | (Some('['), Some('{' | '[' | ']') | None)
    )
}

fn recognise(text: &str, options: &Options) -> Result<Content, ReadError> {
    let (mut values, hints) = (values(text), options.hints());
    let (line, first) = values.next().ok_or(ReadError::Empty)??;
    let object = first.object();
    if lines::is_record(&object) {
        return lines::read([Ok((line, first))].into_iter().chain(values), hints).map(Content::Samples);
    }
    let members = if first.is_array() { first.items() } else { object.select("samples") };
    if members.first().is_some_and(|member| lines::is_record(&member.object())) {
        let mut lines = Lines::of(text);
        return lines::read(members.into_iter().map(|member| Ok((lines.at(member), member))), hints)
            .map(Content::Samples);
    }
    if let Some(tasks) = tasks::attack::read(&object)? {
        return Ok(Content::Tasks(tasks));
    }
    let Some(report) = report::read_json(first, &object, options)? else {
        let mut dates = Dates { rows: virustotal::read(first, line), ..Dates::default() };
        if dates.rows.is_empty() {
            return Err(ReadError::Unknown);
        }
        for value in values {
            dates.rows.extend(value.map(|(line, value)| virustotal::read(value, line))?);
        }
        return Ok(Content::Dates(dates));
    };
    let mut reports = vec![report];
    // More reports may follow, one a line. Other bytes after a single report are litter.
    for value in values {
        let (line, value) = match value {
            Err(_) if reports.len() == 1 => break,
            value => value?,
        };
        limits::LIBRARY_SAMPLES.check(reports.len() + 1)?;
        reports.extend(
            report::read_json(value, &value.object(), options).map_err(|error| ReadError::at_line(line, error))?,
        );
    }
    if reports.len() > 1 {
        reports.iter_mut().for_each(|report| report.name = report.hashes.last().cloned().unwrap_or_default());
    }
    Ok(Content::Samples(reports))
}

/// The values that follow each other in a text, each with the line where it starts.
fn values(text: &str) -> impl Iterator<Item = Result<(usize, Json<'_>), ReadError>> {
    let mut lines = Lines::of(text);
    Deserializer::from_str(text).into_iter().map(move |value| match value {
        Ok(value) => Ok((lines.at(value), value)),
        Err(error) if error.is_eof() => {
            Err(ReadError::damaged("JSON file", format!("it ends on line {}, inside a value", error.line())))
        }
        Err(error) => Err(ReadError::damaged("JSON file", error)),
    })
}

/// Counts the lines of a text up to values in it, which are asked for in their order.
struct Lines<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    fn at(&mut self, value: Json) -> usize {
        let passed;
        (passed, self.rest) = self.rest.split_at(value.offset_in(self.rest));
        self.line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
        self.line
    }
}
