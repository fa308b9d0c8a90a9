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
        network::{Edit, NamedNetwork, NetworkStudy},
    },
    import::Content,
    network::Evidence,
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
    /// A BIF or XDSL file, or a saved analysis that holds a network
    network: PathBuf,
    /// An observation; repeat the option for more
    #[arg(long, value_name = "VARIABLE=STATE")]
    given: Vec<String>,
    #[command(flatten)]
    output: Output,
}

/// The network in a file, and any evidence that was saved with it.
pub fn read_model(inputs: &Inputs, path: &Path) -> Result<(Arc<NamedNetwork>, Evidence), Refusal> {
    let is_wanted = |content: &Content| matches!(content, Content::Network(_) | Content::Analysis(_));
    let item = inputs.one(path, "a network as BIF or XDSL", is_wanted)?;
    let mut workspace = Workspace::default();
    workspace.receive(vec![item], Destination::Study(Area::Network));
    let study = workspace.analysis().detached_network();
    let model = study.model.ok_or_else(|| Refusal::of(path.display(), "this analysis holds no network"))?;
    Ok((model, study.evidence))
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    arguments.output.check()?;
    let ((model, _), mut work) = (read_model(&Inputs::new(console), &arguments.network)?, Work::new(console));
    let evidence = model.network.evidence(&arguments.given).map_err(|error| Refusal::of(&model.name, error))?;
    let observations = evidence.into_iter().map(|(variable, state)| Edit::Observe(variable, state));
    for edit in [Edit::Load(Box::new(NamedNetwork::clone(&model)))].into_iter().chain(observations) {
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
    let distributions = network.variables().iter().zip(&answer.marginals);
    if as_json {
        let evidence = result.evidence.iter().map(|(&seen, &state)| {
            let variable = &network.variables()[seen];
            (variable.name.clone(), json!(variable.states[state]))
        });
        let marginals = distributions.map(|(variable, probabilities)| {
            (
                variable.name.clone(),
                Value::from_iter(variable.states.iter().cloned().zip(probabilities.iter().copied())),
            )
        });
        return console.json(&json!({
            "cautions": study.cautions(),
            "evidence": Map::from_iter(evidence),
            "log_evidence": answer.log_evidence,
            "marginals": Map::from_iter(marginals),
        }));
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
