//! Cut and corrupt input is read or refused, and never panics.

use std::sync::Arc;

use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use stemma::analysis::discover::GraphKind;
use stemma::{
    analysis::{
        Analysis, Study,
        discover::{Discover, DiscoverStudy, SweepStrengths, WithoutBeliefs, figures::Relation},
    },
    figure::Figure,
    job::Job,
    saved,
};

use super::{common, give, grids::spreadsheet, open, run};

const TABLE: &str = "Survey\n,a,b,c\n0,x,\"1,5\",yes\n1,y,2.5,No\n2,x,NA,no\n3,y,1e3,\n4,x,-7,yes\n5,y,1 000,no\n";
const FILES: [&str; 5] = [
    TABLE,
    "kind,from,to,belief\norder,a,b,0.9\nedge,b,c,10%\nrequire,a,c,\n",
    "variable;tier\na;1\nb;2\nc;2\n",
    "/knowledge\naddtemporal\n1* a b\n2- \"c\"\nforbiddengroup\na b\nc\nrequiredirect\n",
    "parent,child\na|b,c\na,b\n",
];

/// Shows all that a view would.
fn view(study: &DiscoverStudy) {
    let _ = (study.setup.odds(), study.setup.tension(), study.shifts(), study.comparison(GraphKind::Links, false));
    study.setup.matrix(&study.variables(), true).svg();
    study.contrast_plot().into_iter().chain(study.sweep_plot(Some((0, 1)))).for_each(|plot| drop(plot.svg()));
    if let Some(result) = &study.result {
        let _ = (
            result.summary(),
            result.findings(),
            result.shown(GraphKind::Links, 0.0).cycle_note(),
            result.matrix(Relation::Ancestry).svg(),
        );
        for shown in GraphKind::ALL.map(|kind| result.shown(kind, study.threshold)) {
            let comparison = study.comparison(shown.kind, true).unwrap_or_default();
            let _ = (shown.svg(), shown.marked(&comparison).svg(), shown.oriented().remarks());
        }
    }
}

static SAVED: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
    let mut study = open(TABLE);
    give(&mut study, &[("priors.csv", FILES[1]), ("tiers.csv", FILES[2]), ("truth.csv", FILES[4])]);
    study.record(run(&study));
    study.record_baseline(WithoutBeliefs::new(&study).finish(&common::context()).unwrap());
    study.record_sweep(SweepStrengths::new(&study).finish(&common::context()).unwrap());
    saved::write(&Analysis { discover: Arc::new(study), ..Analysis::default() })
});

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn of_files(
        kind in 0..=FILES.len(),
        changes in prop::collection::vec((any::<Index>(), prop::sample::select(b",;\t \"\r\n.-*|019eax\xff".to_vec())), 0..6),
        cut in prop::option::weighted(0.3, any::<Index>()),
    ) {
        let mut bytes = FILES.get(kind).map_or_else(spreadsheet, |text| text.as_bytes().to_vec());
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        bytes.truncate(cut.map_or(bytes.len(), |cut| cut.index(bytes.len())));
        let mut study = open(TABLE);
        Study::receive(&mut study, common::items("file", bytes));
        if let Ok(outcome) = Discover::new(&study).finish(&common::context()) {
            study.record(outcome);
        }
        prop_assert_eq!(study.validate(), Ok(()));
        view(&study);
    }

    #[test]
    fn of_a_saved_study(at in any::<Index>(), digit in b'0'..=b'9') {
        let mut bytes = SAVED.clone();
        let starts: Vec<usize> = (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && b":,[".contains(&bytes[at - 1])).collect();
        bytes[*at.get(&starts)] = digit;
        if let Ok(Some(analysis)) = saved::read(&bytes) {
            view(&analysis.discover);
            prop_assert!(analysis.discover.prepare().is_ok());
        }
    }
}
