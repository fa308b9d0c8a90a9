//! A plot, which is only looked at.

use std::rc::Rc;

use stemma::figure::{Figure, Plot};
use yew::prelude::*;

use super::{
    embed,
    frame::{Frame, Renderers},
};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub plot: Rc<Plot>,
    /// The stem of the saved files' names.
    pub name: AttrValue,
}

#[component]
pub fn PlotFigure(Props { plot, name }: &Props) -> Html {
    html! {
        <Frame {name} title={plot.title.clone()} source={Renderers::of(plot)}>
            <div class="figure-still">{embed(plot.svg())}</div>
        </Frame>
    }
}
