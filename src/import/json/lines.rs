//! Samples as records of ready-made attributes: JSON Lines, or the same records in an array.

use super::{Json, Object};
use crate::{
    import::{ReadError, timestamp},
    limits,
    sample::{self, Sample, SampleFormat, vocabulary::Lists},
};

/// Whether an object is such a record. VirusTotal's objects have `attributes` too, but not as an array.
pub(super) fn is_record(object: &Object) -> bool {
    object.get("attributes").is_some_and(Json::is_array)
}

/// Reads records, each of which comes with the number of its line.
pub(super) fn read<'a>(
    records: impl Iterator<Item = Result<(usize, Json<'a>), ReadError>>,
    hints: timestamp::Hints,
) -> Result<Vec<Sample>, ReadError> {
    let (mut samples, mut dates, mut lists) = (Vec::new(), Vec::new(), Lists::default());
    for record in records {
        let (line, record) = record?;
        limits::LIBRARY_SAMPLES.check(samples.len() + 1)?;
        let record = record.object();
        samples.push(sample(&record, &mut lists).map_err(|cause| ReadError::at_line(line, cause))?);
        dates.push((line, record.text("first_seen").unwrap_or_default()));
    }
    let cells: Vec<&str> = dates.iter().map(|(_, date)| date.as_ref()).collect();
    let parsed =
        timestamp::parse_column(&cells, hints).map_err(|(index, error)| ReadError::of_date(dates[index].0, error))?;
    samples.iter_mut().zip(parsed).for_each(|(sample, date)| sample.first_seen = date);
    Ok(samples)
}

fn sample(record: &Object, lists: &mut Lists) -> Result<Sample, String> {
    if !is_record(record) {
        return Err("this record has no list of \"attributes\"".to_owned());
    }
    for attribute in record.select("attributes") {
        lists.add(attribute.written(), || attribute.text()).ok_or("each of the \"attributes\" must be a string")?;
    }
    let text = |key| record.text(key).map(|text| text.trim().to_owned());
    let mut sample = Sample::new(SampleFormat::AttributeList, &lists.finish());
    sample.name = text("id").unwrap_or_default();
    sample.hashes = sample::hashes(["id", "md5", "sha1", "sha256"].into_iter().filter_map(text));
    sample.family = text("family");
    let texts = |key| record.texts(key).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect();
    (sample.tasks, sample.stated_tasks) = (texts("tasks"), texts("stated_tasks"));
    Ok(sample)
}
