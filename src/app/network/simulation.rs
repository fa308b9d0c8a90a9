//! Rows drawn from the network.

use std::cell::Cell;

use stemma::{
    analysis::{
        Area,
        network::{SimulateCsv, SimulateStudy, Simulation},
    },
    limits,
    workspace::Edit,
};
use yew::prelude::*;

use crate::{
    browser::download,
    session::{Page, Session, use_session},
    widgets::{Card, Number},
};

thread_local! {
    /// The rows and the seed outlive the view, which the user leaves to learn from the rows.
    static LATEST: Cell<(f64, f64)> = const { Cell::new((1000.0, 0.0)) };
}

#[component]
pub fn Simulate() -> Html {
    let session = use_session();
    let (rows, seed) = (use_state_eq(|| LATEST.get().0), use_state_eq(|| LATEST.get().1));
    let start = |run: fn(&Session, Simulation)| {
        session.callback(move |session, _| {
            // A click may come before the view is drawn with what was just typed.
            let (rows, seed) = (LATEST.get().0 as usize, LATEST.get().1 as u64);
            if let Some(model) = session.analysis().network.model.clone() {
                run(session, Simulation { model, rows, seed });
            }
        })
    };
    let save = start(|session, simulation| {
        session.run_in_turn(SimulateCsv(simulation), |_, text| download("simulated.csv", "text/csv", text.as_bytes()));
    });
    let learn = start(|session, simulation| {
        session.run(SimulateStudy(simulation), |session, study| {
            session.edit(Edit::Simulated(Box::new(study)));
            session.show(Page::Study(Area::Discover));
        });
    });
    let (show_rows, show_seed) = (rows.setter(), seed.setter());
    let set_rows = move |rows| {
        LATEST.set((rows, LATEST.get().1));
        show_rows.set(rows);
    };
    let set_seed = move |seed| {
        LATEST.set((LATEST.get().0, seed));
        show_seed.set(seed);
    };
    html! {
        <Card title="Simulate">
            <div class="row">
                <Number label="Rows" value={*rows} min=1.0 max={limits::ROWS.most as f64} step=1.0 onchange={set_rows} />
                <Number label="Seed" value={*seed} min=0.0 max={f64::from(u32::MAX)} step=1.0 onchange={set_seed} />
            </div>
            <div class="row">
                <button onclick={learn}>{ "Learn from the rows" }</button>
                <button onclick={save}>{ "Save as CSV" }</button>
            </div>
            if session.analysis().network.has_conditions() { <small>{ Simulation::IGNORES_EVIDENCE }</small> }
        </Card>
    }
}
