//! Real binaries, traces and families.

use std::{fs, path::Path, process::Command, sync::Arc};

use itertools::Itertools;
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use stemma::{
    analysis::{
        Study,
        lineage::{Infer, LineageStudy},
    },
    crew::Crew,
    import::Item,
    job::{Context, Job},
    lineage::LineageModel,
    sample::{Mark, View},
};
use walkdir::WalkDir;

use super::{
    common::{corpus, items, read},
    executables::Dumper,
    support::{failure, run, sample, study},
};

pub fn samples(family: &Path) -> Vec<Item> {
    if family.join("samples.jsonl.gz").exists() {
        return read(&family.join("samples.jsonl.gz"));
    }
    binaries(family).iter().flat_map(|(name, bytes)| items(name, bytes)).collect()
}

pub fn binaries(family: &Path) -> Vec<(String, Vec<u8>)> {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        Command::new("tar")
            .arg("-xf")
            .arg(family.join("samples.tar.xz"))
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let files =
        WalkDir::new(&folder).sort_by_file_name().into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(|entry| (entry.file_name().to_str().unwrap().to_owned(), fs::read(entry.path()).unwrap())).collect()
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn the_default_meets_its_targets_on_five_real_families() {
    let root = corpus("lineage");
    let context = Context::new(Crew::threads(2));
    let (mut sums, mut merges, mut sure) = ([0.0; 4], 0, [0; 3]);
    for name in ["libssl", "libcurl", "protobuf-win64", "mineserver-april", "mineserver-august"] {
        let family = root.join(name);
        let loaded = study([samples(&family), read(&family.join("truth.csv"))]);
        let with = |dates: Option<&str>, model: LineageModel| {
            let mut study = loaded.clone();
            (study.setup.use_dates, study.setup.model) = (dates.is_some(), model);
            assert_eq!(failure(&mut study, dates.map(|dates| read(&family.join(dates))).unwrap_or_default()), None);
            study.record(Infer::new(&study, false).finish(&context).unwrap());
            study
        };
        let judged = |study: &LineageStudy| study.comparison(&study.result.as_ref().unwrap().estimate).unwrap();
        let f1 = |dates, model| judged(&with(dates, model)).f1();

        let mut dated = with(Some("dates.csv"), LineageModel::Inheritance);
        assert!(dated.result.as_ref().unwrap().estimate.converged, "{name}");
        assert!(judged(&dated).f1() >= f1(Some("dates.csv"), LineageModel::Nearest) - 0.03, "{name}");
        merges += judged(&dated).true_edges.iter().duplicates_by(|(_, child)| child).count();
        sums[0] += judged(&dated).f1();
        let wrong = ["dates-wrong-1.csv", "dates-wrong-2.csv", "dates-wrong-3.csv"];
        sums[1] += wrong.map(|dates| f1(Some(dates), LineageModel::Inheritance)).iter().sum::<f64>() / 3.0;
        sums[2] += f1(None, LineageModel::Inheritance);
        for seed in 1..=3 {
            let mut half = dated.clone();
            let samples = Arc::make_mut(&mut half.samples);
            samples.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
            samples.truncate(samples.len().div_ceil(2));
            half.record(Infer::new(&half, false).finish(&context).unwrap());
            sums[3] += judged(&half).f1() / 3.0;
        }
        dated.threshold = 0.9;
        sure[0] += judged(&dated).true_edges.len();
        sure[1] += dated.result.as_ref().unwrap().estimate.edges_at(0.9).count();
        sure[2] += dated.known_history().unwrap().edges.len();
    }
    let means = sums.map(|sum| sum / 5.0);
    assert!(means[0] >= 0.955 && means[1] >= 0.89 && means[2] >= 0.85 && means[3] >= 0.9, "{means:?}");
    assert!(merges >= 2);
    let [right, given, all] = sure;
    assert!(10 * right >= 9 * given && 2 * right >= all, "{sure:?}");
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn a_mixed_folder_is_several_families_and_headers_give_dates() {
    let root = corpus("lineage");
    let names = ["libssl", "libcurl", "protobuf-win64"];
    let mut study = study(names.map(|name| samples(&root.join(name)).into_iter().step_by(3).collect()));
    study.setup.model = LineageModel::Nearest;
    let outcome = run(&mut study);
    assert_eq!(
        outcome.versions.iter().map(|node| node.family).counts().into_values().sorted().collect_vec(),
        [8, 10, 17]
    );
    assert_eq!(outcome.versions.iter().filter(|node| node.date.is_some()).count(), 8);
}

/// The dumpers take turns.
fn dump(index: usize, file: &[u8], base: u64) -> Vec<u8> {
    let base = Some(base + 0x13_0000 * index as u64);
    let (updates_base, rewrites_sections) = (index % 2 == 1, index % 3 == 2);
    Dumper { base, updates_base, rewrites_sections, fills_imports: true, zeroes_stamp: true }.dump(file)
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn dumps_give_the_true_lineage_alone_and_among_files_from_disk() {
    let family = corpus("lineage/protobuf-win64");
    let files = binaries(&family);
    let on_disk = files.iter().map(|(name, bytes)| items(name, bytes)).collect_vec();
    let dumps =
        files.iter().enumerate().map(|(index, (name, bytes))| items(name, dump(index, bytes, 0x7ffb_4142_0000)));
    let dumps = dumps.collect_vec();
    for every in [1, 2, 5] {
        let chosen = (0..files.len()).map(|index| if index % every == 0 { &dumps } else { &on_disk }[index].clone());
        let mut study = study(chosen.chain(["dates.csv", "truth.csv"].map(|name| read(&family.join(name)))));
        let outcome = run(&mut study);
        assert_eq!(outcome.versions.iter().filter(|node| node.marks == [Mark::Dump]).count(), 24_usize.div_ceil(every));
        let f1 = study.comparison(&outcome.estimate).unwrap().f1();
        assert!(f1 >= 0.95, "F1 is {f1} with one dump in {every}");
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn a_dump_of_a_real_pe32_file_lacks_only_its_overlay() {
    let packed = corpus("lineage/other-formats/protobuf-5.29.1-win32.xz");
    let file = Command::new("xz").arg("-dc").arg(packed).output().unwrap().stdout;
    let mut expected = sample(&file).features.unpack();
    expected.forget_overlay();
    for index in [0, 2] {
        assert!(sample(dump(index, &file, 0x6142_0000)).features.unpack().views == expected.views);
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn other_formats_and_processors_are_read() {
    let root = corpus("lineage/other-formats");
    for (name, format) in [("win32", "PE32 x86"), ("arm64", "ELF AArch64"), ("mac", "universal Mach-O x86-64")] {
        let file = Command::new("xz").arg("-dc").arg(root.join(format!("protobuf-5.29.1-{name}.xz"))).output().unwrap();
        let sample = sample(file.stdout);
        let views = sample.features.unpack().views;
        assert_eq!((&*sample.format.to_string(), &sample.flags[..]), (format, &[][..]));
        assert!(views[&View::Exports].contains("export:pyinit__message"), "{name}");
        assert!(views[&View::Imports].contains("import:pyerr_format"), "{name}");
        assert!(views[&View::Functions].len() > 300 && views[&View::ControlFlow].len() > 300, "{name}");
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn real_traces_are_read() {
    let root = corpus("traces");
    let views = |path: &str| sample(fs::read(root.join(path)).unwrap()).features.unpack().views;
    assert_eq!(views("objdump/hello_att.txt"), views("objdump/hello_intel_noraw.txt"));
    assert!(views("objdump/hello_dynsym.txt")[&View::Imports].contains("import:getpid"));
    for (path, pair) in [
        ("strace/ls_plain.log", "calls:execve>brk"),
        ("strace/pipeline_f_tt_T.log", "calls:execve>brk"),
        ("strace/pipeline_stderr_f_y.log", "calls:execve>brk"),
        ("ltrace/cat_f_S.log", "calls:brk>mmap"),
        ("ltrace/ls.log", "calls:strrchr>setlocale"),
    ] {
        assert!(views(path)[&View::Calls].contains(pair), "{path}");
    }
}
