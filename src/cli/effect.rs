//! `stemma effect`.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    analysis::{
        Caution, Study,
        discover::{Discover, DiscoverStudy, Effect, Intervene, Intervention, Response, signed},
    },
    discovery::{Interval, Settings},
    figure::{Figure, with_caption},
};

use crate::{
    console::{Console, Refusal},
    files::Inputs,
};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A saved analysis that holds a table
    analysis: PathBuf,
    /// The variable that is set
    #[arg(long, value_name = "X")]
    of: String,
    /// The variable that may change
    #[arg(long, value_name = "Y")]
    on: String,
    /// The value of X to compare with [default: no, the lower quartile, or the commonest state]
    #[arg(long, value_name = "VALUE")]
    from: Option<String>,
    /// The value that X is set to [default: yes, the upper quartile, or the next commonest state]
    #[arg(long, value_name = "VALUE")]
    to: Option<String>,
    /// Give the change in the chance of this state of Y [default: the mean of Y, or yes, or the commonest state]
    #[arg(long)]
    state: Option<String>,
    /// Print one JSON object in place of a table
    #[arg(long)]
    json: bool,
    /// Print the picture as SVG in place of a table
    #[arg(long, conflicts_with = "json")]
    svg: bool,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    let Arguments { analysis: path, of, on, from, to, state, json, svg } = arguments;
    let mut analysis = Inputs::new(console).analysis(&path)?;
    let study: &mut DiscoverStudy = analysis.study_mut();
    if !study.can_run() {
        let cause = "an effect needs a table's rows, and this analysis has none; make one with stemma discover --save";
        return Err(Refusal::of(path.display(), cause));
    }
    if !study.has_graphs() {
        console.note("This analysis has no current result with drawn graphs, so the discovery runs again.");
        study.setup.settings.ancestry_draws = Settings::default().ancestry_draws;
        let result = console.run(Discover::new(study))?;
        study.record(result);
    }
    let effect = console.run(Intervene::new(study, Intervention { of, on, from, to, state }))?;
    let (effect, cautions) = (effect.map_err(|error| Refusal::of(path.display(), error))?, study.cautions());
    cautions.iter().for_each(|caution| console.note(caution.sentence()));
    if json {
        console.json(&as_json(&effect, &cautions))
    } else if svg {
        let marks = cautions.iter().map(|caution| caution.title()).join(", ");
        console.bytes(with_caption(&effect.plot().svg(), &marks).as_bytes())
    } else {
        print(&effect, console)
    }
}

fn print(effect: &Effect, console: &Console) -> Result<(), Refusal> {
    console.line(effect.sentence())?;
    console.line(effect.grounds())?;
    effect.hinges_in_words().into_iter().try_for_each(|hinges| console.line(hinges))?;
    let row = |Response { level, set, seen }: &Response| {
        let changes = [set.effect, set.low, set.high].map(signed);
        [level.name.clone()].into_iter().chain(changes).chain([seen.map(signed).unwrap_or_default()]).collect()
    };
    console.section(&[&effect.of, "If set", "Low", "High", "If seen"], effect.curve.iter().map(row).collect())?;
    let sets = effect.adjustments.iter().map(|set| vec![set.words(), format!("{:.2}", set.share)]);
    console.section(&["Adjust for", "Share of the graphs in which that is valid"], sets.collect())?;
    console.line("")?;
    effect.notes.iter().try_for_each(|note| console.line(note))
}

fn as_json(effect: &Effect, cautions: &[Caution]) -> Value {
    let Interval { effect: mean, low, high } = effect.answer.set;
    let point = |Response { level, set, seen }: &Response| json!({ "value": level.name, "effect": set.effect, "low": set.low, "high": set.high, "seen": seen });
    json!({
        "effect": mean,
        "low": low,
        "high": high,
        "of": effect.of,
        "on": effect.on,
        "from": effect.from.name,
        "to": effect.answer.level.name,
        "state": effect.state,
        "quantity": effect.quantity,
        "seen": effect.answer.seen,
        "path": effect.path,
        "curve": effect.curve.iter().map(point).collect_vec(),
        "adjustment_sets": effect.adjustments,
        "open_directions": effect.hinges,
        "notes": effect.notes,
        "cautions": cautions,
    })
}
