//! Prints the tables of collections in `docs/accuracy/lineage.md`.
//!
//! Give it one folder for each collection, with `samples.tar.xz`, `versions.csv`, `truth.csv`, `dates.csv` and, unless
//! its samples are all strangers, `dates-wrong.csv`.

mod judge;

use std::{error::Error, fs, path::Path};

use itertools::Itertools;
use jiff::Timestamp;
use stemma::{
    analysis::{
        Study,
        lineage::{Infer, LineageStudy},
    },
    crew::Crew,
    import::{Item, Options},
    job::{Context, Job},
};

use self::judge::{Judged, Truth, count};

type Fallible<T> = Result<T, Box<dyn Error>>;

const DATES: [Option<&str>; 3] = [Some("dates.csv"), Some("dates-wrong.csv"), None];
const BANDS: [f64; 6] = [0.1, 0.3, 0.5, 0.7, 0.9, 1.01];

fn read(path: &Path) -> Fallible<Vec<Item>> {
    Ok(stemma::workspace::read(&path.to_string_lossy(), &fs::read(path)?, &Options::at(Timestamp::now())))
}

/// The F1 of joining each sample to the one dated before it.
fn by_date(truth: &Truth, dates: &Path) -> Fallible<f64> {
    let rows: Vec<(String, String)> = csv::Reader::from_path(dates)?.deserialize().try_collect()?;
    let in_order = rows.iter().sorted_by_key(|(_, date)| date).map(|(sample, _)| sample.as_str());
    Ok(truth.f1(&truth.judge(in_order.tuple_windows().map(|(from, to)| (from, to, 1.0, true)))))
}

fn band<'a>(edges: impl Iterator<Item = &'a Judged>, low: f64, high: f64) -> String {
    let edges = edges.filter(|edge| (low..high).contains(&edge.probability)).collect_vec();
    let mean = edges.iter().map(|edge| edge.probability).sum::<f64>() / edges.len() as f64;
    let right = edges.iter().filter(|edge| edge.is_true).count();
    if edges.is_empty() { "–".to_owned() } else { format!("{right} of {} ({mean:.2})", edges.len()) }
}

fn main() -> Fallible<()> {
    let (mut scores, mut all, mut true_edges) = (Vec::new(), DATES.map(|_| Vec::new()), 0);
    println!(
        "| Collection | Dates | Wrong dates | No dates | By date alone | The same, wrong dates |\n|{}",
        "---|".repeat(6)
    );
    for folder in std::env::args().skip(1) {
        let (folder, mut loaded) = (Path::new(&folder), LineageStudy::default());
        let truth = Truth::read(folder)?;
        let context = Context::new(Crew::threads(std::thread::available_parallelism()?.get()));
        Study::receive(&mut loaded, read(&folder.join("samples.tar.xz"))?);
        let mut row = Vec::new();
        for (dates, all) in
            DATES.into_iter().zip(&mut all).filter(|(dates, _)| dates.is_none_or(|it| folder.join(it).exists()))
        {
            let mut study = loaded.clone();
            study.setup.use_dates = dates.is_some();
            Study::receive(&mut study, dates.map(|dates| read(&folder.join(dates))).transpose()?.unwrap_or_default());
            let edges = truth.judge_lineage(&Infer::new(&study, false).finish(&context)?);
            row.push(truth.f1(&edges));
            all.extend(edges);
        }
        if !truth.edges.is_empty() {
            for dates in DATES.into_iter().flatten() {
                row.push(by_date(&truth, &folder.join(dates))?);
            }
            println!("| {} | {:.2} |", folder.file_name().unwrap_or_default().display(), row.iter().format(" | "));
            true_edges += truth.edges.len();
            scores.push(row);
        }
    }
    let means = (0..5).map(|column| scores.iter().map(|row| row[column]).sum::<f64>() / scores.len() as f64);
    println!("| Mean | {:.3} |", means.format(" | "));
    let across =
        all.iter().flatten().filter(|edge| edge.is_across_families).map(|edge| edge.probability).fold(0.0, f64::max);
    println!("\nThe likeliest edge across families has probability {across:.2}.");
    println!("With dates, the edges of 0.9 or more hold {} of all {true_edges} true ones.", count(&all[0], 0.9).0);

    println!("\n| Probability | Dates | Of those, picked by dates | Wrong dates | No dates |\n|{}", "---|".repeat(5));
    for (low, high) in BANDS.into_iter().tuple_windows() {
        let [dated, wrong, undated] = all.each_ref().map(|edges| band(edges.iter(), low, high));
        let picked = band(all[0].iter().filter(|edge| edge.is_by_dates), low, high);
        println!("| {low:.1} to {high:.1} | {dated} | {picked} | {wrong} | {undated} |");
    }
    Ok(())
}
