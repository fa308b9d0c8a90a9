//! `stemma query`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;
use serde_json::{Map, Value, json};
use stemma::{
    analysis::{
        Area, Study,
        discover::GraphKind,
        network::{Edit, Fit, NamedNetwork, NetworkStudy},
    },
    import::Content,
    workspace::{self, Destination, Workspace},
};

use crate::{
    console::{Console, Refusal},
    files::Inputs,
    output::Output,
    work::Work,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A BIF or XDSL file, or a saved analysis that holds a network or a discovery
    network: PathBuf,
    /// An observation, where a number stands for its bin; repeat the option for more
    #[arg(long, value_name = "VARIABLE=STATE")]
    given: Vec<String>,
    /// An intervention, which cuts the variable off from its parents; repeat the option for more
    #[arg(long, visible_alias = "do", value_name = "VARIABLE=STATE")]
    set: Vec<String>,
    #[command(flatten)]
    output: Output,
}

/// The network in a file, or else that of its discovery's graph, and whether evidence was saved with it.
pub fn read_model(path: &Path, console: &Console) -> Result<(Arc<NamedNetwork>, bool), Refusal> {
    let is_wanted = |content: &Content| matches!(content, Content::Network(_) | Content::Analysis(_));
    let item = Inputs::new(console).one(path, "a network as BIF or XDSL", is_wanted)?;
    let mut workspace = Workspace::default();
    workspace.receive(vec![item], Destination::Study(Area::Network));
    let study = workspace.analysis().detached_network();
    if let Some(model) = study.model.clone() {
        return Ok((model, study.has_conditions()));
    }
    let discovery = &workspace.analysis().discover;
    if !discovery.has_result() {
        return Err(Refusal::of(path.display(), "this analysis holds no network"));
    }
    let model =
        console.run(Fit::in_view(discovery, GraphKind::Links)).map_err(|error| Refusal::of(path.display(), error))?;
    console.note(format_args!("The network is the discovery's graph. {}", model.note));
    Ok((Arc::new(NamedNetwork { fitted_to: None, ..model }), false))
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    arguments.output.check()?;
    let ((model, _), mut work) = (read_model(&arguments.network, console)?, Work::new(console));
    let read = |texts: &[String]| model.network.evidence(texts).map_err(|error| Refusal::of(&model.name, error));
    let (evidence, interventions) = (read(&arguments.given)?, read(&arguments.set)?);
    if let Some(&both) = evidence.keys().find(|seen| interventions.contains_key(seen)) {
        let name = &model.network.variables()[both].name;
        return Err(Refusal::of(&model.name, format_args!("\"{name}\" cannot be both given and set")));
    }
    let interventions = interventions.into_iter().map(|(variable, state)| Edit::Set(variable, state));
    let observations = evidence.into_iter().map(|(variable, state)| Edit::Observe(variable, state));
    for edit in [Edit::Load(Box::new(NamedNetwork::clone(&model)))].into_iter().chain(observations).chain(interventions)
    {
        work.edit(workspace::Edit::Network(edit))?;
    }
    work.run(NetworkStudy::job, NetworkStudy::record)?;
    let (analysis, output) = (work.analysis(), &arguments.output);
    if let Some(Err(error)) = analysis.network.current() {
        return Err(Refusal::of(&model.name, error));
    }
    output.deliver(analysis, Area::Network, console, || print(&analysis.network, output.json, console))
}

/// Prints the stored answer.
pub fn print(study: &NetworkStudy, as_json: bool, console: &Console) -> Result<(), Refusal> {
    let (network, result) =
        study.network().zip(study.result.as_ref()).ok_or_else(|| Refusal("no network has been queried".to_owned()))?;
    let answer = result.answer.clone()?;
    console.cautions(study.cautions());
    if !result.interventions.is_empty() {
        console.note(NetworkStudy::TAKES_ARROWS_AS_CAUSES);
    }
    let distributions = network.variables().iter().zip(&answer.marginals);
    if as_json {
        let named = |(&index, &state): (&usize, &usize)| {
            let variable = &network.variables()[index];
            (variable.name.clone(), json!(variable.states[state]))
        };
        let marginals = distributions.map(|(variable, probabilities)| {
            (
                variable.name.clone(),
                Value::from_iter(variable.states.iter().cloned().zip(probabilities.iter().copied())),
            )
        });
        return console.json(&json!({
            "cautions": study.cautions(),
            "evidence": Map::from_iter(result.evidence.iter().map(named)),
            "interventions": Map::from_iter(result.interventions.iter().map(named)),
            "log_evidence": answer.log_evidence,
            "marginals": Map::from_iter(marginals),
        }));
    }
    if !result.interventions.is_empty() {
        console.line(format_args!("After setting {}:", network.observations(&result.interventions).join(", ")))?;
    }
    if !result.evidence.is_empty() {
        let given = network.observations(&result.evidence).into_iter().join(", ");
        console.line(format_args!("Given {given}, whose probability is {}:", answer.likelihood()))?;
    }
    let rows = distributions.flat_map(|(variable, probabilities)| {
        let states = variable.states.iter().zip(probabilities);
        states.map(|(state, probability)| vec![variable.name.clone(), state.clone(), format!("{probability:.6}")])
    });
    console.table(&["variable", "state", "probability"], rows)
}
