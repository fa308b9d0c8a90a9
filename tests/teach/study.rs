use std::sync::Arc;

use stemma::{
    analysis::{
        Analysis, Area, Caution, Disclosure, Notice, Study,
        discover::{self, Discover},
        network::{CAUTION, Edit, Fit, FitError, NamedNetwork, NetworkStudy, SimulateStudy, Simulation},
    },
    beliefs::{Claim, Statement},
    export::{Export, ExportError, Focus, Format},
    job::Job,
    saved,
    workspace::{Destination, Workspace},
};

use super::common;

fn answered(mut study: NetworkStudy) -> NetworkStudy {
    study.record(study.job().finish(&common::context()).unwrap());
    study
}

fn discovered(mut study: discover::DiscoverStudy) -> discover::DiscoverStudy {
    study.record(Discover::new(&study).finish(&common::context()).unwrap());
    study
}

fn table(csv: &str) -> discover::DiscoverStudy {
    let mut study = discover::DiscoverStudy::default();
    Study::receive(&mut study, common::items("survey.csv", csv));
    discovered(study)
}

fn marginals(study: NetworkStudy, values: bool) -> Result<String, ExportError> {
    let export = Export {
        analysis: Analysis::of(study),
        format: Format::Marginals,
        areas: Vec::new(),
        disclosure: Disclosure { values, ..Disclosure::default() },
        focus: Focus::default(),
        now: jiff::Timestamp::UNIX_EPOCH,
    };
    Ok(String::from_utf8(export.finish(&common::context())?.bytes).unwrap())
}

#[test]
fn exported_marginals_keep_cautions_and_withhold_cells_and_formulas() {
    let study = table("a,b\n=secret,no\nopen,no\nopen,yes\n");
    let model = Fit::new(&study, vec![vec![], vec![0]]).finish(&common::context()).unwrap();
    let note = format!("{CAUTION} not converged.");
    let mut study = answered(NetworkStudy::new(NamedNetwork { note, ..model }));
    assert!(marginals(study.clone(), true).unwrap().contains("\na,'=secret,0.37"));
    Study::apply(&mut study, Edit::Observe(0, 0)).unwrap();
    let withheld = marginals(study, false).unwrap();
    assert!(withheld.contains("\na,state 1,") && !withheld.contains("secret"), "{withheld}");
    assert!(withheld.lines().skip(1).all(|row| row.ends_with(",false,\"outdated, not converged\"")), "{withheld}");
}

#[test]
fn there_are_no_marginals_without_an_answer() {
    let study = NetworkStudy { evidence: [(1, 0), (5, 1)].into(), ..NetworkStudy::new(NamedNetwork::asia()) };
    assert!(matches!(marginals(study.clone(), true), Err(ExportError::NoQuery)));
    assert!(marginals(answered(study), true).unwrap_err().to_string().contains("impossible"));
}

#[test]
fn evidence_toggles_and_outdates_the_answer() {
    let mut study = answered(NetworkStudy::new(NamedNetwork::asia()));
    let mut observe = |state| Study::apply(&mut study, Edit::Observe(2, state)).map(|_| study.current().is_some());
    assert_eq!([observe(0).unwrap(), observe(1).unwrap(), observe(1).unwrap()], [false, false, true]);
    assert!(observe(2).is_err());
}

#[test]
fn a_second_network_in_one_drop_is_refused_by_name() {
    let text = NamedNetwork::asia().network.to_bif().text;
    let items = ["one.bif", "two.bif"].map(|name| common::items(name, &text)).concat();
    let mut workspace = Workspace::default();
    let receipt = workspace.receive(items, Destination::Page(None));
    assert_eq!(receipt.notices, [Notice::Failure("two.bif: only one network can be open at a time".into())]);
    assert_eq!(workspace.analysis().network.model.as_ref().unwrap().name, "one.bif");
}

#[test]
fn a_saved_query_opens_as_it_was_and_a_damaged_one_is_refused() {
    let study = answered(NetworkStudy { evidence: [(6, 0)].into(), ..NetworkStudy::new(NamedNetwork::asia()) });
    let analysis = Analysis { network: Arc::new(study), ..Analysis::default() };
    let text = String::from_utf8(saved::write(&analysis)).unwrap();
    assert_eq!(saved::read(text.as_bytes()).unwrap().unwrap(), analysis);
    for (old, new) in
        [("{\"6\":0}", "{\"6\":2}"), ("\"parents\":[5]", "\"parents\":[8]"), ("\"marginals\":[", "\"marginals\":[[],")]
    {
        assert!(text.contains(old) && saved::read(text.replace(old, new).as_bytes()).is_err(), "{new}");
    }
}

