//! The model, the views, and more files.

use itertools::Itertools;
use stemma::{
    analysis::{Analysis, Study, lineage::Edit},
    lineage::LineageModel,
    sample::View,
};
use yew::prelude::*;

use super::editing;
use crate::{
    session::use_session,
    widgets::{Card, Check, FileButton, Number, Select},
};

fn hint(model: LineageModel) -> &'static str {
    match model {
        LineageModel::Inheritance => "Descent with merges. Any date may be wrong.",
        LineageModel::Paper => {
            "The Bayesian network of Oyen et al., in ten folds. It can take minutes, so it waits for Run."
        }
        LineageModel::Nearest => "The most similar earlier sample.",
        LineageModel::SpanningTree => "The minimum spanning tree, directed by the dates.",
        LineageModel::Lasso => "The graphical lasso, with learned view weights and clustering.",
        LineageModel::Pruning => "Gupta's pruning of shared attributes.",
    }
}

#[component]
pub fn Settings() -> Html {
    let session = use_session();
    let Analysis { lineage: study, identify, read_only, .. } = session.analysis();
    let setup = &study.setup;
    let holders = study.samples.iter().flat_map(|sample| sample.sizes.keys()).counts();
    let view = |view: View| {
        let label = format!("{} ({})", view.title(), holders.get(&view)?);
        let views = setup.views.clone();
        let onchange = editing(&session, move |wanted: bool| {
            Edit::Views(views.iter().copied().filter(|&other| other != view).chain(wanted.then_some(view)).collect())
        });
        Some(html! { <Check {label} checked={setup.views.contains(&view)} {onchange} disabled={read_only} /> })
    };
    let models = LineageModel::ALL.map(|model| (model, model.to_string().into())).to_vec();
    html! {
        <>
            <Card title="Method">
                <Select<LineageModel> label="Model" options={models} value={setup.model} hint={hint(setup.model)} onchange={editing(&session, Edit::Model)} disabled={read_only} />
                <Check label="Use dates" checked={setup.use_dates} onchange={editing(&session, Edit::UseDates)} disabled={read_only} />
                if !holders.is_empty() {
                    <fieldset>
                        <legend>{ "Views, and the files that have them" }</legend>
                        { for View::ALL.into_iter().filter_map(view) }
                    </fieldset>
                }
                if setup.model.is_probabilistic() {
                    <Number label="Seed" value={setup.seed as f64} min={0.0} max={f64::from(u32::MAX)} step={1.0}
                        onchange={editing(&session, |seed| Edit::Seed(seed as u64))} disabled={read_only} />
                }
            </Card>
            if !read_only {
                <Card title="Add">
                    <div class="row">
                        <FileButton label="Samples or dates" />
                        <FileButton label="A folder" folder=true />
                    </div>
                    if identify.library.is_empty() {
                        <p class="muted">{ "With a library and its tasks on the Tasks page, the graph can show what each version does." }</p>
                    } else {
                        <button disabled={!study.is_current()} onclick={session.callback(|session, _| session.find_tasks())}>{ "Show tasks from the library" }</button>
                    }
                </Card>
            }
        </>
    }
}
