//! `stemma extract`.

use std::{fs::File, io::Write, path::PathBuf};

use clap::Args;
use itertools::Itertools;
use stemma::{import::Content, sample::starts_hash, text::few, workspace::extract};

use crate::{
    console::{Console, Refusal},
    files::{Inputs, Reading, contents},
};

#[derive(Args)]
pub struct Arguments {
    /// The wrapper, or an archive or a folder that holds it
    path: PathBuf,
    /// The inner file: its id or the start of a hash of it, as the command identify prints them
    layer: String,
    /// The zip to write, which must not exist yet. Its password is "infected"
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(Arguments { path, layer: wanted, out, reading }: Arguments, console: &Console) -> Result<(), Refusal> {
    let (mut inputs, paths) = (Inputs::new(console), [path]);
    reading.apply(&mut inputs);
    let mut inner = Vec::new();
    for item in inputs.all(&paths)? {
        let Ok(Content::Samples(samples)) = item.content else { continue };
        for layers in samples.into_iter().map(|sample| sample.nesting.layers) {
            let name = |depth: usize| layers[..=depth].iter().map(|layer| &layer.name).join("/");
            inner.extend((1..layers.len()).map(|depth| (name(depth), layers[depth].clone())));
        }
    }
    let digits = wanted.to_lowercase();
    let meant = inner.iter().filter(|(name, layer)| {
        *name == wanted || layer.name == wanted || layer.hashes.iter().any(|hash| starts_hash(hash, &digits))
    });
    let sha256 = meant.map(|(_, layer)| layer.sha256()).all_equal_value().map_err(|error| {
        let names = few(inner.iter().map(|(name, _)| name.clone()).unique().collect(), 10);
        let cause = match error.0 {
            _ if inner.is_empty() => "this carries no program".to_owned(),
            None => format!("no inner file is called \"{wanted}\"; there are {names}"),
            Some(_) => format!("\"{wanted}\" could mean several files; give more of a hash"),
        };
        Refusal::of(paths[0].display(), cause)
    })?;
    let zip = extract(sha256, contents(&paths), &inputs.options);
    let zip = zip.ok_or_else(|| Refusal::of(paths[0].display(), "this could not be read again"))?;
    let written = File::create_new(&out).and_then(|mut file| file.write_all(&zip));
    written.map_err(|error| Refusal::of(out.display(), error))?;
    console.note(format_args!("Wrote {}, which holds {sha256}. Its password is \"infected\".", out.display()));
    Ok(())
}
