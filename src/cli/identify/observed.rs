//! Prints what rules found in a sample.

use itertools::Itertools;
use stemma::{
    analysis::identify::{ShownSample, Tactic},
    behaviour::{attack, story::Story},
    identify::{Answer, NEEDS_FILE},
    sample::{Behaviour, Course, Hiding, Site},
    text::{counted, few, shorten},
};

use crate::console::{Console, Refusal};

/// The later indicators of one kind are left to `--json`.
const MOST_INDICATORS: usize = 20;

/// The rest of a process's command line is too.
const LONGEST_COMMAND: usize = 160;

/// Tells on standard error of the rules that have not seen all of a sample.
pub fn note_gaps(answer: &Answer, console: &Console) {
    if answer.needs_file {
        console.note(format_args!("{}: {NEEDS_FILE}", answer.id));
    }
    let skipped = answer.observations().skipped;
    let (in_part, whole): (Vec<_>, Vec<_>) = skipped.iter().partition(|skipped| skipped.in_part);
    for (all, how) in [(whole, "skipped"), (in_part, "skipped in part")].into_iter().filter(|it| !it.0.is_empty()) {
        let (count, names) =
            (counted(all.len(), "rule was", "rules were"), all.iter().map(|it| it.rule.clone()).collect());
        console.note(format_args!("{}: {count} {how}: {}", answer.id, few(names, 5)));
    }
}

pub fn print(sample: &ShownSample, console: &Console) -> Result<(), Refusal> {
    sample.summary.iter().try_for_each(|line| console.line(line))?;
    print_story(&sample.story, console)?;
    sample.course.iter().try_for_each(|course| print_course(course, console))?;
    for Tactic { title, behaviours } in &sample.tactics {
        console.line("")?;
        console.line(title)?;
        behaviours.iter().try_for_each(|behaviour| print_behaviour(behaviour, console))?;
    }
    for list in &sample.indicators {
        let more = (list.count as usize).saturating_sub(MOST_INDICATORS);
        let values =
            list.values.iter().take(MOST_INDICATORS).cloned().chain((more > 0).then(|| format!("and {more} more")));
        console.section(&[&list.title()], values.map(|value| vec![value]).collect())?;
    }
    let hidden = sample.hidden.iter().map(|hidden| vec![hidden.text.clone(), Hiding::words(&hidden.how)]);
    console.section(&["Decoded text", "How it was hidden"], hidden.collect())?;
    let pairs =
        |pairs: &[(String, String)]| pairs.iter().map(|(name, text)| vec![name.clone(), text.clone()]).collect();
    console.section(&["Configuration in the report", "Value"], pairs(&sample.claims.configuration))?;
    console.section(&["Signature in the report", "Description"], pairs(&sample.claims.signatures))?;
    console.section(&["Stated by the report"], sample.stated_tasks.iter().map(|task| vec![task.clone()]).collect())?;
    let in_runtime = sample.in_runtime.iter().map(|it| vec![it.rule.clone(), it.runtime.clone().unwrap_or_default()]);
    console.section(&["In runtime code, and no finding", "Runtime"], in_runtime.collect())?;
    let skipped = sample.skipped.iter().map(|it| vec![it.rule.clone(), it.reason()]);
    console.section(&["Skipped rule", "Why"], skipped.collect())
}

fn print_story(story: &Story, console: &Console) -> Result<(), Refusal> {
    if story.chapters.is_empty() {
        return Ok(());
    }
    let row = |title: &str, text: &str| console.line(format_args!("  {title:<15}{text}"));
    console.line("")?;
    for chapter in &story.chapters {
        row(chapter.stage.title(), &chapter.text)?;
        chapter.details.iter().try_for_each(|detail| row("", &format!("  {detail}")))?;
    }
    story.gaps().iter().try_for_each(|gaps| row("Not seen", gaps))
}

fn print_course(course: &Course, console: &Console) -> Result<(), Refusal> {
    // The behaviours below are all those of a lone process.
    if course.processes.len() > 1 {
        console.line("")?;
        console.line("Processes")?;
        for process in &course.processes {
            let indent = "  ".repeat(process.depth.min(Course::MOST as u32) as usize + 1);
            let command = shorten(&process.command, LONGEST_COMMAND);
            console.line(format!("{indent}{}  {command}", process.title).trim_end())?;
            if !process.behaviours.is_empty() {
                console.line(format_args!("{indent}  did: {}", process.behaviours.join(", ")))?;
            }
        }
    }
    if course.background_count > 0 {
        let events = counted(course.background_count as usize, "event", "events");
        console.line("")?;
        console.line(format_args!("Set apart: {events} of Windows or the sandbox, which --json lists."))?;
    }
    Ok(())
}

fn print_behaviour(behaviour: &Behaviour, console: &Console) -> Result<(), Refusal> {
    let techniques = behaviour.techniques.iter().map(|id| format!(" [{}]", attack::title(id))).join("");
    let own = if behaviour.built_in { "" } else { " (your rule)" };
    console.line(format_args!("  {}: {}{own}{techniques}", behaviour.basis.title(), behaviour.rule))?;
    let more = if behaviour.count > 1 { format!(" (and {} more)", behaviour.count - 1) } else { String::new() };
    behaviour
        .sites
        .first()
        .map(Site::line)
        .into_iter()
        .try_for_each(|line| console.line(format_args!("      {line}{more}")))
}