#[test]
fn sharing_keeps_the_answer_and_withholds_the_path() {
    let study = answered(NetworkStudy::new(NamedNetwork {
        name: "clients/secret.bif".into(),
        sha256: "ab".repeat(32),
        ..NamedNetwork::asia()
    }));
    let shared = study.for_sharing(&Disclosure::default());
    assert_eq!(shared.current(), study.current());
    assert!(!common::as_text(&shared).contains("secret"));
    assert_eq!(study.for_sharing(&Disclosure { names: true, ..Disclosure::default() }), study);
}

#[test]
fn fitted_tables_are_counts_with_one_imaginary_row() {
    let study = table(&format!("a,b\n{}", "no,no\nno,no\nno,yes\nyes,yes\n".repeat(2)));
    let network = Fit::new(&study, vec![vec![], vec![0]]).finish(&common::context()).unwrap().network;
    let given = network.query(&network.evidence(&["a=no"]).unwrap()).unwrap();
    assert!((given.log_evidence.exp() - 6.5 / 9.0).abs() < 1e-12);
    let yes = network.evidence(&["b=yes"]).unwrap()[&1];
    assert!((given.marginals[1][yes] - 2.25 / 6.5).abs() < 1e-12);
}

#[test]
fn gaps_that_depend_on_another_column_do_not_bias_the_fit() {
    // Half of all rows have b = yes, but most of those cells are missing, so only a sixth of the rest do.
    let study =
        table(&format!("a,b\n{}", "no,no\nno,no\nno,no\nno,no\nno,no\nyes,yes\nyes,\nyes,\nyes,\nyes,\n".repeat(100)));
    let model = Fit::new(&study, vec![vec![1], vec![]]).finish(&common::context()).unwrap();
    let chance = model.network.query(&model.network.evidence(&["b=yes"]).unwrap()).unwrap().log_evidence.exp();
    assert!((chance - 0.5).abs() < 0.03, "{chance}");
    assert!(model.note.contains("400 missing cells"), "{}", model.note);
}

#[test]
fn simulating_and_fitting_finds_the_tables_again() {
    let model = Arc::new(NamedNetwork::asia());
    let simulation =
        |rows| SimulateStudy(Simulation { model: model.clone(), rows, seed: 4 }).finish(&common::context());
    let study = discovered(simulation(40_000).unwrap());
    let parents = model.network.variables().iter().map(|variable| variable.parents.clone()).collect();
    let fitted = Fit::new(&study, parents).finish(&common::context()).unwrap().network;
    for given in ["smoke=yes", "xray=yes", "dysp=no"] {
        let [truth, found] =
            [&model.network, &fitted].map(|network| network.query(&network.evidence(&[given]).unwrap()).unwrap());
        assert!(truth.marginals.concat().iter().zip(found.marginals.concat()).all(|(a, b)| (a - b).abs() < 0.03));
    }
    assert!(simulation(3_000_000).is_err());
}

#[test]
fn fitting_refuses_a_cycle_and_a_shared_copy() {
    let study = table("a,b\nno,no\nyes,no\nyes,yes\n");
    let fit = |study, parents| Fit::new(study, parents).finish(&common::context()).unwrap_err();
    assert!(fit(&study, vec![vec![1], vec![0]]).to_string().contains("cycle"));
    assert!(matches!(fit(&study.for_sharing(&Disclosure::default()), vec![vec![]; 2]), FitError::NoRows));
}

#[test]
fn a_fitted_network_is_outdated_once_its_discovery_changes_wherever_it_goes() {
    let study = table("a,b\nsecret,no\nsecret,no\nopen,yes\nopen,yes\n");
    let model = Fit::in_view(&study, Default::default()).finish(&common::context()).unwrap();
    let mut fitted = Analysis::of(study);
    *fitted.study_mut() = answered(NetworkStudy::new(model));
    let mut changed = fitted.clone();
    let forbid = discover::Edit::State(Statement::new("a", "b", Claim::Forbid));
    changed.study_mut::<discover::DiscoverStudy>().apply(forbid).unwrap();
    let rerun = Analysis { discover: Arc::new(discovered((*changed.discover).clone())), ..changed.clone() };
    let other_table = Analysis { discover: Arc::new(table("a,b\nx,y\nz,w\n")), ..fitted.clone() };
    let simulated = Analysis { discover: Arc::new(discover::DiscoverStudy::asia()), ..fitted.clone() };

    for (analysis, is_outdated) in
        [(fitted, false), (changed, true), (rerun, true), (other_table, true), (simulated, false)]
    {
        let shared = analysis.for_sharing(&[Area::Network], &Disclosure::default());
        for analysis in [analysis, shared] {
            let reopened = saved::read_from(saved::VERSION.into(), &saved::write(&analysis)[..]).unwrap();
            for analysis in [analysis, reopened] {
                assert_eq!(analysis.cautions(Area::Network), Vec::from_iter(is_outdated.then_some(Caution::Outdated)));
            }
        }
    }
}
