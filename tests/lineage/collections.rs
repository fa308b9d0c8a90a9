//! Real collections: strangers, platforms, packers and scripts.

#[path = "../../examples/collections/judge.rs"]
mod judge;

use std::fs;

use itertools::Itertools;
use stemma::{
    analysis::lineage::Infer,
    crew::Crew,
    job::{Context, Job},
    sample::{Sample, View},
};

use self::judge::{Truth, count};
use super::{
    common::{corpus, read},
    corpus::{binaries, samples},
    support::{failure, origin, sample, study},
};

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn the_default_meets_its_targets_on_the_collections() {
    let (mut scores, mut all, mut true_edges) = ([(); 3].map(|()| Vec::new()), [(); 3].map(|()| Vec::new()), 0);
    for folder in fs::read_dir(corpus("collections")).unwrap().map(|entry| entry.unwrap().path()) {
        let (truth, loaded) = (Truth::read(&folder).unwrap(), study([samples(&folder)]));
        let context = Context::new(Crew::threads(2));
        true_edges += truth.edges.len();
        for (index, dates) in [Some("dates.csv"), Some("dates-wrong.csv"), None].into_iter().enumerate() {
            let (mut study, dates) = (loaded.clone(), dates.map(|dates| folder.join(dates)));
            if dates.as_ref().is_some_and(|dates| !dates.exists()) {
                continue;
            }
            study.setup.use_dates = dates.is_some();
            assert_eq!(failure(&mut study, dates.as_deref().map(read).unwrap_or_default()), None);
            let edges = truth.judge_lineage(&Infer::new(&study, false).finish(&context).unwrap());
            assert!(edges.iter().all(|edge| !edge.is_across_families), "{folder:?}");
            scores[index].extend((!truth.edges.is_empty()).then(|| truth.f1(&edges)));
            all[index].extend(edges);
        }
    }
    let means = scores.each_ref().map(|scores| scores.iter().sum::<f64>() / scores.len() as f64);
    assert!(means[0] >= 0.97 && means[1] >= 0.89 && means[2] >= 0.75, "{means:?}");
    assert!(scores[0].iter().all(|&score| score >= 0.8), "{scores:?}");
    let sure = all.each_ref().map(|edges| count(edges, 0.9));
    assert!(sure.iter().all(|(right, all)| 25 * right >= 24 * all) && 10 * sure[0].0 >= 9 * true_edges, "{sure:?}");
    let picked = all[0].iter().filter(|edge| edge.is_by_dates && edge.probability >= 0.5).collect_vec();
    let surprise: f64 = picked.iter().map(|edge| edge.probability - f64::from(u8::from(edge.is_true))).sum();
    assert!(picked.len() > 10 && surprise.abs() < 0.15 * picked.len() as f64, "{surprise} in {}", picked.len());
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn wrapped_families_are_found_and_strangers_stay_apart() {
    let mut scores = Vec::new();
    for folder in fs::read_dir(corpus("wrapped")).unwrap().map(|entry| entry.unwrap().path()) {
        let study = study([samples(&folder), read(&folder.join("dates.csv"))]);
        let (truth, context) = (Truth::read(&folder).unwrap(), Context::new(Crew::threads(2)));
        let edges = truth.judge_lineage(&Infer::new(&study, false).finish(&context).unwrap());
        assert!(edges.iter().all(|edge| !edge.is_across_families), "{folder:?}");
        scores.push(truth.f1(&edges));
    }
    assert!(scores.iter().sum::<f64>() >= 0.95 * scores.len() as f64 && scores.len() >= 10, "{scores:?}");
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn kinship_survives_compilers_libraries_and_builders() {
    let mut scores = [(); 3].map(|()| Vec::new());
    for folder in fs::read_dir(corpus("kinship")).unwrap().map(|entry| entry.unwrap().path()) {
        let (truth, context) = (Truth::read(&folder).unwrap(), Context::new(Crew::threads(2)));
        let loaded = study([samples(&folder)]);
        for (scores, dates) in scores.iter_mut().zip([Some("dates.csv"), Some("dates-wrong.csv"), None]) {
            let mut study = loaded.clone();
            study.setup.use_dates = dates.is_some();
            assert_eq!(failure(&mut study, dates.map(|dates| read(&folder.join(dates))).unwrap_or_default()), None);
            let edges = truth.judge_lineage(&Infer::new(&study, false).finish(&context).unwrap());
            assert!(edges.iter().all(|edge| !edge.is_across_families), "{folder:?}");
            scores.push(truth.f1(&edges));
        }
    }
    let means = scores.each_ref().map(|scores| scores.iter().sum::<f64>() / scores.len() as f64);
    assert!(means[0] >= 0.97 && means[1] >= 0.83 && means[2] >= 0.75, "{means:?}");
    assert!(scores[0].len() >= 13 && scores[0].iter().all(|&score| score >= 0.8), "{scores:?}");
}

fn member(collection: &str, name: &str) -> Sample {
    sample(&binaries(&corpus("collections").join(collection)).iter().find(|(own, _)| own == name).unwrap().1)
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn go_names_its_functions_and_modules() {
    let read = member("mips", "28e1417eb1e7");
    let (features, build) = (read.features.unpack(), read.build.unwrap());
    assert_eq!(build.module.as_deref(), Some("github.com/evanw/esbuild"));
    assert_eq!((&*build.platform.to_string(), build.facts()[1].1.as_str()), ("Linux MIPS64", "Go 1.20.7"));
    let of = |name: &str| features.functions.iter().find(|it| it.name.as_deref() == Some(name)).unwrap();
    assert_eq!(origin(&features, &of("runtime.mallocgc").attribute), Some("Go runtime"));
    assert_eq!(origin(&features, &of("main.main").attribute), None);
    assert!(of("runtime.mallocgc").uses.contains("string:malloc deadlock"));
    assert!(features.views[&View::Strings].contains("string:malloc deadlock"));
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn a_windows_file_shows_its_making_and_whole_functions() {
    let read = member("branches", "5555d37e4bfc");
    let build = read.build.unwrap();
    assert_eq!((build.version.as_deref(), build.facts()[1].1.as_str()), (Some("3.10.9"), "MSVC 14.29.30147"));
    assert_eq!(build.resource["OriginalFilename"], "_ctypes.pyd");
    assert!(build.pdb_path.as_ref().unwrap().ends_with("_ctypes.pdb"));
    // These are pefile's.
    assert_eq!(build.imphash.as_deref(), Some("7fc8af2529a17387d1ccbde10bd24fbc"));
    assert_eq!(build.rich_hash.as_deref(), Some("1aa6d0c6d3c095c763b8b533fa2afb0a"));
    // Its exception table has 363 entries, of which 128 continue another.
    assert!((235..363).contains(&read.features.unpack().functions.len()));
}
