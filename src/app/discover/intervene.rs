//! The effect of setting the first variable of the pair on the second.

use std::rc::Rc;

use stemma::{
    analysis::{
        Study,
        discover::{Effect, Intervene, Intervention},
    },
    table::ColumnKind,
};
use yew::prelude::*;

use super::{PairProps, Shared, result::positions};
use crate::{
    figures::PlotFigure,
    session::use_session,
    widgets::{Card, Meter, Select, Table, Text},
};

#[component]
pub(super) fn Panel(PairProps { pair, on_pair }: &PairProps) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let study = &analysis.discover;
    let (typed, found) = (use_state_eq(Intervention::default), use_state(|| None::<(Intervention, Rc<Answer>)>));
    let names = study.variables();
    let (of, on) = positions(&names, pair).unwrap_or((0, 1));
    let [of, on] = [of, on].map(|end| names.get(end).cloned().unwrap_or_default());
    // Values that were chosen for another variable do not carry over.
    let (is_same_cause, is_same_outcome) = (typed.of == of, typed.on == on);
    let asked = Intervention {
        from: typed.from.clone().filter(|_| is_same_cause),
        to: typed.to.clone().filter(|_| is_same_cause),
        state: typed.state.clone().filter(|_| is_same_outcome),
        of,
        on,
    };
    let is_ready = study.can_run() && study.has_graphs();
    {
        let (session, found) = (session.clone(), found.setter());
        use_effect_with((asked.clone(), Shared::result(&study.result), is_ready), move |(asked, _, is_ready)| {
            found.set(None);
            if *is_ready {
                let asked = asked.clone();
                let job = Intervene::new(&session.analysis().discover, asked.clone());
                session.run(job, move |_, answer| found.set(Some((asked, Rc::new(answer)))));
            }
        });
    }
    if !study.can_run() {
        return html! { <p class="empty">{ "An effect needs the table's rows, and this shared analysis has none." }</p> };
    }
    let answer = found.as_ref().filter(|(earlier, _)| is_ready && *earlier == asked).map(|(_, answer)| answer);
    let effect = answer.and_then(|answer| answer.as_ref().as_ref().ok());

    let variable = |label: &'static str, is_cause: bool| {
        let options = names.iter().map(|name| (name.clone(), AttrValue::from(name.clone()))).collect::<Vec<_>>();
        let (own, other) = if is_cause { (&asked.of, &asked.on) } else { (&asked.on, &asked.of) };
        let (value, own, other) = (own.clone(), own.clone(), other.clone());
        let onchange = on_pair.reform(move |name: String| {
            let other = if name == other { &own } else { &other }.clone();
            if is_cause { (name, other) } else { (other, name) }
        });
        html! { <Select<String> {label} {options} {value} {onchange} /> }
    };
    let states = |name: &str| {
        let column = study.preview()?.variables().find(|column| column.name == name)?;
        let states = column.states.iter().map(|state| (state.name.clone(), AttrValue::from(state.name.clone())));
        (column.kind != ColumnKind::Measurements).then(|| states.collect::<Vec<_>>())
    };
    let setting = |field: fn(&mut Intervention) -> &mut Option<String>| {
        let (asked, typed) = (asked.clone(), typed.setter());
        Callback::from(move |text: String| {
            let mut asked = asked.clone();
            *field(&mut asked) = Some(text).filter(|text| !text.trim().is_empty());
            typed.set(asked);
        })
    };
    let level = |label: &'static str, typed: &Option<String>, usual: Option<&String>, onchange: Callback<String>| {
        let value = typed.as_ref().or(usual).cloned().unwrap_or_default();
        match states(&asked.of) {
            Some(options) => html! { <Select<String> {label} {options} {value} {onchange} /> },
            None => html! { <Text {label} {value} {onchange} /> },
        }
    };
    let measure = states(&asked.on).map(|states| {
        let chances = states.into_iter().map(|(state, name)| (state, format!("The chance of {name}").into()));
        let options = [(String::new(), "Automatic".into())].into_iter().chain(chances).collect::<Vec<_>>();
        let (value, onchange) = (asked.state.clone().unwrap_or_default(), setting(|asked| &mut asked.state));
        html! { <Select<String> label="Measured as" {options} {value} {onchange} /> }
    });
    html! {
        <>
            <div class="card intervention">
                { variable("Set", true) }
                { level("From", &asked.from, effect.map(|effect| &effect.from.name), setting(|asked| &mut asked.from)) }
                { level("To", &asked.to, effect.map(|effect| &effect.answer.level.name), setting(|asked| &mut asked.to)) }
                { variable("Effect on", false) }
                { measure }
            </div>
            {match answer.map(Rc::as_ref) {
                Some(Ok(effect)) => render(effect),
                Some(Err(cause)) => html! { <p class="notice bad" role="alert">{ format!("No answer: {cause}.") }</p> },
                None if is_ready || session.is_busy() => Html::default(),
                None => html! { <p class="notice">{ "An effect needs a current result, with graphs for ancestry. Press Run." }</p> },
            }}
        </>
    }
}

/// An effect, or why there is none.
type Answer = Result<Effect, String>;

fn render(effect: &Effect) -> Html {
    let adjustments = effect.adjustments.clone();
    let row = Callback::from(move |index: usize| {
        let set = &adjustments[index];
        html! { <><td>{ set.words() }</td><td><Meter value={set.share} /></td></> }
    });
    let columns = ["Adjust for", "Share of the graphs"].map(AttrValue::from).to_vec();
    html! {
        <>
            <p class="effect-answer" role="status"><strong>{ effect.sentence() }</strong>{ " " }{ effect.grounds() }</p>
            if let Some(hinges) = effect.hinges_in_words() { <p class="notice warn">{ hinges }</p> }
            <div class="columns">
                <PlotFigure plot={Rc::new(effect.plot())} name="effect" />
                <Card title="Valid adjustment sets">
                    if effect.adjustments.is_empty() {
                        <p>{ "No set is valid in more than a few of the graphs." }</p>
                    } else {
                        <Table label="Adjustment sets" {columns} rows={effect.adjustments.len()} {row} />
                    }
                    <ul class="muted">{ for effect.notes.iter().map(|note| html! { <li>{ note }</li> }) }</ul>
                </Card>
            </div>
        </>
    }
}
