//! The history: a row for each version, with lanes for its branches. Only the rows in view are drawn.

mod folding;
mod row;

use std::{cell::RefCell, collections::BTreeSet, rc::Rc, sync::Arc};

use gloo::{events::EventListener, utils::window};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma::{
    analysis::lineage::{Headline, MEANING, Scope, Shown, Summarise, shown::Standing},
    export::Choice,
    text::{counted, printable},
};
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use self::{
    folding::{Line, lines},
    row::{cells, last_heading, platform_columns, strip},
};
use super::{Props, annotation::NameAll, graph, platforms, search};
use crate::{same::Same, session::use_session, widgets::Check};

/// So many rows are drawn and summarised together, so that a little scrolling asks for nothing new.
const BLOCK: usize = 12;

/// A history of more versions than this opens folded.
const MOST_UNFOLDED: usize = 200;
/// The column of platforms has room for so many characters.
const WIDEST_PLATFORMS: usize = 34;

/// What changed, by parent and child.
type Headlines = Rc<RefCell<FxHashMap<[usize; 2], Headline>>>;

/// Those of the versions in view are asked for as they come.
#[hook]
fn use_headlines(props: &Props, in_view: Vec<usize>) -> Headlines {
    let (session, redraw) = (use_session(), use_force_update());
    let (Shown { result, look, .. }, evidence) = (props.shown(), props.evidence());
    let known = use_memo((Same(Arc::clone(result)), look.platform), |_| RefCell::default());
    let (Props { shown, study, .. }, store) = (props.clone(), Headlines::clone(&known));
    use_effect_with((evidence, look.platform, in_view), move |(.., in_view)| {
        let is_new =
            |&it: &usize| shown.0.tree.parent(it).is_some_and(|parent| !store.borrow().contains_key(&[parent, it]));
        if let Some(job) = Summarise::new(&study.0, &shown.0, in_view.iter().copied().filter(is_new)) {
            session.run(job, move |_, lines| {
                store.borrow_mut().extend(lines);
                redraw.force_update();
            });
        }
    });
    known
}

fn row_height(pane: &Element) -> f64 {
    let row = pane.query_selector(".heading").ok().flatten();
    row.map_or(0.0, |row| row.get_bounding_client_rect().height()).max(1.0)
}

