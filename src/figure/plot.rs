//! Lines and scatters.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Axis, Figure,
    axis::Scale,
    canvas::{Canvas, Colour, Font, Mark, Paint, Rectangle, widest},
    legend::{Legend, SAMPLE},
    number,
};
use crate::text::{shorten, shorten_apart};

const WIDTH: f64 = 600.0;
const TICK: Font = Font::new(14.0, Colour::Muted);
const LABEL: Font = Font::new(15.0, Colour::Ink).centred();
const COLOURS: [Colour; 7] =
    [Colour::Accent, Colour::Warn, Colour::Good, Colour::Violet, Colour::Bad, Colour::Teal, Colour::Muted];
const MARKS: [Mark; 6] = [Mark::Circle, Mark::Triangle, Mark::Square, Mark::Diamond, Mark::Cross, Mark::Plus];
/// A line with more points than this is marked only here and there.
const MOST_MARKS: usize = 24;

/// One observation. One that is not finite is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Across.
    pub x: f64,
    /// Up.
    pub y: f64,
    /// How far its error bar or band reaches, above and below.
    pub error: f64,
    /// What it stands for, in its tooltip and in the table.
    pub label: String,
}

impl Point {
    /// A point with no error and no label.
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y, ..Self::default() }
    }
}

/// How the points of a series are joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stroke {
    /// By a line, with errors as bars.
    #[default]
    Line,
    /// By a line, with errors as a band.
    Band,
    /// By a faint line with small marks, for a crowd of series.
    Thread,
    /// Not at all.
    Scatter,
}

/// Points that belong together. Series of one name share a look and an entry in the legend.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Its name in the legend, which leaves out an empty one.
    pub name: String,
    /// Its points, in the order that they are joined.
    pub points: Vec<Point>,
    /// How they are joined.
    pub stroke: Stroke,
    /// Its colour and mark. Without them, it gets the next in turn.
    pub look: Option<(Colour, Mark)>,
}

impl Series {
    /// A line with error bars.
    pub fn line(name: impl Into<String>, points: Vec<Point>) -> Self {
        Self { name: name.into(), points, ..Self::default() }
    }

    /// A line in a band.
    pub fn band(name: impl Into<String>, points: Vec<Point>) -> Self {
        Self { stroke: Stroke::Band, ..Self::line(name, points) }
    }

    /// Points alone.
    pub fn scatter(name: impl Into<String>, points: Vec<Point>) -> Self {
        Self { stroke: Stroke::Scatter, ..Self::line(name, points) }
    }

    /// The same series in this colour and mark.
    pub fn look(self, colour: Colour, mark: Mark) -> Self {
        Self { look: Some((colour, mark)), ..self }
    }

    fn finite(&self) -> impl Iterator<Item = &Point> {
        self.points.iter().filter(|point| (point.x + point.y + point.error).is_finite())
    }
}

/// A dashed line to read the points against.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Guide {
    /// Where x equals y.
    Diagonal,
    /// At this y.
    Horizontal(f64),
    /// At this x.
    Vertical(f64),
}

/// Series on two axes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// Its heading.
    pub title: String,
    /// Across.
    pub x: Axis,
    /// Up.
    pub y: Axis,
    /// Later ones are drawn over earlier ones.
    pub series: Vec<Series>,
    /// Lines behind the series.
    pub guides: Vec<Guide>,
}

/// Where values fall on the canvas.
struct Frame {
    area: Rectangle,
    x: Scale,
    y: Scale,
}

impl Frame {
    fn place(&self, x: f64, y: f64) -> (f64, f64) {
        (self.area.x + self.area.width * self.x.share(x), self.area.bottom() - self.area.height * self.y.share(y))
    }

    fn draw(&self, canvas: &mut Canvas, plot: &Plot) {
        let Self { area, x, y } = self;
        let grid = Paint::stroke(Colour::Line, 1.0);
        for (value, label) in y.ticks() {
            let (left, level) = self.place(x.low, value);
            canvas.line((left, level), (area.right(), level), grid);
            canvas.text((left - 10.0, level), &label, TICK.ending());
        }
        let room = (area.width / (8.0 * plot.x.states.len() as f64)) as usize;
        let states = shorten_apart(plot.x.states.iter().map(String::as_str), room.clamp(5, 40));
        let ticks = if states.is_empty() { x.ticks() } else { (0..).map(f64::from).zip(states).collect() };
        for (value, label) in ticks {
            let (across, bottom) = self.place(value, y.low);
            canvas.line((across, area.y), (across, bottom), grid.faded(0.5));
            canvas.text((across, bottom + 18.0), &label, TICK.centred());
        }
        canvas.line((area.x, area.bottom()), (area.right(), area.bottom()), Paint::stroke(Colour::Muted, 1.2));
        canvas.text((area.centre().0, area.bottom() + 42.0), &shorten(&plot.x.label, 70), LABEL);
        canvas.text((18.0, area.centre().1), &shorten(&plot.y.label, 44), LABEL.turned(-90.0));
        for guide in &plot.guides {
            let (low, high) = (x.low.max(y.low), x.high.min(y.high));
            let (start, end) = match *guide {
                Guide::Diagonal => (self.place(low, low), self.place(high, high)),
                Guide::Horizontal(level) if (y.low..=y.high).contains(&level) => {
                    (self.place(x.low, level), self.place(x.high, level))
                }
                Guide::Vertical(at) if (x.low..=x.high).contains(&at) => {
                    (self.place(at, y.low), self.place(at, y.high))
                }
                _ => continue,
            };
            canvas.line(start, end, Paint::stroke(Colour::Muted, 1.3).dashed("6 5"));
        }
    }

