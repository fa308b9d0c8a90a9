//! The choice of the platform whose changes are told.

use itertools::Itertools;
use stemma::sample::platform::Platform;
use yew::prelude::*;

use super::Props;
use crate::{
    session::Session,
    widgets::{Select, Tabs},
};

fn option(platform: Platform) -> (Option<Platform>, AttrValue) {
    (Some(platform), platform.to_string().into())
}

fn choosing(session: &Session) -> Callback<Option<Platform>> {
    session.refocusing(|focus, platform| focus.look.platform = platform)
}

/// For the history, if some version has builds for several platforms.
pub fn menu(session: &Session, props: &Props) -> Option<Html> {
    let platforms = Some(props.result().platform_choices()).filter(|all| !all.is_empty())?;
    let options = [(None, "All platforms".into())].into_iter().chain(platforms.into_iter().map(option));
    Some(html! {
        <Select<Option<Platform>> label="Platform" options={options.collect_vec()} value={props.shown().look.platform}
            onchange={choosing(session)} />
    })
}

/// For the changes between two versions, if they share several platforms. Those of `compared` are in view.
pub fn tabs(session: &Session, props: &Props, [parent, child]: [usize; 2], compared: Platform) -> Option<Html> {
    let tabs = props.result().shared_platforms(parent, child).map(option).collect_vec();
    (tabs.len() > 1).then(|| {
        html! {
            <div class="platform-switch">
                <Tabs<Option<Platform>> label="Platform of the changes" {tabs} value={Some(compared)}
                    onchange={choosing(session)} />
            </div>
        }
    })
}