#[component]
pub fn History(props: &Props) -> Html {
    let session = use_session();
    let (study, shown, result, pane) = (&*props.study.0, props.shown(), props.result(), use_node_ref());
    let lanes = use_memo(props.evidence(), |_| shown.tree.lanes(result));
    let (folds, opened) =
        (use_state_eq(|| result.versions.len() > MOST_UNFOLDED), use_state_eq(BTreeSet::<usize>::new));
    let found = use_memo((props.shown.clone(), props.search.trim().to_lowercase()), |(_, wanted)| {
        let versions = lanes.rows.iter().map(|row| row.node).filter(|_| !wanted.is_empty());
        versions.filter(|&version| study.is_match(version, wanted)).collect_vec()
    });
    let chosen = props.chosen.map(Choice::scope);
    let inputs = (props.shown.clone(), *folds, (*opened).clone(), chosen, Rc::clone(&found), (*props.marked).clone());
    let lines = use_memo(inputs, |_| {
        let marked = props.marked.iter().flat_map(|it| it.appears.iter().chain(&it.disappears));
        let kept: BTreeSet<usize> =
            found.iter().chain(&*opened).chain(marked).chain(chosen.iter().map(Scope::name)).copied().collect();
        let is_marked = |it: usize| {
            let (version, own) = (&shown.versions[it], &shown.versions[it].annotation);
            let has_marked_parent = shown.parents(it).any(|link| link.standing != Standing::Found);
            !own.tags.is_empty() || !own.note.is_empty() || version.is_new || has_marked_parent
        };
        lines(props, &lanes, |it| !*folds || kept.contains(&it) || result.suspicion(it).is_some() || is_marked(it))
    });

    // The first and the last block in view.
    let blocks = use_state_eq(|| (0, 2));
    let measure = {
        let (pane, blocks) = (pane.clone(), blocks.setter());
        Callback::from(move |()| {
            let Some(pane) = pane.cast::<HtmlElement>() else { return };
            let top = pane.get_bounding_client_rect().y() + window().scroll_y().unwrap_or_default();
            pane.set_attribute("style", &format!("--top:{top:.0}px")).ok();
            let block = |pixels: i32| (f64::from(pixels) / row_height(&pane)) as usize / BLOCK;
            blocks.set((block(pane.scroll_top()), block(pane.scroll_top() + pane.client_height())));
        })
    };
    {
        let (now, later) = (measure.clone(), measure.clone());
        use_effect(move || now.emit(()));
        use_effect_with((), move |()| {
            let listener = EventListener::new(&window(), "resize", move |_| later.emit(()));
            move || drop(listener)
        });
    }
    let version_at = |line: &Line| if let Line::Version(row) = line { Some(lanes.rows[*row].node) } else { None };
    let position = |scope: Scope<usize>| {
        let heading = |line: &Line| matches!(*line, Line::Family(it) if result.versions[it].family == result.versions[*scope.name()].family);
        lines
            .iter()
            .position(|line| if scope.is_family() { heading(line) } else { version_at(line) == Some(*scope.name()) })
    };
    let newcomer =
        study.newcomers.last().and_then(|key| result.files.iter().find(|it| it.key == *key)).map(|it| it.version);
    let marked = props
        .marked
        .as_ref()
        .and_then(|it| lanes.rows.iter().map(|row| row.node).find(|node| it.appears.contains(node)));
    // Whichever of these changed last is brought into view.
    use_reveal(&pane, newcomer.map(Scope::Version), position);
    use_reveal(&pane, found.first().copied().map(Scope::Version), position);
    use_reveal(&pane, marked.map(Scope::Version), position);
    use_reveal(&pane, chosen, position);

    let in_view = (blocks.0 * BLOCK).min(lines.len())..((blocks.1 + 1) * BLOCK).min(lines.len());
    let headlines = use_headlines(props, lines[in_view.clone()].iter().filter_map(version_at).collect());
    let onkeydown = {
        let (versions, on_choose) = (lines.iter().filter_map(version_at).collect_vec(), props.on_choose.clone());
        let pane = pane.clone();
        Callback::from(move |event: KeyboardEvent| {
            let at = versions.iter().position(|&it| chosen == Some(Scope::Version(it)));
            let next = match event.key().as_str() {
                "ArrowDown" => versions.get(at.map_or(0, |at| at + 1)),
                "ArrowUp" => at.and_then(|at| versions.get(at.checked_sub(1)?)),
                "Escape" => return on_choose.emit(None),
                _ => return,
            };
            event.prevent_default();
            // A row that has the focus takes it along when it leaves the view.
            pane.cast::<HtmlElement>().map(|pane| pane.focus());
            next.inspect(|&&version| on_choose.emit(Some(Choice::Version(version))));
        })
    };
    let columns = platform_columns(study, shown);
    let draw = |index: usize| {
        let (cells, choice) = match &lines[index] {
            &Line::Family(version) => {
                let size = counted(result.family_of(version).len(), "version", "versions");
                let size =
                    result.versions[version].family.map(|_| html! { <span class="muted">{ " · " }{ size }</span> });
                let name = printable(shown.family_name(version)).into_owned();
                let cell = html! { <span role="cell"><button>{ name }</button>{ size }</span> };
                (cell, Some(Choice::Family(version)))
            }
            Line::Fold(rows) => {
                let (opened, versions) =
                    (opened.clone(), lanes.rows[rows.clone()].iter().map(|it| it.node).collect_vec());
                let [first, last] =
                    [rows.start, rows.end - 1].map(|row| &shown.versions[lanes.rows[row].node].short_name);
                let onclick = move |_| opened.set(opened.iter().chain(&versions).copied().collect());
                let text = format!("Show {} versions in a line, from {first} to {last}", rows.len());
                let lanes = strip(lanes.svg(&lanes.rows[rows.start], false, true));
                (
                    html! { <>{ lanes }<span role="cell" class="fold"><button {onclick}>{ text }</button></span></> },
                    None,
                )
            }
            &Line::Version(row) => {
                let (row, version) = (&lanes.rows[row], lanes.rows[row].node);
                let headline =
                    shown.tree.parent(version).and_then(|it| headlines.borrow().get(&[it, version]).cloned());
                let lanes = strip(lanes.svg(row, shown.tree.is_doubtful[version], false));
                (html! { <>{ lanes }{ cells(props, version, headline, &columns) }</> }, Some(Choice::Version(version)))
            }
        };
        let is_chosen = choice.is_some_and(|choice| chosen == Some(choice.scope()));
        let version = version_at(&lines[index]);
        let holds = props.marked.as_ref().zip(version).map(|(it, version)| it.holders.binary_search(&version).is_ok());
        let class = classes!(
            "line",
            matches!(lines[index], Line::Family(_)).then_some("family"),
            version.is_some_and(|it| found.contains(&it)).then_some("found"),
            (holds == Some(true)).then_some("holds")
        );
        let onclick = choice.map(|choice| props.on_choose.reform(move |_| Some(choice)));
        html! {
            <div role="row" key={index} {class} aria-rowindex={(index + 2).to_string()} aria-current={is_chosen.then_some("true")}
                style={format!("--at:{}", index + 1)} {onclick}>{ cells }</div>
        }
    };
    let widths = use_memo(props.shown.clone(), |_| {
        let names = shown.versions.iter().map(|it| it.short_name.chars().count()).max().unwrap_or(0);
        let platforms = shown.versions.iter().map(|it| row::platforms(&it.platforms).len()).max().unwrap_or(0);
        format!(
            "--name:{};--platforms:{}",
            names.max("Version".len()),
            platforms.clamp("Platforms".len(), WIDEST_PLATFORMS)
        )
    });
    let style = format!("--rows:{};--lanes:{:.2};{widths}", lines.len() + 1, lanes.aspect());
    // The headings of the changes name the platforms already.
    let is_uniform = !columns.is_empty() && shown.versions.iter().all(|it| it.platforms.len() == columns.len());
    let legend = [
        (Standing::Doubtful, " A ring is a version whose likeliest parent is under the threshold."),
        (Standing::Confirmed, " A tick is a parent that was confirmed, and not inferred."),
    ];
    let legend = legend.into_iter().filter(|(standing, _)| shown.has(*standing)).map(|(_, sentence)| sentence);
    let headings = [("rails", ""), ("", "Version"), ("when", "Date"), ("platforms", "Platforms"), ("odds", "Parent")];
    let heading = |(class, title): (&'static str, &'static str)| {
        html! { <span role="columnheader" {class}>if title.is_empty() { <span class="unseen">{ "Branches" }</span> } else { { title } }</span> }
    };
    html! {
        <>
            { graph::cautions(props) }
            <div class="row history-tools">
                { search::field(props, &found) }
                <span class="grow" />
                { platforms::menu(&session, props) }
                <NameAll ..props.clone() />
                <Check label="Fold long runs" checked={*folds} onchange={Callback::from({
                    let (folds, opened) = (folds.setter(), opened.setter());
                    move |ticked| { folds.set(ticked); opened.set(BTreeSet::new()) }
                })} />
                { graph::prior_toggle(&session, props) }
            </div>
            <div class={classes!("history", is_uniform.then_some("uniform"))} ref={&pane} tabindex="0" role="group" aria-label="The history. Arrow keys choose a version." onscroll={measure.reform(drop)} {onkeydown}>
                <div role="table" aria-label="History" aria-rowcount={(lines.len() + 1).to_string()} {style}>
                    <div role="row" class="line heading" aria-rowindex="1">{ for headings.map(heading) }{ last_heading(study, shown, &columns) }</div>
                    <>{ for in_view.map(draw) }</>
                </div>
            </div>
            <p class="muted">{ MEANING }{ for legend }</p>
        </>
    }
}

/// Scrolls to the line of `target` whenever that is another.
#[hook]
fn use_reveal<F>(pane: &NodeRef, target: Option<Scope<usize>>, position: F)
where
    F: Fn(Scope<usize>) -> Option<usize>,
{
    let (pane, line) = (pane.clone(), target.and_then(position));
    use_effect_with(target, move |_| {
        let Some((pane, line)) = pane.cast::<Element>().zip(line) else { return };
        let (row, top, height) = (row_height(&pane), f64::from(pane.scroll_top()), f64::from(pane.client_height()));
        let y = line as f64 * row;
        if y < top || y + 2.0 * row > top + height {
            pane.set_scroll_top((y - height / 3.0) as i32);
        }
    });
}
