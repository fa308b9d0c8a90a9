//! Makes the lineage demo from the wheels in a folder. See `demos/lineage/README.md`.

use std::{error::Error, fs, path::Path, sync::Arc};

use flate2::{Compression, write::GzEncoder};
use jiff::Timestamp;
use stemma::{
    analysis::{Analysis, lineage::LineageStudy},
    beliefs::KnownGraph,
    import::{Content, Options},
    sample::{Sample, SampleKind, View},
    saved, workspace,
};

/// The views that a person can read. With basic blocks the demo would be five times as large.
const VIEWS: [View; 3] = [View::Functions, View::Imports, View::Strings];

fn main() -> Result<(), Box<dyn Error>> {
    let wheels = std::env::args().nth(1).ok_or("name the folder that holds the wheels")?;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("demos/lineage");
    let (mut samples, mut edges) = (Vec::new(), Vec::new());
    for row in csv::Reader::from_path(folder.join("packages.csv"))?.deserialize() {
        let (version, parent, package): (String, Option<String>, String) = row?;
        let items =
            workspace::read(&package, &fs::read(Path::new(&wheels).join(&package))?, &Options::at(Timestamp::now()));
        let read = items.into_iter().flat_map(|item| match item.content {
            Ok(Content::Samples(samples)) => samples,
            _ => Vec::new(),
        });
        let binary = { read }.find(|sample| sample.format.starts_with("PE")).ok_or("a wheel holds no binary")?;
        let mut features = binary.features.unpack();
        features.views.retain(|view, _| VIEWS.contains(view));
        for function in &mut features.functions {
            function.landmarks.truncate(2);
            function.callees.clear();
        }
        let Sample { sizes, features, .. } = Sample::new(SampleKind::Binary, &binary.format, &features);
        samples.push(Sample { id: version.clone(), name: version.clone(), sizes, features, ..binary });
        edges.extend(parent.map(|parent| (parent, version)));
    }
    let history = KnownGraph::from_edges(edges.iter().map(|(parent, child)| (parent.as_str(), child.as_str())));
    let mut study =
        LineageStudy { samples: Arc::new(samples), known_graph: Some(Arc::new(history)), ..Default::default() };
    study.bind();
    let mut file = GzEncoder::new(fs::File::create(folder.join("analysis.json.gz"))?, Compression::best());
    saved::write_to(&Analysis::of(study), &mut file)?;
    file.finish()?;
    Ok(())
}
