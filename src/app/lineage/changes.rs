//! What one version changed against another.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use stemma::{
    analysis::lineage::Compare,
    export::Format,
    import::listing::Subject,
    lineage::changes::{Change, Explanation, Fate, FunctionChange},
    sample::{Part, View},
    text::{printable, shorten},
    workspace::Inspection,
};
use yew::prelude::*;

use super::{Props, answer::use_job, apart::export_button, listing::Listing, platforms, titles};
use crate::{
    session::{Session, use_session},
    widgets::{Table, Tabs},
};

/// How many APIs, strings or constants of one kind a function lists.
const MOST_LISTED: usize = 5;
const LONGEST_LINE: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tab {
    Functions,
    Texts(View),
    Libraries,
    File,
}

#[derive(PartialEq, Properties)]
pub struct ChangesProps {
    pub case: Props,
    pub parent: usize,
    pub child: usize,
}

/// What the rows of the lists can do.
#[derive(Clone)]
struct Actions {
    /// Nothing, unless both are programs' own files.
    list: Option<Callback<(String, Subject)>>,
    trace: Callback<String>,
}

#[component]
pub fn Changes(&ChangesProps { ref case, parent, child }: &ChangesProps) -> Html {
    let (session, shown) = (use_session(), case.shown());
    let (chosen, listed) = (use_state_eq(|| None), use_state_eq(|| None));
    let platform = shown.platforms_told(parent, child)[0];
    let compare = {
        let (study, tree) = (case.study.clone(), Arc::clone(&shown.tree));
        move || Compare::on_platform(&study.0, &tree, parent, child, platform)
    };
    let inputs = (case.evidence(), platform);
    let subject = use_memo(inputs.clone(), |_| compare().map(|job| (job.platform(), job.originals())));
    let (platform, files) = Option::clone(&subject).unwrap_or_default();
    let lists = match use_job(inputs, compare) {
        Ok(explanation) => {
            let on_platform = platform.as_ref().map(|platform| format!(" on {platform}")).unwrap_or_default();
            html! {
                <>
                    { for explanation.common.iter().map(|common| html! { <p>{ printable(common).into_owned() }</p> }) }
                    <p><strong>{ printable(&format!("Changed{on_platform}: ")).into_owned() }</strong>{ printable(&explanation.headline(true)).into_owned() }{ "." }</p>
                    { for explanation.caveat.iter().map(|caveat| html! { <p class="notice warn">{ caveat }</p> }) }
                    { lists(&session, case, child, &explanation, &chosen, files.is_some().then(|| listed.setter().to_callback().reform(Some))) }
                </>
            }
        }
        Err(unanswered) => unanswered.view(&session, "Comparing them."),
    };
    let listing = (*listed).clone().zip(files).map(|((title, subject), files)| {
        let names = [parent, child].map(|version| shown.name(version).to_owned());
        html! { <Listing {title} {names} inspection={Inspection { files, subject }} onclose={listed.setter().to_callback().reform(|()| None)} /> }
    });
    html! {
        <>
            { platform.and_then(|platform| platforms::tabs(&session, case, [parent, child], platform)) }
            { lists }
            { listing }
        </>
    }
}

