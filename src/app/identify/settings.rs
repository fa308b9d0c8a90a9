//! The inputs at a glance, and the model's settings.

use std::ops::RangeInclusive;

use stemma::{
    analysis::{
        Area,
        identify::{Edit, Placement, Shelf},
    },
    identify::{Settings, TaskModel},
    workspace::Destination,
};
use yew::prelude::*;

use super::{LibraryButtons, editing, rules::Rules, use_summary};
use crate::{
    browser::now,
    session::use_session,
    widgets::{Card, Check, FileButton, Number, Select, Slider},
};

fn explanation(model: TaskModel) -> &'static str {
    match model {
        TaskModel::Calibrated => "Blends similar samples, and tunes its confidence on your library.",
        TaskModel::Instance => "The paper's best: recalls similar samples, then samples of similar families.",
        TaskModel::Rule => "From the paper: attributes activate the families that they go with.",
        TaskModel::Tree => "From the paper: asks about one attribute at a time.",
        TaskModel::Bayes => "From the paper: takes attributes as independent.",
    }
}

#[component]
pub fn Sidebar() -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let (study, disabled) = (&analysis.identify, analysis.read_only);
    let settings = study.settings;
    let summary = use_summary();
    let number = |label, hint, value, range: RangeInclusive<f64>, set: fn(&mut Settings, f64)| {
        let onchange = editing(&session, move |value| {
            let mut changed = settings;
            set(&mut changed, value);
            Edit::Settings(changed)
        });
        let (label, hint) = (AttrValue::Static(label), AttrValue::Static(hint));
        html! { <Number {label} {hint} {value} min={*range.start()} max={*range.end()} {onchange} {disabled} /> }
    };
    let has_library = !study.library.is_empty() || study.result.as_ref().is_some_and(|result| result.library_size > 0);
    let noise_hint = "More noise spreads the probability over more families.";
    html! {
        <div class="stack">
            if !disabled {
                <Card title="Samples">
                    <ul class="plain">
                        <li>{ format!("Known samples: {}", study.library.len()) }</li>
                        <li>{ format!("Families: {}", summary.families.len()) }</li>
                        <li>{ format!("New samples: {}", study.queries.len()) }</li>
                    </ul>
                    <div class="row">
                        <FileButton label="Add new samples" destination={Destination::Identify(Placement::On(Shelf::Queries))} />
                        <LibraryButtons />
                    </div>
                </Card>
                <Rules />
            }
            if has_library {
                <Card title="Settings">
                    <Select<TaskModel> label="Model" options={TaskModel::ALL.map(|model| (model, AttrValue::from(model.title()))).to_vec()}
                        value={settings.model} hint={explanation(settings.model)} {disabled}
                        onchange={editing(&session, move |model| Edit::Settings(Settings { model, ..settings }))} />
                    if settings.model == TaskModel::Instance {
                        { number("Mismatch penalty", "What a known sample loses by differing from the new one.",
                            settings.mismatch_penalty, Settings::WEIGHT, |settings, value| settings.mismatch_penalty = value) }
                        { number("Noise", noise_hint, settings.instance_noise, Settings::NOISE, |settings, value| settings.instance_noise = value) }
                    }
                    if settings.model == TaskModel::Rule {
                        { number("Focus", "How much the attributes count against a family's frequency.",
                            settings.focus, Settings::WEIGHT, |settings, value| settings.focus = value) }
                        { number("Noise", noise_hint, settings.rule_noise, Settings::NOISE, |settings, value| settings.rule_noise = value) }
                    }
                    <Slider label="Task threshold" value={settings.threshold} min=0.0 max=1.0 step=0.05 {disabled}
                        shown={format!("{:.2}", settings.threshold)} hint="Tasks from this probability up count as likely."
                        onchange={session.callback(|session, value| session.annotate(|analysis| analysis.set_threshold(Area::Identify, value)))} />
                    <Check label="Favour recently seen samples" checked={settings.recency.is_some()} {disabled}
                        onchange={editing(&session, move |on: bool| Edit::Settings(Settings { recency: on.then(now), ..settings }))} />
                    if let Some(day) = settings.recency {
                        <small>{ format!("Ages are counted from {}.", day.strftime("%Y-%m-%d")) }</small>
                    }
                </Card>
            }
        </div>
    }
}