    fn draw_series(&self, canvas: &mut Canvas, series: &Series, (colour, mark): (Colour, Mark)) {
        let points: Vec<&Point> = series.finite().collect();
        let Some(first) = points.first() else { return };
        let shifted = |sign: f64| points.iter().map(move |point| self.place(point.x, point.y + sign * point.error));
        let scale = if series.stroke == Stroke::Thread { 0.6 } else { 1.0 };
        if series.stroke == Stroke::Band {
            canvas.path(polyline(shifted(1.0).chain(shifted(-1.0).rev())), Paint::fill(colour).faded(0.13));
        } else {
            for ((x, top), (_, bottom)) in shifted(1.0).zip(shifted(-1.0)).filter(|(top, bottom)| top != bottom) {
                let bar = format!("M{x:.1} {top:.1}m-4 0h8m-4 0V{bottom:.1}m-4 0h8");
                canvas.path(bar, Paint::stroke(colour, 1.3).faded(0.7));
            }
        }
        let mut every = 1;
        if series.stroke != Stroke::Scatter {
            let paint = Paint::stroke(colour, 2.4);
            let paint = if series.stroke == Stroke::Thread { Paint::stroke(colour, 1.4).faded(0.45) } else { paint };
            let name = if series.stroke == Stroke::Thread { &first.label } else { &series.name };
            canvas.group("", name, |canvas| canvas.path(polyline(shifted(0.0)), paint));
            every = points.len().div_ceil(MOST_MARKS);
        }
        // Thousands of edges of probability zero share one spot, and one mark shows as much.
        let placed = points.iter().zip(shifted(0.0)).step_by(every);
        for (point, place) in placed.unique_by(|(_, (x, y))| ((x / 3.0) as i32, (y / 3.0) as i32)) {
            let name = if point.label.is_empty() { &series.name } else { &point.label };
            let tooltip = format!("{name} ({}, {})", number(point.x), number(point.y));
            canvas.group("", &tooltip, |canvas| canvas.mark(place, mark, colour, scale));
        }
    }
}

fn polyline(places: impl Iterator<Item = (f64, f64)>) -> String {
    format!("M{}", places.format_with("L", |(x, y), write| write(&format_args!("{x:.1} {y:.1}"))))
}

impl Figure for Plot {
    fn svg(&self) -> String {
        let kinds: Vec<&Series> = self.series.iter().unique_by(|series| &series.name).collect();
        let look = |series: &Series| {
            let turn = kinds.iter().position(|kind| kind.name == series.name).unwrap_or(0);
            series.look.unwrap_or((COLOURS[turn % COLOURS.len()], MARKS[turn % MARKS.len()]))
        };
        let points = || self.series.iter().flat_map(Series::finite);
        let x = self.x.scale(points().map(|point| point.x));
        let y = self.y.scale(points().flat_map(|point| [point.y - point.error, point.y + point.error]));
        let left = 46.0 + widest(y.ticks().iter().map(|(_, label)| TICK.width(label)));
        let top = if self.title.is_empty() { 18.0 } else { 50.0 };
        let height = if self.guides.contains(&Guide::Diagonal) { 380.0 } else { 290.0 };
        let frame = Frame { area: Rectangle::new(left, top, WIDTH - left - 26.0, height), x, y };

        let mut canvas = Canvas::default();
        canvas.text((12.0, 22.0), &shorten(&self.title, 66), Font::TITLE);
        frame.draw(&mut canvas, self);
        for series in &self.series {
            frame.draw_series(&mut canvas, series, look(series));
        }
        let drawn = self.series.iter().filter(|series| !series.name.is_empty() && series.finite().next().is_some());
        let named: Vec<&Series> = drawn.unique_by(|series| &series.name).collect();
        let legend = Legend::new(named.iter().map(|series| series.name.as_str()), WIDTH - 32.0);
        let legend_top = frame.area.bottom() + 60.0;
        legend.draw(&mut canvas, (16.0, legend_top), |canvas, index, (x, y)| {
            let (colour, mark) = look(named[index]);
            if named[index].stroke != Stroke::Scatter {
                canvas.line((x, y), (x + SAMPLE, y), Paint::stroke(colour, 2.4));
            }
            canvas.mark((x + SAMPLE / 2.0, y), mark, colour, 1.0);
        });
        canvas.finish(&self.title, (WIDTH, legend_top + legend.height() + 8.0))
    }

    fn table(&self) -> impl Iterator<Item = Vec<String>> {
        let headings = vec!["Series".to_owned(), self.x.label.clone(), self.y.label.clone()];
        let rows = self.series.iter().flat_map(|series| {
            series.finite().map(|point| {
                let name = [&series.name, &point.label].into_iter().filter(|part| !part.is_empty()).join(": ");
                vec![name, number(point.x), with_error(point.y, point.error)]
            })
        });
        std::iter::once(headings).chain(rows)
    }
}

pub(super) fn with_error(value: f64, error: f64) -> String {
    if error > 0.0 { format!("{} ± {}", number(value), number(error)) } else { number(value) }
}
