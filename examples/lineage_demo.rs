//! Makes the lineage demo from the unpacked packages in a folder. See `demos/lineage/README.md`.

use std::{error::Error, fs, path::Path, sync::Arc};

use flate2::{Compression, write::GzEncoder};
use jiff::Timestamp;
use stemma::{
    analysis::{Analysis, lineage::LineageStudy},
    beliefs::{KnownEdge, KnownGraph},
    import::{self, Content, Options},
    sample::{Sample, View},
    saved,
};

/// The views that a person can read. With basic blocks the demo would be five times as large.
const VIEWS: [View; 4] = [View::Functions, View::Imports, View::Strings, View::Arguments];
const MODULE: &str = "_socket.pyd";

fn main() -> Result<(), Box<dyn Error>> {
    let releases = std::env::args().nth(1).ok_or("name the folder that holds the releases")?;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("demos/lineage");
    let (mut samples, mut edges) = (Vec::new(), Vec::new());
    for row in csv::Reader::from_path(folder.join("packages.csv"))?.deserialize() {
        let (version, parent, _package): (String, Option<String>, String) = row?;
        let bytes = fs::read(Path::new(&releases).join(&version).join("DLLs").join(MODULE))?;
        let item = import::read_member(&format!("{version}/{MODULE}"), &bytes, &Options::at(Timestamp::now()));
        let Content::Samples(mut read) = item.content? else { return Err(format!("{version} holds no binary").into()) };
        let binary = read.remove(0);
        let mut features = binary.features.unpack();
        features.views.retain(|view, _| VIEWS.contains(view));
        let Sample { sizes, features, .. } = Sample::new(binary.format, &features);
        samples.push(Sample { id: version.clone(), name: version.clone(), sizes, features, ..binary });
        edges
            .extend(parent.map(|it| KnownEdge { parents: it.split('|').map(str::to_owned).collect(), child: version }));
    }
    let history = KnownGraph { edges };
    let mut study =
        LineageStudy { samples: Arc::new(samples), known_graph: Some(Arc::new(history)), ..Default::default() };
    study.bind();
    let mut file = GzEncoder::new(fs::File::create(folder.join("analysis.json.gz"))?, Compression::best());
    saved::write_to(&Analysis::of(study), &mut file)?;
    file.finish()?;
    Ok(())
}
