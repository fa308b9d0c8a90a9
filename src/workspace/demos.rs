//! The studies that Stemma comes with.

use flate2::read::GzDecoder;
use jiff::Timestamp;

use crate::{
    analysis::{
        Analysis, Area, Study,
        discover::DiscoverStudy,
        identify::IdentifyStudy,
        network::{NamedNetwork, NetworkStudy},
    },
    import::{self, Options},
    saved,
};

/// An analysis that holds the demo of one study, without a result.
pub fn demo(area: Area) -> Analysis {
    let analysis = match area {
        Area::Lineage => releases(),
        Area::Identify => Analysis::of(made_up_library()),
        Area::Discover => Analysis::of(DiscoverStudy::asia()),
        Area::Network => Analysis::of(NetworkStudy::new(NamedNetwork::asia())),
    };
    Analysis { demos: [area].into(), ..analysis }
}

/// An analysis that holds one made-up report, and no library.
pub fn demo_report() -> Analysis {
    let study = study_of(&[("payroll-export.json", include_str!("../../demos/report/payroll-export.json"))]);
    Analysis { demos: [Area::Identify].into(), ..Analysis::of(study) }
}

/// Releases of a real library, as `examples/lineage_demo.rs` read them.
fn releases() -> Analysis {
    let packed: &[u8] = include_bytes!("../../demos/lineage/analysis.json.gz");
    saved::read_from(saved::VERSION.into(), GzDecoder::new(packed)).expect("the demo is a saved analysis")
}

/// A made-up library, with two new reports to ask about.
fn made_up_library() -> IdentifyStudy {
    study_of(&[
        ("samples.jsonl", include_str!("../../demos/library/samples.jsonl")),
        ("tasks.csv", include_str!("../../demos/library/tasks.csv")),
        ("invoice-viewer.json", include_str!("../../demos/library/invoice-viewer.json")),
        ("driver-update.json", include_str!("../../demos/library/driver-update.json")),
    ])
}

fn study_of(files: &[(&str, &str)]) -> IdentifyStudy {
    let (mut study, options) = (IdentifyStudy::default(), Options::at(Timestamp::UNIX_EPOCH));
    study.receive(files.iter().map(|(name, text)| import::read_member(name, text.as_bytes(), &options)).collect());
    study
}
