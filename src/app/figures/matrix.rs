//! A heat map whose cells can be chosen.

use std::rc::Rc;

use stemma::{
    figure::{Figure, Matrix, Rectangle},
    text::printable,
};
use yew::prelude::*;

use super::{
    Same, embed,
    frame::{Frame, Renderers},
    viewport::{Viewport, arrow, outline},
};

type Cell = (usize, usize);

#[derive(Properties, PartialEq)]
pub struct Props {
    pub matrix: Rc<Matrix>,
    /// The stem of the saved files' names.
    pub name: AttrValue,
    /// A row and a column.
    #[prop_or_default]
    pub selected: Option<Cell>,
    #[prop_or_default]
    pub on_select: Callback<Cell>,
}

#[component]
pub fn MatrixFigure(Props { matrix, name, selected, on_select }: &Props) -> Html {
    let drawn = use_memo(Same(matrix.clone()), |Same(matrix)| (embed(matrix.svg()), matrix.grid(), matrix.size()));
    let (svg, grid, size) = (*drawn).clone();
    let (rows, columns) = (matrix.rows.len(), matrix.columns.len());
    let exists = move |&(row, column): &Cell| row < rows && column < columns;
    let (cursor, hovered) = (use_state_eq(|| None::<Cell>), use_state_eq(|| None::<Cell>));
    let (selected, at) = (selected.filter(exists), cursor.filter(exists));

    let side = grid.width / columns as f64;
    let cell_at = move |(x, y): (f64, f64)| {
        let cell = (((y - grid.y) / side) as usize, ((x - grid.x) / side) as usize);
        Some(cell).filter(|cell| x >= grid.x && y >= grid.y && exists(cell))
    };
    let frame = |(row, column): Cell| Rectangle {
        x: grid.x + side * column as f64,
        y: grid.y + side * row as f64,
        width: side,
        height: side,
    };
    let on_click = {
        let (cursor, on_select) = (cursor.setter(), on_select.clone());
        move |(_, point)| {
            cursor.set(cell_at(point));
            cell_at(point).into_iter().for_each(|cell| on_select.emit(cell));
        }
    };
    let on_hover = {
        let hovered = hovered.setter();
        move |point: Option<(f64, f64)>| hovered.set(point.and_then(cell_at))
    };
    let on_key = {
        let (cursor, hovered, on_select) = (cursor.setter(), hovered.setter(), on_select.clone());
        move |event: KeyboardEvent| match (arrow(&event), at.or(selected)) {
            (Some(_), None) => cursor.set(Some((0, 0))),
            (Some((across, down)), Some((row, column))) => {
                hovered.set(None);
                let next = (row.saturating_add_signed(down), column.saturating_add_signed(across));
                cursor.set(Some(if exists(&next) { next } else { (row, column) }));
            }
            (None, Some(cell)) if matches!(event.key().as_str(), "Enter" | " ") => {
                event.prevent_default();
                on_select.emit(cell);
            }
            _ => (),
        }
    };
    let read = hovered.filter(exists).or(at).or(selected);
    let status = read.and_then(|(row, column)| matrix.describe(row, column)).unwrap_or_default();
    let label = format!("{}. Arrow keys move between cells, and Enter chooses one.", matrix.title);
    html! {
        <Frame {name} title={matrix.title.clone()} source={Renderers::of(matrix)} status={printable(&status).into_owned()}>
            <Viewport {size} {label} reveal={at.or(selected).map(frame)} {on_click} {on_hover} {on_key}>
                {svg}
                <g>
                    {for selected.map(|cell| outline("figure-selected", frame(cell)))}
                    {for read.map(|cell| outline("figure-cursor", frame(cell)))}
                </g>
            </Viewport>
        </Frame>
    }
}
