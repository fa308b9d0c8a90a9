//! Bytes that a script spells out: in base64 or hex, as a list of numbers, or in escapes.
//!
//! They are found in the text and not among its tokens, so one method serves every language and every loader, whether
//! they stand in a literal, a here-document, a comment or after the script's end.

mod content;
mod escapes;
mod numbers;
mod runs;

use std::ops::Range;

use stemma_evidence::Hiding;

pub use self::{
    content::{Compression, Content, is_media, is_wordy, text_of},
    runs::base64,
};

/// A stretch of a script that may encode something.
#[derive(Clone, Debug)]
pub struct Blob<'a> {
    script: &'a [u8],
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    /// Runs of the digits of base64 or hex, of which there is at least one.
    Runs(Vec<runs::Run>),
    /// Values that are written one by one. Their bytes are unknown if some value is too large for one.
    Values { span: Range<usize>, bytes: Option<Vec<u8>>, hiding: Hiding },
}

/// What a blob may stand for.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The decoded bytes.
    pub bytes: Vec<u8>,
    /// The steps that gave them.
    pub hiding: Vec<Hiding>,
}

/// The blobs of a script, in the order in which they start. Those of different forms can overlap.
pub fn blobs(script: &[u8]) -> Vec<Blob<'_>> {
    let forms = runs::chains(script).into_iter().map(Form::Runs).chain(numbers::lists(script));
    let mut blobs: Vec<_> = forms.chain(escapes::literals(script)).map(|form| Blob { script, form }).collect();
    blobs.sort_by_key(|blob| blob.span().start);
    blobs
}

impl Blob<'_> {
    /// From its first byte to its last.
    pub fn span(&self) -> Range<usize> {
        match &self.form {
            Form::Runs(runs) => runs[0].span.start..runs[runs.len() - 1].span.end,
            Form::Values { span, .. } => span.clone(),
        }
    }

    /// How many bytes of the script it fills, without the code between runs and without runs as short as words.
    pub fn size(&self) -> usize {
        match &self.form {
            Form::Runs(runs) => runs.iter().filter(|run| run.is_weighty()).map(|run| run.span.len()).sum(),
            Form::Values { span, .. } => span.len(),
        }
    }

    /// Its span, less any code between its pieces that does more than join them.
    pub fn spans(&self) -> Vec<Range<usize>> {
        let Form::Runs(runs) = &self.form else { return vec![self.span()] };
        let stretches = runs.chunk_by(|_, next| next.joint != runs::Joint::Near);
        stretches.map(|runs| runs[0].span.start..runs[runs.len() - 1].span.end).collect()
    }

    /// Whether it is the value of PowerShell's `-EncodedCommand`.
    pub fn is_powershell_command(&self) -> bool {
        matches!(self.form, Form::Runs(_)) && runs::follows_encoded_command(self.script, self.span().start)
    }

    /// Whether it is a list of hashes.
    pub fn is_digests(&self) -> bool {
        matches!(&self.form, Form::Runs(runs) if runs::are_digests(self.script, runs))
    }

    /// It without its last piece and without its first, either of which may be a key that stands beside it.
    pub fn trimmed(&self) -> Vec<Self> {
        let Form::Runs(runs) = &self.form else { return Vec::new() };
        let [_, second, ..] = &runs[..] else { return Vec::new() };
        let last = runs.len() - 1;
        let choices = [(&runs[last], &runs[..last]), (second, &runs[1..])];
        choices.into_iter().filter(|(cut, _)| !cut.joint.is_sure()).map(|(_, rest)| self.of(rest)).collect()
    }

    /// It cut wherever its pieces may be separate values.
    pub fn parts(&self) -> Vec<Self> {
        let Form::Runs(runs) = &self.form else { return vec![self.clone()] };
        runs.chunk_by(|_, next| next.joint.is_sure()).map(|runs| self.of(runs)).collect()
    }

    fn of(&self, runs: &[runs::Run]) -> Self {
        Self { script: self.script, form: Form::Runs(runs.to_vec()) }
    }

    /// What it may stand for, the likeliest first.
    pub fn readings(&self) -> impl Iterator<Item = Reading> + use<> {
        let (digits, steps, values) = match &self.form {
            Form::Runs(runs) => {
                let is_split = runs[1..].iter().any(|run| run.joint != runs::Joint::Line);
                (runs::digits(self.script, runs), Vec::from_iter(is_split.then_some(Hiding::Split)), None)
            }
            Form::Values { bytes, hiding, .. } => {
                (Vec::new(), Vec::new(), bytes.clone().map(|bytes| Reading { bytes, hiding: vec![hiding.clone()] }))
            }
        };
        let written = [false, true].into_iter().filter_map(move |is_reversed| {
            let (mut digits, mut hiding) = (digits.clone(), steps.clone());
            if is_reversed {
                digits.reverse();
                hiding.push(Hiding::Reversed);
            }
            let (bytes, notation) = runs::decode(digits)?;
            hiding.push(notation);
            Some(Reading { bytes, hiding })
        });
        values.into_iter().chain(written).flat_map(|forwards| {
            let mut backwards = forwards.clone();
            backwards.bytes.reverse();
            backwards.hiding.push(Hiding::Reversed);
            [forwards, backwards]
        })
    }
}
