//! A heat map.

use std::fmt::Write;

use itertools::Itertools;

use super::{
    Figure,
    canvas::{Canvas, Colour, Font, Paint, Rectangle, widest},
    number,
};
use crate::text::shorten;

/// Values are rounded to this many shades, so that a large matrix is a few paths and not a shape for each cell.
const SHADES: usize = 20;
/// Cells of this size or more show their value.
const ROOMY: f64 = 34.0;
const CAPTION: Font = Font::new(14.0, Colour::Muted);

/// A value for each pair of a row and a column.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    /// Its heading.
    pub title: String,
    /// What the rows are, such as "Parent".
    pub row_title: String,
    /// What the columns are.
    pub column_title: String,
    /// The rows' names.
    pub rows: Vec<String>,
    /// The columns' names.
    pub columns: Vec<String>,
    /// Row by row. A cell that is not finite is blank.
    pub values: Vec<f64>,
    /// The values of the palest and the deepest shade. Without them, it fits the data.
    pub range: Option<(f64, f64)>,
}

/// Blank cells are equal, though NaN is not.
impl PartialEq for Matrix {
    fn eq(&self, other: &Self) -> bool {
        (&self.title, &self.row_title, &self.column_title) == (&other.title, &other.row_title, &other.column_title)
            && (&self.rows, &self.columns, self.range) == (&other.rows, &other.columns, other.range)
            && self.values.iter().map(|value| value.to_bits()).eq(other.values.iter().map(|value| value.to_bits()))
    }
}

impl Matrix {
    /// The value of a cell, unless it is blank.
    pub fn value(&self, row: usize, column: usize) -> Option<f64> {
        self.values.get(row * self.columns.len() + column).copied().filter(|value| value.is_finite())
    }

    /// A cell's row, column and value in words.
    pub fn describe(&self, row: usize, column: usize) -> Option<String> {
        let value = self.value(row, column).map_or("none".to_owned(), number);
        let (row, column) = (self.rows.get(row)?, self.columns.get(column)?);
        Some(format!("{} {row}, {} {column}: {value}", self.row_title, self.column_title.to_lowercase()))
    }

    fn cell_size(&self) -> f64 {
        (640.0 / self.rows.len().max(self.columns.len()) as f64).clamp(14.0, 52.0).floor()
    }

    fn font(&self) -> Font {
        Font::new((self.cell_size() - 3.0).min(14.0), Colour::Ink)
    }

    /// The box that the cells fill.
    pub fn grid(&self) -> Rectangle {
        let room = |names: &[String]| widest(names.iter().map(|name| self.font().width(&shorten(name, 24))));
        let (size, top) = (self.cell_size(), if self.title.is_empty() { 44.0 } else { 74.0 });
        let (width, height) = (size * self.columns.len() as f64, size * self.rows.len() as f64);
        Rectangle::new((room(&self.rows) + 44.0).ceil(), (room(&self.columns) + top).ceil(), width, height)
    }

    /// The width and height of the whole figure.
    pub fn size(&self) -> (f64, f64) {
        let grid = self.grid();
        let title = Font::TITLE.width(&shorten(&self.title, 66));
        (widest([grid.right() + 20.0, grid.x + 260.0, title + 24.0]).ceil(), grid.bottom() + 48.0)
    }

