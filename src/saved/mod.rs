//! An analysis as a JSON file. Every released version of the format opens.

mod convert;
mod v1;
mod v2;
mod v3;

use std::{
    fmt,
    io::{self, BufReader, BufWriter, Read, Write},
    sync::LazyLock,
};

use convert::Stores;
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;

use crate::{
    analysis::{Analysis, Area, Study},
    import::ReadError,
    job::{Context, Job},
    with_study,
};

/// The `format` field of every saved analysis.
pub const FORMAT: &str = "stemma-analysis";
/// The format version that this release writes, and the newest that it reads.
pub const VERSION: u32 = 3;
/// How many bytes [`version_at`] needs.
pub const HEADER_BYTES: u64 = 128;
/// A file is read and written in stretches of this size.
const STRETCH_BYTES: usize = 1 << 20;

/// A saved Stemma analysis.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "File")]
struct File<T> {
    /// The name of the format.
    #[schemars(extend("const" = FORMAT))]
    format: String,
    /// The version of the format.
    #[schemars(extend("const" = VERSION))]
    version: u32,
    /// The content.
    analysis: T,
}

/// Writes an analysis as JSON.
pub fn write_to(analysis: &Analysis, output: impl Write) -> io::Result<()> {
    let file = File { format: FORMAT.to_owned(), version: VERSION, analysis: v3::Analysis::of(analysis) };
    let mut output = BufWriter::with_capacity(STRETCH_BYTES, output);
    serde_json::to_writer(&mut output, &file)?;
    output.flush()
}

/// The same, in memory.
pub fn write(analysis: &Analysis) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_to(analysis, &mut bytes).expect("memory takes every byte");
    bytes
}

/// The format version of a file that starts as Stemma starts an analysis.
pub fn version_at(start: &[u8]) -> Option<u64> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r#"^\s*\{{\s*"format"\s*:\s*"{FORMAT}"\s*,\s*"version"\s*:\s*(\d+)\s*,"#))
            .expect("the pattern is valid")
    });
    HEADER.captures(&String::from_utf8_lossy(start))?[1].parse().ok()
}

fn damaged(cause: impl fmt::Display) -> ReadError {
    ReadError::damaged("analysis", cause)
}

/// Reads an analysis of a known format version as it streams in.
pub fn read_from(version: u64, input: impl Read) -> Result<Analysis, ReadError> {
    fn parse<T: DeserializeOwned>(input: &mut dyn Read) -> Result<T, ReadError> {
        let file = serde_json::from_reader::<_, File<T>>(BufReader::with_capacity(STRETCH_BYTES, input));
        file.map(|file| file.analysis)
            .map_err(|error| if error.is_io() { io::Error::from(error).into() } else { damaged(error) })
    }
    let opened: Result<Analysis, String> = match version {
        0 => Err("there is no format version 0".to_owned()),
        1 => parse::<v1::Analysis>(&mut { input })?.open(),
        2 | 3 => parse::<v3::Analysis>(&mut { input })?.open(),
        _ => {
            return Err(ReadError::Unusable(format!(
                "this analysis has format version {version}, and this Stemma reads up to version {VERSION}; open it in a newer Stemma"
            )));
        }
    };
    let analysis = opened.map_err(damaged)?;
    Area::ALL
        .into_iter()
        .try_for_each(|area| with_study!(area, S => <S as Study>::of(&analysis).validate()))
        .map_err(damaged)?;
    Ok(analysis)
}

/// Reads an analysis in any order of fields and any Unicode encoding, as an editor may have saved it. Other files give
/// `None`.
pub fn read(bytes: &[u8]) -> Result<Option<Analysis>, ReadError> {
    #[derive(Deserialize)]
    struct Header {
        format: String,
        version: u64,
    }
    let decode = |bytes| encoding_rs::UTF_8.decode(bytes).0;
    if !decode(&bytes[..bytes.len().min(HEADER_BYTES as usize)]).trim_start().starts_with('{') {
        return Ok(None);
    }
    let text = decode(bytes);
    let Some(position) = memchr::memmem::find(text.as_bytes(), format!("\"{FORMAT}\"").as_bytes()) else {
        return Ok(None);
    };
    match serde_json::from_str::<Header>(&text) {
        Ok(header) if header.format == FORMAT => read_from(header.version, text.as_bytes()).map(Some),
        // A report may hold the format's name among its strings, but not as its first field.
        Err(error) if position < 32 => Err(damaged(error)),
        _ => Ok(None),
    }
}

/// The JSON Schema of a saved analysis.
pub fn schema() -> String {
    serde_json::to_string_pretty(&schemars::schema_for!(File<v3::Analysis>)).expect("a schema is JSON")
}

/// The job of [`write_to`]. The file is its partial outputs, one after another, so it is never in memory whole.
#[derive(Serialize, Deserialize)]
pub struct Save(pub Analysis);

struct Stretches<'a>(&'a dyn Fn(&ByteBuf));

impl Write for Stretches<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(&ByteBuf::from(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Job for Save {
    const NAME: &'static str = "save";
    const GROUP: &'static str = "save";
    type Output = ByteBuf;
    type Error = io::Error;

    async fn run(self, context: &Context, partial: &dyn Fn(&ByteBuf)) -> io::Result<ByteBuf> {
        context.crew.report("Saving", 0.0);
        write_to(&self.0, Stretches(partial)).map(|()| ByteBuf::new())
    }
}
