//! VirusTotal's file objects (API v3), alone or in a list, for the date of each file's first submission.

use crate::{
    import::{
        json::{Json, Object},
        timestamp,
    },
    sample::{self, Dated},
};

/// Reads the objects in a JSON value that starts on `line`.
pub(in crate::import) fn read(value: Json, line: usize) -> Vec<Dated> {
    let roots = if value.is_array() { value.items() } else { vec![value] };
    let objects = roots.into_iter().flat_map(|root| root.object().select("data").into_iter().chain([root]));
    let row = |object: Object| {
        let attributes = object.object("attributes");
        let date = timestamp::parse(&attributes.text("first_submission_date")?).ok()?;
        let stated = ["sha256", "sha1", "md5"].into_iter().filter_map(|key| attributes.text(key));
        let mut hashes = sample::hashes(object.text("id").into_iter().chain(stated)).into_iter();
        let row = Dated::new(hashes.next()?, date, line as u32);
        Some(Dated { hashes: hashes.collect(), ..row })
    };
    objects.map(Json::object).filter_map(row).collect()
}
