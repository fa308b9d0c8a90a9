//! RAR 4 and 5, which `stemma_layers` decodes.

use itertools::Itertools;
use stemma_layers::{Error, rar::Rar};

use super::{Walk, Walked};
use crate::import::ReadError;

const ARCHIVE: &str = "RAR archive";

pub(super) fn walk(walk: &Walk, bytes: &[u8]) -> Walked {
    let rar = Rar::open(bytes, &walk.passwords().collect_vec()).map_err(|error| refusal(error, ARCHIVE))?;
    if rar.unread.is_none() || !rar.files.is_empty() {
        walk.budget.reserve(&rar.files.iter().map(|file| file.size).collect_vec())?;
    }
    rar.unpack(|index, content| {
        let content = content.map_err(|error| refusal(error, "RAR entry"));
        walk.part(index, &rar.files[index].name, |member| member.open(&content?));
    });
    rar.unread.map_or(Ok(None), |error| Err(refusal(error, ARCHIVE)))
}

fn refusal(error: Error, format: &str) -> ReadError {
    match error {
        Error::Damaged(cause) => ReadError::damaged(format, cause),
        Error::Encrypted => ReadError::Password,
        Error::Unsupported(_) => ReadError::Unusable(error.to_string()),
        Error::OverLimit(limit) => limit.into(),
    }
}