/// A tab for each kind of change, and the list of the `chosen` one.
fn lists(
    session: &Session,
    case: &Props,
    child: usize,
    explanation: &Rc<Explanation>,
    chosen: &UseStateHandle<Option<Tab>>,
    list: Option<Callback<(String, Subject)>>,
) -> Html {
    let Explanation { functions, texts, libraries, parts, facts, .. } = &**explanation;
    let tabs = [(Tab::Functions, "Functions", functions.len())].into_iter();
    let tabs = tabs.chain(texts.iter().map(|(view, changes)| (Tab::Texts(*view), view.title(), changes.len())));
    let tabs =
        tabs.chain([(Tab::Libraries, "Libraries", libraries.len()), (Tab::File, "File", parts.len() + facts.len())]);
    let tabs = tabs.filter(|(.., rows)| *rows > 0).collect_vec();
    let Some(&(value, _, rows)) = tabs.iter().find(|(tab, ..)| Some(*tab) == **chosen).or(tabs.first()) else {
        return Html::default();
    };
    let tabs = tabs.into_iter().map(|(tab, title, rows)| (tab, format!("{title} ({rows})").into())).collect_vec();
    let has_symbols = value == Tab::Functions && list.is_some() && functions.iter().any(|it| it.child.is_some());
    let actions = Actions { list, trace: case.traced.setter().to_callback().reform(Some) };
    let all = Rc::clone(explanation);
    let row = Callback::from(move |row: usize| match value {
        Tab::Functions => function(&all.functions[row], &actions),
        Tab::Texts(view) => {
            let change = all.texts.iter().find(|(it, _)| *it == view).map(|(_, changes)| &changes[row]);
            change
                .map(|it| {
                    line(
                        it,
                        action(
                            "Find",
                            actions.trace.reform({
                                let text = it.text.clone();
                                move |_| text.clone()
                            }),
                        ),
                    )
                })
                .unwrap_or_default()
        }
        Tab::Libraries => plain(&all.libraries[row]),
        Tab::File => match all.parts.get(row) {
            Some((name, change)) => {
                let subject = (change.text.clone(), Subject::Part(name.clone()));
                let list = actions.list.as_ref().filter(|_| Part::is_stretch(name));
                line(
                    change,
                    list.map(|list| action("Bytes", list.reform(move |_| subject.clone()))).unwrap_or_default(),
                )
            }
            None => plain(&all.facts[row - all.parts.len()]),
        },
    });
    html! {
        <>
            <Tabs<Tab> label="What differs" {tabs} {value} onchange={chosen.setter().to_callback().reform(Some)} />
            <div class="stack changes" key={format!("{value:?}")}>
                <Table label="Changes" columns={titles(&["Change"])} {rows} {row} page_size={if value == Tab::Functions { 8 } else { 15 }} />
            </div>
            if has_symbols && case.result().versions[child].is_native() {
                <div class="row">{ export_button(session, Format::Ghidra) }{ export_button(session, Format::Idc) }</div>
            }
        </>
    }
}

fn badge(fate: Fate) -> Html {
    let tone = match fate {
        Fate::Gained | Fate::Merged => "good",
        Fate::Borrowed => "warn",
        Fate::Edited | Fate::Separated | Fate::Absorbed => "",
        Fate::Lost => "bad",
    };
    html! { <span class={classes!("badge", tone)}>{ fate.title() }</span> }
}

fn action(text: &'static str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button class="small" {onclick}>{ text }</button> }
}

fn plain(text: &str) -> Html {
    html! { <td class="attribute">{ printable(text).into_owned() }</td> }
}

fn line(Change { fate, text, .. }: &Change, action: Html) -> Html {
    html! { <td><div class="change">{ badge(*fate) }<code class="grow">{ shorten(text, LONGEST_LINE) }</code>{ action }</div></td> }
}

fn function(it: &FunctionChange, actions: &Actions) -> Html {
    let subject = (it.name.clone(), Subject::Function(it.addresses()));
    let list = actions.list.as_ref().map(|list| action("Instructions", list.reform(move |_| subject.clone())));
    let wanted = if it.is_named { it.name.clone() } else { it.place().attribute.clone() };
    let detail = |(fate, text): (Fate, String)| {
        let (class, sign) = match fate {
            Fate::Lost => ("lost", "− "),
            Fate::Edited => ("", ""),
            _ => ("gained", "+ "),
        };
        html! { <div {class}>{ sign }{ shorten(&text, LONGEST_LINE) }</div> }
    };
    html! {
        <td>
            <div class="change">
                { badge(it.fate) }<code class="grow"><strong>{ shorten(&it.name, LONGEST_LINE) }</strong></code>
                { list }{ action("Find", actions.trace.reform(move |_| wanted.clone())) }
            </div>
            <div class="muted">{ it.measures() }</div>
            { for it.details(MOST_LISTED).into_iter().map(detail) }
        </td>
    }
}
