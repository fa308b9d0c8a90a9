//! The user's name, tags and note for a version or a family.

use std::sync::Arc;

use itertools::Itertools;
use stemma::{
    analysis::lineage::{Annotation, Edit, OfferLabels, Offers, Scope},
    text::{counted, printable},
    workspace,
};
use yew::prelude::*;

use super::{Props, answer::use_job};
use crate::{
    session::{Session, use_session},
    widgets::{Lines, Text, once},
};

fn annotate(session: &Session, all: Vec<(Scope, Annotation)>) {
    session.edit(workspace::Edit::Lineage(Edit::Annotate(all)));
}

#[component]
pub fn Form(props: &Props) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let (study, disabled) = (Arc::clone(&analysis.lineage), analysis.read_only);
    let offers = use_job(props.evidence(), move || OfferLabels::new(&study).filter(|_| !disabled));
    let Some(scope) = props.chosen.map(|choice| choice.scope()) else { return Html::default() };
    let (own, key) = (analysis.lineage.annotation(&scope), props.result().key_of(*scope.name()).to_owned());
    let writing = |write: fn(&mut Annotation, String)| {
        let key = key.clone();
        session.callback(move |session, text: String| {
            // A box reports as it loses the focus, when another version may be chosen and a new result be there.
            let study = session.analysis().lineage;
            let Ok(version) = study.version_called(&key) else { return };
            let mut annotation = study.annotation(&Scope::new(version, scope.is_family()));
            write(&mut annotation, text);
            annotate(session, vec![(Scope::new(key.clone(), scope.is_family()), annotation)]);
        })
    };
    let rename = writing(|annotation, name| annotation.name = name);
    let offered = offers.iter().flat_map(|offers| match scope {
        Scope::Version(version) => offers[version].version.clone(),
        Scope::Family(version) => {
            let all = props.result().family_of(version).into_iter().flat_map(|it| offers[it].family.clone());
            all.unique().take(6).collect()
        }
    });
    let offer = |name: String| {
        let text = printable(&name).into_owned();
        html! { <button class="small" onclick={once(&rename.reform(move |()| name.clone()))}>{ text }</button> }
    };
    let offered = offered.filter(|name| *name != own.name).map(offer).collect_vec();
    html! {
        <div class="stack" key={format!("{key} {}", scope.is_family())}>
            <Text label="Name" value={own.name} onchange={&rename} {disabled} />
            if !offered.is_empty() {
                <div class="row" role="group" aria-label="Names from the files"><span class="muted">{ "From the files:" }</span>{ for offered }</div>
            }
            <Text label="Tags, with commas between" value={own.tags.join(", ")} {disabled}
                onchange={writing(|annotation, tags| annotation.tags = tags.split(',').map(str::to_owned).collect())} />
            <Lines label="Note" value={own.note} onchange={writing(|annotation, note| annotation.note = note)} {disabled} />
        </div>
    }
}

/// A button that gives each version without a name the first that its files offer.
#[component]
pub fn NameAll(props: &Props) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let result = Arc::clone(&props.shown().result);
    let name_all = session.callback(move |session, ()| {
        let (result, Some(job)) = (Arc::clone(&result), OfferLabels::new(&session.analysis().lineage)) else {
            return session.note("Some samples have been removed since this result. Press Run first.");
        };
        session.run(job, move |session, offers: Vec<Offers>| {
            let study = session.analysis().lineage;
            let named = offers.into_iter().enumerate().filter_map(|(version, offers)| {
                let key = result.key_of(version);
                let own = study.annotation(&Scope::Version(study.version_called(key).ok()?));
                let name = offers.version.into_iter().next().filter(|_| own.name.is_empty())?;
                Some((Scope::Version(key.to_owned()), Annotation { name, ..own }))
            });
            match named.collect_vec() {
                named if named.is_empty() => session.note("The files of the unnamed versions state no version number."),
                named => {
                    let left = result.versions.len() - named.len();
                    annotate(session, named);
                    if left > 0 {
                        session.note(format!(
                            "{} had a name already, or none to offer.",
                            counted(left, "version", "versions")
                        ));
                    }
                }
            }
        });
    });
    html! {
        if !analysis.read_only {
            <button class="small" onclick={once(&name_all)} title="Name each version by the version number in its files">{ "Name from the files" }</button>
        }
    }
}
