//! The options that stand for the page's choices about a table.

use itertools::Itertools;
use stemma::{
    analysis::discover::DiscoverStudy,
    table::{Choices, ColumnChoices, DecimalMark, Gaps, Names, Treatment, parse_cuts, parse_list as list},
};

use crate::{
    console::Refusal,
    work::{Typed, overrule},
};

#[derive(clap::Args)]
#[command(
    next_help_heading = "The table (options that name a column may be repeated, and q* in a list stands for every column that starts so)"
)]
pub struct TableOptions {
    /// The sheet of a spreadsheet, by name or by number from 1
    #[arg(long)]
    sheet: Option<String>,
    /// Leave columns out
    #[arg(long, value_name = "COLUMN,...")]
    drop: Vec<String>,
    /// Make each distinct value of these columns a state, in no order
    #[arg(long, value_name = "COLUMN,...")]
    states: Vec<String>,
    /// Make these columns ordered scales, with their steps from the lowest if numbers or the usual words do not tell
    #[arg(long, value_name = "COLUMN,...[=STEP,...]")]
    ordered: Vec<String>,
    /// Score these columns as measurements, however few different numbers they have
    #[arg(long, value_name = "COLUMN,...")]
    measurements: Vec<String>,
    /// The column that says how many observations each row stands for
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    /// The column of subjects or sites; differences between its groups make no links
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// Put every column of measurements, or one, in this many bins of about equal size
    #[arg(long, value_name = "[COLUMN=]N")]
    bins: Vec<String>,
    /// Bin a column at these values; a number equal to a cut falls below it
    #[arg(long, value_name = "COLUMN=CUT,...")]
    cuts: Vec<String>,
    /// Count several states of a column as one
    #[arg(long, value_name = "COLUMN=STATE,...")]
    merge: Vec<String>,
    /// Values that stand for a missing cell, in every column or in one
    #[arg(long, value_name = "[COLUMN=]VALUE,...", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Marks such as NA that are real states here
    #[arg(long, value_name = "VALUE,...")]
    not_missing: Vec<String>,
    /// Keep Yes and yes apart in these columns
    #[arg(long, value_name = "COLUMN,...")]
    match_case: Vec<String>,
    /// The decimal mark, where the numbers leave it open
    #[arg(long, value_enum)]
    decimal: Option<DecimalMark>,
    /// What becomes of rows with a missing cell
    #[arg(long, value_enum, default_value_t)]
    gaps: Gaps,
    /// How many imputations to pool [default: 3 to 10, by the share of incomplete rows]
    #[arg(long, value_name = "N")]
    imputations: Option<usize>,
}

impl TableOptions {
    /// The study's choices, with the sheet that is asked for.
    pub fn with_sheet(&self, study: &DiscoverStudy) -> Result<Choices, Refusal> {
        let mut choices = study.setup.choices.clone();
        let (Some(wanted), Some(sheets)) = (&self.sheet, study.sheets()) else { return Ok(choices) };
        let names = sheets.outlines().iter().map(|outline| outline.name.clone()).collect_vec();
        let numbered = || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
        let listed = || names.iter().map(|name| format!("\"{name}\"")).join(", ");
        let found = Names::new(&names).position(wanted).or_else(numbered);
        choices.sheet = found.ok_or_else(|| match names[0].as_str() {
            "" => Refusal("--sheet is for spreadsheets, and this is delimited text".to_owned()),
            _ => Refusal(format!("there is no sheet \"{wanted}\" among those with a table: {}", listed())),
        })?;
        Ok(choices)
    }

