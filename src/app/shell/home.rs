//! The first screen.

use stemma::{analysis::Area, workspace::Edit};
use yew::prelude::*;

use super::keeping::KeptWork;
use crate::{
    session::{Page, use_session},
    widgets::FileButton,
};

struct Offer {
    area: Area,
    question: &'static str,
    answer: &'static str,
    bring: &'static str,
    demo: &'static str,
    /// An SVG path of lines, and one of dots or bars.
    sketch: [&'static str; 2],
}

const OFFERS: [Offer; 3] = [
    Offer {
        area: Area::Lineage,
        question: "Which program descends from which?",
        answer: "A family tree with a probability on every edge, the code behind it, and the dates that look forged.",
        bring: "Drop binaries, a folder or an archive, with any reports, traces and dates.",
        demo: "Try a real family",
        sketch: [
            "M20 40H70L120 18H170M70 40 120 62H170L220 40M170 18 220 40",
            "M20 40h0M70 40h0M120 18h0M170 18h0M120 62h0M170 62h0M220 40h0",
        ],
    },
    Offer {
        area: Area::Identify,
        question: "What does this do?",
        answer: "Its behaviours with the evidence for each, its likely role, and its hosts, commands and files.",
        bring: "Drop one program, script, sandbox report or trace. A library of known samples adds its family.",
        demo: "Try a made-up report",
        sketch: ["M20 16H220M20 40H220M20 64H220", "M20 16H200M20 40H140M20 64H50"],
    },
    Offer {
        area: Area::Discover,
        question: "Which variables depend on which?",
        answer: "The probability of every edge of a Bayesian network, from data and what you believe comes first.",
        bring: "Drop a CSV or a spreadsheet, then state your beliefs.",
        demo: "Try Asia",
        sketch: [
            "M20 14H85L150 30 220 14M20 62 85 42 150 30 220 62M20 62 85 70 220 62",
            "M20 14h0M85 14h0M150 30h0M220 14h0M20 62h0M85 42h0M85 70h0M220 62h0",
        ],
    },
];

#[component]
pub fn Home() -> Html {
    let session = use_session();
    let card = |offer: &'static Offer| {
        let onclick = session.callback(|session, _| {
            session.edit(if offer.area == Area::Identify { Edit::DemoReport } else { Edit::Demo(offer.area) });
            session.show(Page::Study(offer.area));
        });
        html! {
            <section class="card offer">
                <svg viewBox="0 0 240 80" aria-hidden="true"><path d={offer.sketch[0]} /><path d={offer.sketch[1]} /></svg>
                <h2>{ offer.question }</h2>
                <p>{ offer.answer }</p>
                <p class="muted grow">{ offer.bring }</p>
                <button class="primary" {onclick}>{ offer.demo }</button>
            </section>
        }
    };
    html! {
        <div class="home stack">
            <h1>{ "Find what came from what" }</h1>
            <p class="lead">
                { "Stemma traces the descent of programs, tells what a new one does, and learns Bayesian networks. It works \
                   offline, sends nothing anywhere, and never runs a sample." }
            </p>
            <div class="empty">
                <p>{ "Drop files anywhere on this page, saved analyses too." }</p>
                <div class="row"><FileButton label="Choose files" /><FileButton label="Open folder" folder=true /></div>
            </div>
            <KeptWork />
            <div class="offers">{ for OFFERS.iter().map(card) }</div>
            <p class="lead">
                { "Teaching? " }<a href={Page::Lessons.fragment()}>{ "Six short lessons" }</a>
                { " show why beliefs about order help." }
            </p>
        </div>
    }
}
