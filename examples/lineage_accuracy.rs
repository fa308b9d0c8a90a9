//! Prints the tables of `docs/accuracy/lineage.md`: edge F1 of every model on every family.
//!
//! Give it one folder for each family, with `truth.csv`, `dates.csv`, `dates-wrong-1.csv` to `-3.csv`, and the samples
//! in `samples/` or `samples.jsonl.gz`. The names of models among the arguments limit the tables to those.

use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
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
    beliefs::Comparison,
    crew::Crew,
    import::{Item, Options},
    job::{Context, Job},
    lineage::LineageModel,
};

type Fallible<T> = Result<T, Box<dyn Error>>;

/// One run: the dates file, if any, and the seed with which half of the samples are removed, if they are.
type Trial = (Option<&'static str>, Option<u64>);

const TRUE_DATES: Option<&str> = Some("dates.csv");
const CASES: [(&str, &[Trial]); 4] = [
    ("True dates", &[(TRUE_DATES, None)]),
    (
        "A fifth of the dates wrong",
        &[(Some("dates-wrong-1.csv"), None), (Some("dates-wrong-2.csv"), None), (Some("dates-wrong-3.csv"), None)],
    ),
    ("No dates", &[(None, None)]),
    ("True dates, half of the samples removed", &[(TRUE_DATES, Some(1)), (TRUE_DATES, Some(2)), (TRUE_DATES, Some(3))]),
];

struct Family {
    folder: PathBuf,
    study: LineageStudy,
    /// Its cache keeps the comparison of the samples.
    context: Context,
}

fn read(path: &Path) -> Fallible<Vec<Item>> {
    if path.is_dir() {
        let paths: Vec<_> = fs::read_dir(path)?.map_ok(|entry| entry.path()).try_collect()?;
        return paths.iter().sorted().map(|path| read(path)).flatten_ok().collect();
    }
    Ok(stemma::workspace::read(&path.to_string_lossy(), &fs::read(path)?, &Options::at(Timestamp::now())))
}

impl Family {
    fn load(folder: PathBuf) -> Fallible<Self> {
        let samples = read(&folder.join("samples")).or_else(|_| read(&folder.join("samples.jsonl.gz")))?;
        let mut study = LineageStudy::default();
        Study::receive(&mut study, [samples, read(&folder.join("truth.csv"))?].concat());
        Ok(Self { folder, study, context: Context::new(Crew::threads(std::thread::available_parallelism()?.get())) })
    }

    fn judge(&self, model: LineageModel, (dates, halving): Trial, threshold: f64) -> Fallible<Comparison> {
        let mut study = LineageStudy { threshold, ..self.study.clone() };
        (study.setup.model, study.setup.use_dates) = (model, dates.is_some());
        Study::receive(&mut study, dates.map(|dates| read(&self.folder.join(dates))).transpose()?.unwrap_or_default());
        if let Some(seed) = halving {
            let samples = Arc::make_mut(&mut study.samples);
            samples.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
            samples.truncate(samples.len().div_ceil(2));
        }
        let outcome = Infer::new(&study, false).finish(&self.context)?;
        study.record(outcome.clone());
        Ok(study.comparison(&outcome.estimate).ok_or("truth.csv does not fit the samples")?)
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn main() -> Fallible<()> {
    let is_model = |word: &String| LineageModel::ALL.iter().any(|model| model.to_string() == *word);
    let (chosen, folders): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(is_model);
    let families: Vec<Family> = folders.into_iter().map(|folder| Family::load(folder.into())).try_collect()?;
    let names = families.iter().filter_map(|family| family.folder.file_name()?.to_str()).join(" | ");
    let mut counts = [0; 4];
    for family in &families {
        let [likely, sure] =
            [0.5, 0.9].map(|threshold| family.judge(LineageModel::Inheritance, (TRUE_DATES, None), threshold));
        let merges = likely?.true_edges.iter().duplicates_by(|(_, child)| child).count();
        let Comparison { true_edges, reversed_edges, false_edges, missing_edges, .. } = sure?;
        let more = [
            merges,
            true_edges.len(),
            reversed_edges.len() + false_edges.len(),
            reversed_edges.len() + missing_edges.len(),
        ];
        counts = std::array::from_fn(|index| counts[index] + more[index]);
    }
    let [merges, right, wrong, missed] = counts;
    println!("With true dates, inheritance finds {merges} merges.");
    println!(
        "Of its {} edges of 0.9 or more, {right} are true, of {} true edges in all.",
        right + wrong,
        right + missed
    );

    for (title, trials) in CASES {
        println!("\n### {title}\n\n| Model | {names} | Mean |\n|{}", "---|".repeat(families.len() + 2));
        for model in
            LineageModel::ALL.into_iter().filter(|model| chosen.is_empty() || chosen.contains(&model.to_string()))
        {
            let f1 = |family: &Family| -> Fallible<f64> {
                let judged = trials.iter().map(|&trial| family.judge(model, trial, 0.5));
                Ok(mean(&judged.map_ok(|found| found.f1()).collect::<Fallible<Vec<_>>>()?))
            };
            let scores: Vec<f64> = families.iter().map(f1).try_collect()?;
            println!("| `{model}` | {:.2} | {:.3} |", scores.iter().format(" | "), mean(&scores));
        }
    }
    Ok(())
}
