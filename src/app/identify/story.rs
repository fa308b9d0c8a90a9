//! The story of a sample by stage, and behind it the processes and the background of its run.

use stemma::{
    analysis::identify::ShownSample,
    behaviour::story::{Chapter, Story},
    sample::{Course, Process},
    text::{counted, printable},
};
use yew::prelude::*;

use super::{observed, table};

/// Deeper processes are indented no further.
const DEEPEST: u32 = 12;

pub fn story(story: &Story) -> Html {
    let chapter = |Chapter { stage, text, details }: &Chapter| {
        html! {
            <>
                <dt>{ stage.title() }</dt>
                <dd>{ printable(text).into_owned() }{ for details.iter().map(|detail| html! { <code>{ detail }</code> }) }</dd>
            </>
        }
    };
    html! {
        if !story.chapters.is_empty() {
            <dl class="stages" aria-label="The story by stage">
                { for story.chapters.iter().map(chapter) }
                if let Some(gaps) = story.gaps() { <dt class="muted">{ "Not seen" }</dt><dd class="muted">{ gaps }</dd> }
            </dl>
        }
    }
}

pub fn course(sample: &ShownSample) -> Html {
    let Some(Course { processes, background, background_count, .. }) = &sample.course else { return Html::default() };
    let process = |process: &Process| {
        let behaviours = sample.behaviours_of(process);
        html! {
            <li style={format!("--depth: {}", process.depth.min(DEEPEST))} class={classes!((process.depth > 0).then_some("inner"))}>
                <strong class="wrapped">{ &process.title }</strong>
                if !process.command.is_empty() { <p><code class="muted">{ &process.command }</code></p> }
                <div class="behaviours">{ for behaviours.iter().map(observed::entry) }</div>
            </li>
        }
    };
    let events = counted(*background_count as usize, "event", "events");
    html! {
        <>
            if !processes.is_empty() {
                <details class="apart">
                    <summary>{ format!("Process tree: {}", counted(processes.len(), "process", "processes")) }</summary>
                    <ul class="plain layers" aria-label="Processes">{ for processes.iter().map(process) }</ul>
                </details>
            }
            if *background_count > 0 {
                <details class="apart">
                    <summary>{ format!("Set apart: {events} of Windows or the sandbox") }</summary>
                    <p class="muted">{ "These are no behaviours, indicators or attributes, and no export holds them." }</p>
                    if !background.is_empty() {
                        { table("Background", &[], background.clone(), |line| html! { <td><code>{ line }</code></td> }) }
                    }
                </details>
            }
        </>
    }
}
