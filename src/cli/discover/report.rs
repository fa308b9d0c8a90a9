//! Prints a preview or a result, for people or as JSON.

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    analysis::{
        Study,
        discover::{
            DiscoverStudy, Discovery, GraphKind, NOT_CAUSE, estimate,
            figures::{FAINTEST, Relation, adjacent_pairs},
        },
    },
    discovery::{Estimate, Posterior, Question},
    table::ColumnKind,
};

use crate::console::{Console, Refusal};

/// The readable table goes down to this probability, or to the threshold if that is lower.
const LEAST_LISTED: f64 = 0.05;

/// Prints what became of each column, and what a run would take.
pub fn preview(study: &DiscoverStudy, json: bool, console: &Console) -> Result<(), Refusal> {
    let Some(preview) = study.preview() else { return Ok(()) };
    preview.notes().iter().chain(&preview.problem).for_each(|note| console.note(note));
    let plan = study.plan().transpose()?;
    if json {
        return console.json(&json!({ "table": preview, "plan": plan }));
    }
    let rows = preview
        .columns
        .iter()
        .map(|column| vec![column.name.clone(), column.kind.to_string(), column.missing.to_string(), column.summary()]);
    console.table(&["Column", "Type", "Missing", "States or extremes, with their rows"], rows)?;
    plan.map_or(Ok(()), |plan| {
        console.line(format_args!("Method: {}. {} {}", plan.method, plan.reason, estimate(&plan)))
    })
}

/// Tells where each binned column is cut.
pub fn cuts(study: &DiscoverStudy, console: &Console) {
    let columns = study.preview().into_iter().flat_map(|preview| &preview.columns);
    for column in columns.filter(|column| matches!(column.kind, ColumnKind::Binned(_))) {
        console.note(format_args!("Bins of {}: {}", column.name, column.summary()));
    }
}

/// Prints a study's stored result, for `run` and for `stemma show`.
pub fn print(study: &DiscoverStudy, json: bool, console: &Console) -> Result<(), Refusal> {
    let result = study.result.as_ref().ok_or_else(|| Refusal("this analysis has no result of discovery".to_owned()))?;
    result.notes.iter().for_each(|note| console.note(note));
    study.known_graph_misfit().into_iter().for_each(|misfit| console.note(misfit));
    console.cautions(study.cautions());
    let others = study.matching_sweep().into_iter().flat_map(|sweep| sweep.runs.iter().map(|(_, run)| run));
    if others.chain(study.matching_baseline().map(|baseline| &baseline.posterior)).any(|run| !run.converged) {
        console.note("Not converged: a run without the beliefs, or at another strength, is not to be relied on.");
    }
    result.disagreement().into_iter().for_each(|sentence| console.note(sentence));
    if json {
        if !result.posterior.converged {
            console.note(result.summary());
        }
        return console.json(&as_json(study, result));
    }
    console.line(result.summary())?;
    print_edges(study, result, console)?;
    print_beliefs(study, result, console)?;
    if let [Some(comparison), Some(of_classes)] =
        [false, true].map(|as_class| study.comparison(GraphKind::Links, as_class))
    {
        console.line("")?;
        console
            .line(format_args!("Against the known graph, at probability {} or more: {comparison}", study.threshold))?;
        console.line(format_args!("As an equivalence class: {of_classes}"))?;
    }
    console.line("")?;
    console.line(NOT_CAUSE)
}

fn print_edges(study: &DiscoverStudy, result: &Discovery, console: &Console) -> Result<(), Refusal> {
    let (posterior, least) = (&result.posterior, study.threshold.min(LEAST_LISTED));
    let spell = |Estimate { probability, error }| match error {
        0.0 => format!("{probability:.3}"),
        _ => format!("{probability:.3} ±{error:.3}"),
    };
    let rows = result.shown(GraphKind::Edges, least).links.into_iter().map(|edge| {
        let relations = [Relation::Edge, Relation::Adjacency, Relation::Ancestry];
        let numbers =
            relations.map(|relation| relation.of(posterior, edge.from, edge.to).map(spell).unwrap_or_default());
        let is_best = posterior.best.parents[edge.to].contains(&edge.from);
        let ends = [edge.from, edge.to].map(|end| posterior.names[end].clone());
        let size = result.size(edge.from, edge.to).map(|size| size.label()).unwrap_or_default();
        ends.into_iter().chain(numbers).chain([if is_best { "yes" } else { "" }.to_owned(), size]).collect()
    });
    console.line(format_args!("Edges of probability {least} or more:"))?;
    console.line("")?;
    console.table(&["From", "To", "Probability", "Either direction", "Ancestor", "In best DAG", "Size"], rows)?;
    let shown = result.shown(GraphKind::Links, study.threshold);
    let open = shown.links.iter().filter(|link| !link.is_directed).map(|link| shown.words(link)).join(", ");
    if !open.is_empty() {
        console.line("")?;
        console.line(format_args!("Joined, in a direction that is not settled: {open}."))?;
    }
    let question = |asked: Question| {
        vec![
            format!("{} or {}", posterior.names[asked.first], posterior.names[asked.second]),
            format!("{:.1}", asked.bits),
        ]
    };
    let questions = result.questions().into_iter().take(Question::USUAL).map(question);
    console.section(&["Ask next which comes first", "Directions that it settles"], questions.collect())?;
    if let Some(note) = shown.cycle_note() {
        console.note(note);
    }
    Ok(())
}

