//! The choice of the platform whose changes are told.

use itertools::Itertools;
use stemma::{analysis::lineage::PlatformKey, text::printable};
use yew::prelude::*;

use super::Props;
use crate::{
    session::Session,
    widgets::{Select, Tabs},
};

fn option(name: &str) -> (Option<PlatformKey>, AttrValue) {
    (Some(PlatformKey::of(name)), printable(name).into_owned().into())
}

fn choosing(session: &Session) -> Callback<Option<PlatformKey>> {
    session.refocusing(|focus, platform| focus.look.platform = platform)
}

/// For the history, if some version has builds for several platforms.
pub fn menu(session: &Session, props: &Props) -> Option<Html> {
    let platforms = Some(props.result().platform_choices()).filter(|all| !all.is_empty())?;
    let options = [(None, "All platforms".into())].into_iter().chain(platforms.into_iter().map(|name| option(name)));
    Some(html! {
        <Select<Option<PlatformKey>> label="Platform" options={options.collect_vec()} value={props.shown().look.platform}
            onchange={choosing(session)} />
    })
}

/// For the changes between two versions, if they share several platforms. Those of `compared` are in view.
pub fn tabs(session: &Session, props: &Props, [parent, child]: [usize; 2], compared: &str) -> Option<Html> {
    let tabs = props.result().shared_platforms(parent, child).map(|name| option(name)).collect_vec();
    (tabs.len() > 1).then(|| html! {
        <div class="platform-switch">
            <Tabs<Option<PlatformKey>> label="Platform of the changes" {tabs} value={Some(PlatformKey::of(compared))}
                onchange={choosing(session)} />
        </div>
    })
}
