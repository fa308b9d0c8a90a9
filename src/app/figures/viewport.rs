//! A window on a large figure. It pans by the browser's own scrolling, so touch and scroll bars work too.

use gloo::{events::EventListener, utils::window};
use stemma::figure::{Drawing, Rectangle};
use web_sys::Element;
use yew::prelude::*;

/// The least and the most of the window's height that the pane takes. Between them, it ends where the window does.
const HEIGHT: [f64; 2] = [0.45, 0.74];
/// The pixels that the tools below the pane need.
const FOOT: f64 = 52.0;
/// A figure opens no smaller than this, so that its text can be read, and no larger than the next.
const LEGIBLE: f64 = 0.62;
const AMPLE: f64 = 1.15;
const STEP: f64 = 1.3;
/// A pointer that moves fewer pixels than this is clicking, and not dragging.
const TREMOR: f64 = 4.0;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// The figure's own width and height.
    pub size: (f64, f64),
    /// What it shows and which keys work.
    pub label: AttrValue,
    /// Whether it opens whole, however small that makes it.
    #[prop_or_default]
    pub opens_fitted: bool,
    /// Gets the size that it is shown at, where 1 is its own, and the factor by which it must then be drawn wider. With
    /// this, a tall figure that is seen from afar uses the room at its sides for larger text.
    #[prop_or_default]
    pub on_scale: Option<Callback<(f64, f64)>>,
    /// A part to scroll into view whenever it changes, before any widening.
    pub reveal: Option<Rectangle>,
    /// Gets each click, with its place in the figure's units.
    pub on_click: Callback<(MouseEvent, (f64, f64))>,
    #[prop_or_default]
    pub on_hover: Callback<Option<(f64, f64)>>,
    /// Gets the part of the figure that is in view, whenever that may have changed.
    #[prop_or_default]
    pub on_view: Callback<Rectangle>,
    pub on_key: Callback<KeyboardEvent>,
    /// Controls to go beside those for zoom.
    #[prop_or_default]
    pub tools: Html,
    /// SVG, in the figure's units.
    pub children: Html,
}

pub enum Message {
    Measure,
    /// By a factor, about a point of the window, or else about the middle.
    Zoom(f64, Option<(f64, f64)>),
    Fit,
    /// Zooms in on a point, so that it can be read.
    Approach((f64, f64)),
    Scroll,
    Press(PointerEvent),
    Move(PointerEvent),
    Click(MouseEvent),
}

#[derive(Default)]
pub struct Viewport {
    pane: NodeRef,
    sheet: NodeRef,
    /// The width and height that the pane has for the figure.
    room: (f64, f64),
    /// The user's zoom, if they chose one.
    zoom: Option<f64>,
    /// Whether it stays whole as the window or the figure changes, until the user zooms.
    is_fitted: bool,
    /// A point of the figure, and the point of the window to put it at once the figure has its new size.
    anchor: Option<((f64, f64), (f64, f64))>,
    /// Where the pointer went down, in the figure and in the window.
    grip: Option<((f64, f64), (f64, f64))>,
    dragged: bool,
    revealed: Option<Rectangle>,
    _resize: Option<EventListener>,
}

fn place(event: &MouseEvent) -> (f64, f64) {
    (event.client_x().into(), event.client_y().into())
}

fn bounds(element: &NodeRef) -> Rectangle {
    let Some(bounds) = element.cast::<Element>().map(|element| element.get_bounding_client_rect()) else {
        return Rectangle::default();
    };
    Rectangle { x: bounds.x(), y: bounds.y(), width: bounds.width(), height: bounds.height() }
}

impl Viewport {
    fn whole(&self, (width, height): (f64, f64)) -> f64 {
        (self.room.0 / width).min(self.room.1 / height).clamp(0.001, AMPLE)
    }

    fn scale(&self, size: (f64, f64)) -> f64 {
        let whole = self.whole(size);
        self.zoom.unwrap_or(if whole >= LEGIBLE || self.is_fitted {
            whole
        } else {
            (self.room.0 / size.0).clamp(LEGIBLE, 0.9)
        })
    }

