//! Tries other [`Parameters`], and prints the table "With a project left out" of `docs/accuracy/lineage.md`.
//!
//! Give it how many settings to draw, and then folders as for the examples `collections` and `lineage_accuracy`. Those
//! that share a project, as `packages.csv` names them, are left out together.

#[path = "../collections/judge.rs"]
#[expect(dead_code, reason = "only F1 is needed here")]
mod judge;

use std::{
    collections::BTreeSet,
    error::Error,
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use jiff::Timestamp;
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use stemma::{
    analysis::{
        Study,
        lineage::{Infer, LineageStudy},
    },
    crew::Crew,
    import::{Item, Options},
    job::{Context, Job},
    lineage::{Descent, Parameters},
};

use self::judge::Truth;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// Each number is tried from its default over this to its default times this.
const RANGE: f64 = 1.6;
const KINDS_OF_DATES: usize = 3;

/// One folder's F1 for each setting, with true dates, wrong dates and none.
struct Scored {
    /// The name of the folder that holds it.
    group: String,
    projects: BTreeSet<String>,
    scores: Vec<[f64; KINDS_OF_DATES]>,
}

fn numbers(descent: &mut Descent) -> [&mut f64; 9] {
    let Descent { size, skip, growth, clock, branch, half_weight_strings, strand_share, full_fidelity, full_weight } =
        descent;
    [size, skip, growth, clock, branch, half_weight_strings, strand_share, full_fidelity, full_weight]
}

/// The default, and then a Latin hypercube around it.
fn settings(count: usize) -> Vec<Parameters> {
    let (mut all, mut random) = (vec![Parameters::default(); count + 1], ChaCha8Rng::seed_from_u64(0));
    for index in 0..numbers(&mut Descent::default()).len() {
        let mut strata = (0..count).collect_vec();
        strata.shuffle(&mut random);
        for (setting, stratum) in all[1..].iter_mut().zip(strata) {
            *numbers(&mut setting.descent)[index] *= RANGE.powf((2 * stratum + 1) as f64 / count as f64 - 1.0);
        }
    }
    all
}

fn read(path: &Path) -> Fallible<Vec<Item>> {
    Ok(stemma::workspace::read(&path.to_string_lossy(), &fs::read(path)?, &Options::at(Timestamp::now())))
}

fn first_of(folder: &Path, names: [&str; 2]) -> Fallible<PathBuf> {
    let found = names.into_iter().map(|name| folder.join(name)).find(|path| path.exists());
    Ok(found.ok_or_else(|| format!("{} has no {}", folder.display(), names[0]))?)
}

/// The packages of a folder without their versions or, if it lists none, the first word of its name.
fn projects(folder: &Path) -> Fallible<BTreeSet<String>> {
    let mut names = vec![folder.file_name().unwrap_or_default().to_string_lossy().into_owned()];
    if let Ok(mut packages) = csv::Reader::from_path(folder.join("packages.csv")) {
        let column = packages.headers()?.iter().position(|name| name == "package").ok_or("no column of packages")?;
        names = packages.records().map_ok(|row| row[column].to_owned()).try_collect()?;
    }
    Ok(names.iter().filter_map(|name| name.split('-').next()).map(str::to_owned).collect())
}

fn score(folder: &Path, settings: &[Parameters]) -> Fallible<Scored> {
    let (truth, mut loaded) = (Truth::read(folder)?, LineageStudy::default());
    let context = Context::new(Crew::threads(std::thread::available_parallelism()?.get()));
    Study::receive(&mut loaded, read(&first_of(folder, ["samples.tar.xz", "samples.jsonl.gz"])?)?);
    let wrong = first_of(folder, ["dates-wrong.csv", "dates-wrong-1.csv"])?;
    let mut scores = vec![[0.0; KINDS_OF_DATES]; settings.len()];
    for (kind, dates) in [Some(folder.join("dates.csv")), Some(wrong), None].into_iter().enumerate() {
        let mut study = loaded.clone();
        study.setup.use_dates = dates.is_some();
        Study::receive(&mut study, dates.as_deref().map(read).transpose()?.unwrap_or_default());
        for (scores, parameters) in scores.iter_mut().zip(settings) {
            let mut job = Infer::new(&study, false);
            job.parameters = *parameters;
            scores[kind] = truth.f1(&truth.judge_lineage(&job.finish(&context)?));
        }
    }
    let group = folder.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
    Ok(Scored { group, projects: projects(folder)?, scores })
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn overall<'a>(folders: impl Iterator<Item = &'a Scored>, setting: usize) -> f64 {
    mean(folders.flat_map(|folder| folder.scores[setting]))
}

fn main() -> Fallible<()> {
    let mut arguments = std::env::args().skip(1);
    let settings = settings(arguments.next().ok_or("give a number of settings, and folders")?.parse()?);
    let all: Vec<Scored> = arguments.map(|folder| score(Path::new(&folder), &settings)).try_collect()?;

    let left_out = |folder: &Scored| {
        let others = all.iter().filter(|other| other.projects.is_disjoint(&folder.projects));
        let ranked = (0..settings.len()).map(|setting| (overall(others.clone(), setting), setting));
        folder.scores[ranked.max_by(|one, other| one.0.total_cmp(&other.0)).map_or(0, |(_, best)| best)]
    };
    println!("| Mean F1, each project left out | Dates | Wrong dates | No dates |\n|{}", "---|".repeat(4));
    for group in all.iter().map(|folder| Some(&folder.group)).unique().chain([None]) {
        let scores = all.iter().filter(|it| group.is_none_or(|group| it.group == *group)).map(left_out).collect_vec();
        let means = (0..KINDS_OF_DATES).map(|kind| mean(scores.iter().map(|scores| scores[kind])));
        println!("| {} ({}) | {:.3} |", group.map_or("All", String::as_str), scores.len(), means.format(" | "));
    }
    println!("\nThe mean over all, for each setting. The first is the default.");
    for (index, setting) in settings.iter().enumerate() {
        println!("{:.3} {:.2?}", overall(all.iter(), index), setting.descent);
    }
    Ok(())
}