    fn draw_cells(&self, canvas: &mut Canvas, grid: Rectangle, (low, high): (f64, f64)) {
        let size = self.cell_size();
        let shade = |value: f64| ((value - low) / (high - low) * SHADES as f64).round().min(SHADES as f64) as usize;
        let (mut shades, mut blanks) = (vec![String::new(); SHADES + 1], String::new());
        // Whole numbers are several times quicker to write.
        let (left, top, step) = (grid.x as usize, grid.y as usize, size as usize);
        for row in 0..self.rows.len() {
            let mut x = left;
            for (run, shade) in
                (0..self.columns.len()).map(|column| self.value(row, column).map(shade)).dedup_with_count()
            {
                let (y, width) = (top + row * step, run * step);
                if shade != Some(0) {
                    let path = shade.map_or(&mut blanks, |shade| &mut shades[shade]);
                    write!(path, "M{x} {y}h{width}v{step}H{x}z").expect("a string takes any text");
                }
                x += width;
            }
        }
        canvas.path(blanks, Paint::fill(Colour::Line).faded(0.6));
        for (shade, path) in shades.iter().enumerate().filter(|(_, path)| !path.is_empty()) {
            canvas.path(path, paint(shade));
        }
        let across = (0..=self.rows.len()).map(|row| format!("M{left} {}h{}", top + row * step, grid.width));
        let down = (0..=self.columns.len()).map(|column| format!("M{} {top}v{}", left + column * step, grid.height));
        canvas.path(across.chain(down).join(""), Paint::stroke(Colour::Line, 0.7));
        if size >= ROOMY {
            for (row, column) in (0..self.rows.len()).cartesian_product(0..self.columns.len()) {
                let Some(value) = self.value(row, column) else { continue };
                let colour = match shade(value) {
                    0 => Colour::Muted,
                    shade if shade > SHADES * 2 / 3 => Colour::Surface,
                    _ => Colour::Ink,
                };
                let centre = (grid.x + size * (column as f64 + 0.5), grid.y + size * (row as f64 + 0.5));
                let decimals = if value.abs() < 10.0 { 2 } else { 0 };
                canvas.text(centre, &format!("{value:.decimals$}"), Font::new(13.0, colour).centred());
            }
        }
    }
}

fn paint(shade: usize) -> Paint {
    Paint::fill(Colour::Accent).faded(shade as f64 / SHADES as f64)
}

impl Figure for Matrix {
    fn svg(&self) -> String {
        let (grid, size, font) = (self.grid(), self.cell_size(), self.font());
        let fitted = || self.values.iter().copied().filter(|value| value.is_finite()).minmax().into_option();
        let (low, high) = self.range.or_else(fitted).unwrap_or((0.0, 1.0));

        let mut canvas = Canvas::default();
        canvas.text((12.0, 22.0), &shorten(&self.title, 66), Font::TITLE);
        let caption_level = if self.title.is_empty() { 20.0 } else { 50.0 };
        canvas.text((grid.x, caption_level), &self.column_title, CAPTION);
        canvas.text((18.0, grid.y), &self.row_title, CAPTION.ending().turned(-90.0));
        for (index, name) in self.rows.iter().enumerate() {
            canvas.text((grid.x - 8.0, grid.y + size * (index as f64 + 0.5)), &shorten(name, 24), font.ending());
        }
        for (index, name) in self.columns.iter().enumerate() {
            canvas.text((grid.x + size * (index as f64 + 0.5), grid.y - 8.0), &shorten(name, 24), font.turned(-90.0));
        }
        self.draw_cells(&mut canvas, grid, (low, high));

        let key = Rectangle::new(grid.x, grid.bottom() + 18.0, 8.0 * (SHADES + 1) as f64, 14.0);
        for shade in 1..=SHADES {
            canvas.rectangle(Rectangle { x: key.x + 8.0 * shade as f64, width: 8.0, ..key }, 0.0, paint(shade));
        }
        canvas.rectangle(key, 0.0, Paint::stroke(Colour::Line, 1.0));
        canvas.text((key.x - 8.0, key.centre().1), &number(low), CAPTION.ending());
        canvas.text((key.right() + 8.0, key.centre().1), &number(high), CAPTION);
        canvas.finish(&self.title, self.size())
    }

    fn table(&self) -> impl Iterator<Item = Vec<String>> {
        let cells = (0..self.rows.len()).cartesian_product(0..self.columns.len());
        let rows = cells.filter_map(|(row, column)| {
            let value = number(self.value(row, column)?);
            Some(vec![self.rows[row].clone(), self.columns[column].clone(), value])
        });
        std::iter::once(vec![self.row_title.clone(), self.column_title.clone(), "Value".to_owned()]).chain(rows)
    }
}