    fn widening(&self, props: &Props) -> f64 {
        let scale = self.scale(props.size);
        let wanted = props.on_scale.as_ref().map_or(1.0, |_| Drawing::widening(scale));
        wanted.min(self.room.0 / (props.size.0 * scale)).max(1.0)
    }

    fn in_figure(&self, (x, y): (f64, f64), scale: f64) -> (f64, f64) {
        let sheet = bounds(&self.sheet);
        ((x - sheet.x) / scale, (y - sheet.y) / scale)
    }

    /// The part of the figure that the pane shows.
    fn window(&self, scale: f64) -> Rectangle {
        let pane = bounds(&self.pane);
        let (x, y) = self.in_figure((pane.x, pane.y), scale);
        Rectangle { x, y, width: pane.width / scale, height: pane.height / scale }
    }

    /// Scrolls a point of the figure to a point of the window.
    fn hold(&self, point: (f64, f64), at: (f64, f64), scale: f64) {
        let there = self.in_figure(at, scale);
        if let Some(pane) = self.pane.cast::<Element>() {
            pane.scroll_by_with_x_and_y((point.0 - there.0) * scale, (point.1 - there.1) * scale);
        }
    }

    fn measure(&self) -> (f64, f64) {
        // Less the border and a scroll bar, whose coming and going must not change the scale.
        let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default();
        let pane = bounds(&self.pane);
        let below = (height - pane.y - window().scroll_y().unwrap_or_default() - FOOT).round();
        let [least, most] = HEIGHT.map(|share| share * height);
        ((pane.width - 18.0).max(0.0), if below >= least { below.min(most) } else { most } - 4.0)
    }
}