fn print_beliefs(study: &DiscoverStudy, result: &Discovery, console: &Console) -> Result<(), Refusal> {
    let section = |header: &[&str], rows: Vec<Vec<String>>| match rows.len() {
        0 => Ok(()),
        _ => console.line("").and_then(|()| console.table(header, rows)),
    };
    let overruled = result.findings().into_iter().filter(|finding| finding.is_overruled());
    let rows = overruled
        .map(|finding| vec![finding.words.clone(), finding.odds().to_string(), format!("{:.3}", finding.against)]);
    section(&["Belief that the data overrules", "Prior odds", "Probability of the contrary"], rows.collect())?;

    let shifts = study
        .shifts()
        .into_iter()
        .map(|(edge, without, with)| vec![edge, format!("{without:.3}"), format!("{with:.3}")]);
    section(&["Edge that the beliefs move", "Without", "With"], shifts.collect())?;

    let (Some(sweep), Some(plot)) = (study.matching_sweep(), study.sweep_plot(None)) else { return Ok(()) };
    let strengths = sweep.runs.iter().map(|(strength, _)| format!("λ={strength}")).collect_vec();
    let moving = plot
        .series
        .iter()
        .filter(|series| series.points.iter().any(|point| (point.y - series.points[0].y).abs() >= FAINTEST));
    let rows = moving.map(|series| {
        [series.points[0].label.clone()]
            .into_iter()
            .chain(series.points.iter().map(|point| format!("{:.3}", point.y)))
            .collect()
    });
    section(&["Edge"].into_iter().chain(strengths.iter().map(String::as_str)).collect_vec(), rows.sorted().collect())
}

fn as_json(study: &DiscoverStudy, result: &Discovery) -> Value {
    let posterior = &result.posterior;
    let names = &posterior.names;
    let entry = |(from, to): (usize, usize), Estimate { probability, error }| {
        let (from, to) = (&names[from], &names[to]);
        json!({ "from": from, "to": to, "probability": probability, "error": error })
    };
    let edges = |posterior: &Posterior| {
        posterior.edges.iter().map(|edge| entry((edge.from, edge.to), posterior.edge(edge.from, edge.to))).collect_vec()
    };
    let adjacencies =
        adjacent_pairs(posterior, 0.0).into_iter().map(|(from, to)| entry((from, to), posterior.adjacency(from, to)));
    let ancestry = (0..names.len()).cartesian_product(0..names.len()).filter_map(|(from, to)| {
        Some(entry((from, to), posterior.ancestor(from, to).filter(|path| path.probability > 0.0)?))
    });
    let beliefs = result.findings().into_iter().map(|finding| {
        json!({
            "belief": finding.words,
            "log_odds": finding.odds().0,
            "against": finding.against,
            "verdict": finding.verdict.to_string(),
        })
    });
    let comparison = |as_class| {
        study.comparison(GraphKind::Links, as_class).map(|comparison| {
            json!({
                "threshold": study.threshold,
                "true": comparison.true_edges,
                "open": comparison.open_edges,
                "reversed": comparison.reversed_edges,
                "false": comparison.false_edges,
                "missing": comparison.missing_edges,
                "precision": comparison.precision(),
                "recall": comparison.recall(),
                "f1": comparison.f1(),
                "structural_hamming_distance": comparison.structural_hamming_distance(),
            })
        })
    };
    let sweep = study.matching_sweep().map(|sweep| {
        sweep
            .runs
            .iter()
            .map(|(strength, run)| json!({ "strength": strength, "converged": run.converged, "edges": edges(run) }))
            .collect_vec()
    });
    let links = result.shown(GraphKind::Links, study.threshold).links.into_iter().map(|link| {
        let size = result.size(link.from, link.to);
        json!({
            "from": names[link.from],
            "to": names[link.to],
            "probability": link.probability(),
            "directed": link.is_directed,
            "sign": size.map(|size| size.sign),
            "size": size.map(|size| size.correlation),
        })
    });
    let questions = result.questions().into_iter().map(|asked| {
        json!({ "first": names[asked.first], "second": names[asked.second], "share": asked.share, "bits": asked.bits })
    });
    let best = posterior.best.edges().map(|(from, to)| json!({ "from": names[from], "to": names[to] }));
    let baseline = study.matching_baseline().map(|baseline| &baseline.posterior);
    json!({
        "edges": edges(posterior),
        "variables": names,
        "rows": result.rows,
        "imputations": result.imputations,
        "method": posterior.method,
        "posterior_over": posterior.space,
        "converged": posterior.converged,
        "cautions": study.cautions(),
        "samples": posterior.samples,
        "seed": result.setup.settings.seed,
        "adjacencies": adjacencies.collect_vec(),
        "links": links.collect_vec(),
        "questions": questions.collect_vec(),
        "ancestry": ancestry.collect_vec(),
        "best_dag": best.collect_vec(),
        "beliefs": beliefs.collect_vec(),
        "without_beliefs": baseline.map(|run| json!({ "converged": run.converged, "edges": edges(run) })),
        "sweep": sweep,
        "comparison": comparison(false),
        "class_comparison": comparison(true),
        "notes": result.notes,
    })
}
