//! An analysis as a JSON file.

use std::{convert::Infallible, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Analysis;
use crate::{
    import::ReadError,
    job::{Context, Job},
};

/// The `format` field of every saved analysis.
pub const FORMAT: &str = "stemma-analysis";
/// The format version that this release writes, and the newest that it reads.
pub const VERSION: u32 = 2;

/// A saved Stemma analysis.
#[derive(Serialize, Deserialize, JsonSchema)]
struct File {
    /// The name of the format.
    #[schemars(extend("const" = FORMAT))]
    format: String,
    /// The version of the format.
    #[schemars(extend("const" = VERSION))]
    version: u32,
    /// The content.
    analysis: Analysis,
}

/// Writes an analysis as JSON.
pub fn write(analysis: &Analysis) -> Vec<u8> {
    let file = File { format: FORMAT.to_owned(), version: VERSION, analysis: analysis.clone() };
    serde_json::to_vec(&file).expect("every map in an analysis has string keys")
}

/// Reads a saved analysis, or gives `None` for other JSON.
pub fn read(text: &str) -> Result<Option<Analysis>, ReadError> {
    #[derive(Deserialize)]
    struct Header {
        format: String,
        version: u64,
    }
    let Some(position) = memchr::memmem::find(text.as_bytes(), format!("\"{FORMAT}\"").as_bytes()) else {
        return Ok(None);
    };
    let damaged = |cause: String| ReadError::damaged("analysis", cause);
    let version = match serde_json::from_str::<Header>(text) {
        Ok(header) if header.format == FORMAT => header.version,
        // A report may hold the format's name among its strings, but not as its first field.
        Err(error) if position < 32 => return Err(damaged(error.to_string())),
        _ => return Ok(None),
    };
    if version == 0 {
        return Err(damaged("there is no format version 0".to_owned()));
    }
    if version > u64::from(VERSION) {
        return Err(ReadError::Unusable(format!(
            "this analysis has format version {version}, and this Stemma reads up to version {VERSION}; open it in a newer Stemma"
        )));
    }
    let mut analysis = serde_json::from_str::<File>(text).map_err(|error| damaged(error.to_string()))?.analysis;
    if version == 1 {
        migrate_from_1(&mut analysis);
    }
    analysis.discover.validate().map_err(damaged)?;
    analysis.lineage.validate().map_err(damaged)?;
    analysis.identify.validate().map_err(damaged)?;
    analysis.network.validate().map_err(damaged)?;
    Ok(Some(analysis))
}

/// Version 2 only adds fields. These are the ones whose defaults are not right for a version 1 file.
fn migrate_from_1(analysis: &mut Analysis) {
    let lineage = Arc::make_mut(&mut analysis.lineage);
    lineage.has_unscreened_tasks = !lineage.tasks.is_empty();
    if let Some(model) = &mut Arc::make_mut(&mut analysis.network).model {
        // Only the note told a fitted network from a loaded one.
        Arc::make_mut(model).has_cell_values = model.note.starts_with("Fitted to ");
    }
}

/// The JSON Schema of a saved analysis.
pub fn schema() -> String {
    serde_json::to_string_pretty(&schemars::schema_for!(File)).expect("a schema is JSON")
}

/// The job of [`write`], which takes a while on a large analysis.
#[derive(Serialize, Deserialize)]
pub struct Save(pub Analysis);

impl Job for Save {
    type Output = ByteBuf;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&ByteBuf)) -> Result<ByteBuf, Infallible> {
        context.crew.report("Saving", 0.0);
        Ok(ByteBuf::from(write(&self.0)))
    }
}