impl Component for Viewport {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let link = context.link().clone();
        let resize = EventListener::new(&window(), "resize", move |_| link.send_message(Message::Measure));
        Self { _resize: Some(resize), is_fitted: context.props().opens_fitted, ..Self::default() }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let props = context.props();
        let scale = self.scale(props.size);
        match message {
            Message::Measure => self.room = self.measure(),
            Message::Scroll => {
                props.on_view.emit(self.window(scale));
                return false;
            }
            Message::Fit => (self.zoom, self.is_fitted) = (None, true),
            Message::Approach(point) => {
                (self.zoom, self.anchor) = (Some(LEGIBLE), Some((point, bounds(&self.pane).centre())))
            }
            Message::Zoom(factor, about) => {
                let about = about.unwrap_or_else(|| bounds(&self.pane).centre());
                let ((x, y), widening) = (self.in_figure(about, scale), self.widening(props));
                self.zoom = Some((scale * factor).clamp(self.whole(props.size).min(0.5), 4.0));
                self.anchor = Some(((x * self.widening(props) / widening, y), about));
            }
            Message::Press(event) => {
                // Touch pans by itself, and a press on a scroll bar is the browser's.
                let on_sheet = event.target_dyn_into::<Element>() != self.pane.cast::<Element>();
                let grips = event.pointer_type() == "mouse" && event.button() == 0 && on_sheet;
                self.grip = grips.then(|| (self.in_figure(place(&event), scale), place(&event)));
                self.dragged = false;
                return false;
            }
            Message::Move(event) => {
                let (x, y) = place(&event);
                match self.grip.filter(|_| event.buttons() == 1) {
                    Some((point, start)) => {
                        self.dragged |= (x - start.0).hypot(y - start.1) > TREMOR;
                        if self.dragged {
                            self.hold(point, (x, y), scale);
                        }
                    }
                    None => props.on_hover.emit(Some(self.in_figure((x, y), scale))),
                }
                return false;
            }
            Message::Click(event) => {
                if !self.dragged {
                    let point = self.in_figure(place(&event), scale);
                    props.on_click.emit((event, point));
                }
                return false;
            }
        }
        true
    }

    fn rendered(&mut self, context: &Context<Self>, _first: bool) {
        if self.measure() != self.room {
            return context.link().send_message(Message::Measure);
        }
        let props = context.props();
        let scale = self.scale(props.size);
        if let Some((point, at)) = self.anchor.take() {
            self.hold(point, at, scale);
        }
        if std::mem::replace(&mut self.revealed, props.reveal) != props.reveal
            && let Some(part) = props.reveal
        {
            if props.opens_fitted && !Drawing::has_labels(scale) {
                return context.link().send_message(Message::Approach(part.centre()));
            }
            let widening = self.widening(props);
            let part = Rectangle { x: part.x * widening, width: part.width * widening, ..part };
            if !self.window(scale).covers(part) {
                self.hold(part.centre(), bounds(&self.pane).centre(), scale);
            }
        }
        props.on_view.emit(self.window(scale));
        props.on_scale.iter().for_each(|on_scale| on_scale.emit((scale, self.widening(props))));
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (props, link) = (context.props(), context.link());
        let (width, height, scale) = (props.size.0 * self.widening(props), props.size.1, self.scale(props.size));
        let on_key = props.on_key.clone();
        let onkeydown = link.batch_callback(move |event: KeyboardEvent| match event.key().as_str() {
            _ if event.ctrl_key() || event.meta_key() || event.alt_key() => None,
            "+" | "=" => Some(Message::Zoom(STEP, None)),
            "-" => Some(Message::Zoom(1.0 / STEP, None)),
            "0" => Some(Message::Fit),
            _ => {
                on_key.emit(event);
                None
            }
        });
        // A pinch on a touchpad arrives as the wheel with Ctrl.
        let onwheel = link.batch_callback(|event: WheelEvent| {
            (event.ctrl_key() || event.meta_key()).then(|| {
                event.prevent_default();
                Message::Zoom(STEP.powf((-event.delta_y() / 30.0).clamp(-1.0, 1.0)), Some(place(&event)))
            })
        });
        html! {
            <>
                <div class="figure-tools">
                    {props.tools.clone()}
                    <button type="button" aria-label="Zoom out" onclick={link.callback(|_| Message::Zoom(1.0 / STEP, None))}>{"−"}</button>
                    <button type="button" aria-label="Zoom in" onclick={link.callback(|_| Message::Zoom(STEP, None))}>{"+"}</button>
                    <button type="button" onclick={link.callback(|_| Message::Fit)}>{"Fit"}</button>
                </div>
                <div
                    class="figure-viewport" ref={&self.pane} tabindex="0" role="application" aria-label={&props.label}
                    style={(self.room.1 > 0.0).then(|| format!("--room:{}px", self.room.1 + 4.0))}
                    {onkeydown} {onwheel} onscroll={link.callback(|_| Message::Scroll)}
                    onpointerdown={link.callback(Message::Press)}
                    onpointermove={link.callback(Message::Move)}
                    onpointerleave={props.on_hover.reform(|_| None)}
                    onclick={link.callback(Message::Click)}
                >
                    <svg
                        ref={&self.sheet} viewBox={format!("0 0 {width} {height}")}
                        width={(width * scale).to_string()} height={(height * scale).to_string()}
                    >
                        {props.children.clone()}
                    </svg>
                </div>
            </>
        }
    }
}

/// The step across and down that an arrow key asks for. The page then does not scroll.
pub fn arrow(event: &KeyboardEvent) -> Option<(isize, isize)> {
    let step = match event.key().as_str() {
        "ArrowLeft" => (-1, 0),
        "ArrowRight" => (1, 0),
        "ArrowUp" => (0, -1),
        "ArrowDown" => (0, 1),
        _ => return None,
    };
    event.prevent_default();
    Some(step)
}

/// An outline over a part of the figure, styled by its class.
pub fn outline(class: &'static str, Rectangle { x, y, width, height }: Rectangle) -> Html {
    html! { <rect {class} x={x.to_string()} y={y.to_string()} width={width.to_string()} height={height.to_string()} /> }
}