    /// The study's choices, with the other options.
    pub fn apply(&self, study: &DiscoverStudy, typed: &Typed) -> Result<Choices, Refusal> {
        let mut choices = study.setup.choices.clone();
        let mut editor = Editor { columns: Names::new(study.columns()), choices: &mut choices };
        editor.each("--states", &self.states, |column| column.treat(Treatment::States))?;
        editor.each("--measurements", &self.measurements, |column| column.treat(Treatment::Measurements))?;
        for text in &self.ordered {
            let (names, steps) = editor.columns_and_steps(text);
            editor.each("--ordered", &[names.to_owned()], |column| column.treat(Treatment::Scale(list(steps))))?;
        }
        for (option, name, treatment) in
            [("--weights", &self.weights, Treatment::Counts), ("--group", &self.group, Treatment::Groups)]
        {
            if let Some(name) = name {
                editor.choices.treat(editor.columns.find(name).map_err(|error| Refusal::of(option, error))?, treatment);
            }
        }
        editor.each("--match-case", &self.match_case, |column| column.match_case = true)?;
        for text in &self.bins {
            let number = |count: &str| {
                count
                    .trim()
                    .parse()
                    .map_err(|_| Refusal::of("--bins", format_args!("\"{count}\" is not a whole number")))
            };
            match editor.assignment("--bins", text)? {
                Some((column, count)) => column.treat(Treatment::Quantiles(number(count)?)),
                None => editor.choices.bins = Some(number(text)?),
            }
        }
        editor.choices.decimal_mark = self.decimal.or(editor.choices.decimal_mark);
        if !self.cuts.is_empty() {
            // What a comma in a cut means depends on the table's numbers.
            let mut marked = study.clone();
            marked.setup.choices.decimal_mark = editor.choices.decimal_mark;
            let preview = marked.prepare()?.preview;
            for text in &self.cuts {
                let (name, cuts) =
                    editor.split("--cuts", text)?.ok_or_else(|| Refusal::of("--cuts", "write it as age=18,65"))?;
                let cuts = parse_cuts(cuts, &preview, &name).map_err(|cause| Refusal::of("--cuts", cause))?;
                editor.choices.column(&name).treat(Treatment::Cuts(cuts));
            }
        }
        for text in &self.merge {
            let (column, states) = editor
                .assignment("--merge", text)?
                .ok_or_else(|| Refusal::of("--merge", "write it as colour=red,pink"))?;
            column.merges.push(list(states));
        }
        for text in &self.missing {
            match editor.assignment("--missing", text)? {
                Some((column, codes)) => column.missing_codes.extend(list(codes)),
                None => editor.choices.missing_codes.extend(list(text)),
            }
        }
        editor.each("--drop", &self.drop, |column| column.set_dropped(true))?;

        choices.real_states.extend(self.not_missing.iter().flat_map(|text| list(text)));

        overrule!(typed, self => choices; gaps, imputations);
        Ok(choices)
    }
}

struct Editor<'a> {
    columns: Names<'a>,
    choices: &'a mut Choices,
}

impl Editor<'_> {
    fn each(&mut self, option: &str, texts: &[String], change: impl Fn(&mut ColumnChoices)) -> Result<(), Refusal> {
        for text in texts {
            for name in if self.columns.position(text).is_some() { vec![text.clone()] } else { list(text) } {
                let names = self.columns.matching(&name).map_err(|error| Refusal::of(option, error))?;
                names.into_iter().for_each(|name| change(self.choices.column(name)));
            }
        }
        Ok(())
    }

    /// Splits `COLUMN,...=STEP,...`, in which the steps may be absent, and both sides may hold `=`.
    fn columns_and_steps<'t>(&self, text: &'t str) -> (&'t str, &'t str) {
        let is_column = |name: &str| self.columns.position(name).is_some();
        let signs = text.match_indices('=').map(|(at, _)| at).filter(|_| !is_column(text));
        signs.find_or_first(|&at| is_column(&text[..at])).map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
    }

    /// Splits `COLUMN=REST` into the column's own name and the rest. Both sides may hold `=`, as the state `>=7.5`
    /// does.
    fn split<'t>(&self, option: &str, text: &'t str) -> Result<Option<(String, &'t str)>, Refusal> {
        let signs = text.match_indices('=').map(|(at, _)| at);
        let Some(at) = signs.find_or_first(|&at| self.columns.position(&text[..at]).is_some()) else { return Ok(None) };
        let name = self.columns.find(&text[..at]).map_err(|error| Refusal::of(option, error))?;
        Ok(Some((name.to_owned(), &text[at + 1..])))
    }

    fn assignment<'t>(
        &mut self,
        option: &str,
        text: &'t str,
    ) -> Result<Option<(&mut ColumnChoices, &'t str)>, Refusal> {
        Ok(self.split(option, text)?.map(|(name, rest)| (self.choices.column(&name), rest)))
    }
}
