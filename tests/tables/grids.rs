//! Files as people save them give the table of the clean file, or a message that names the cause.

use std::io::{Cursor, Write};

use itertools::Itertools;
use stemma::{
    import::{ReadError, grid::read_delimited},
    table::Table,
};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{common::content, open, prepare};

const HEADER: [&str; 4] = ["région", "smokes", "weight", "visits"];

fn rows() -> Vec<Vec<String>> {
    let row = |index: usize| {
        let (region, smokes) = (["Île", "Rhône", "None"][index % 3], ["yes", "no"][index / 2 % 2]);
        vec![region.to_owned(), smokes.to_owned(), format!("{}.5", 950 + index * 37 % 101), (index % 4).to_string()]
    };
    [HEADER.map(str::to_owned).to_vec()].into_iter().chain((0..40).map(row)).collect()
}

fn text(separator: &str, change: impl Fn(usize, Vec<String>) -> Vec<String>) -> String {
    rows().into_iter().enumerate().map(|(index, row)| change(index, row).join(separator) + "\n").collect()
}

fn clean() -> String {
    text(",", |_, row| row)
}

fn table(file: impl AsRef<[u8]>) -> Table {
    prepare(file, |_| ()).table.unwrap()
}

#[test]
fn every_usual_way_of_saving_gives_the_clean_table() {
    let (header, body) = clean().split_once('\n').map(|(header, body)| (header.to_owned(), body.to_owned())).unwrap();
    let quoted = |row: Vec<String>| row.iter().map(|cell| format!("\"{cell}\"")).collect_vec();
    let indexed = |first: &'static str| {
        move |index: usize, row| [vec![if index == 0 { first.to_owned() } else { index.to_string() }], row].concat()
    };
    let row_names = |index: usize, row| quoted(if index == 0 { row } else { [vec![index.to_string()], row].concat() });
    let variants = [
        ("semicolons", text(";", |_, row| row)),
        ("tabs", text("\t", |_, row| row)),
        ("bars", text("|", |_, row| row)),
        ("spaces", text("  ", |_, row| row)),
        ("stray spaces", text(" , ", |_, row| row)),
        ("quotes after spaces", text(", ", |_, row| quoted(row))),
        ("decimal commas", text(";", |_, row| row).replace('.', ",")),
        ("quoted decimal commas", text(",", |_, row| quoted(row).iter().map(|cell| cell.replace('.', ",")).collect())),
        ("thousands points", text(";", |_, row| row).replace('.', ",").replace(";10", ";1.0")),
        ("thousands commas", text(";", |_, row| row).replace(";10", ";1,0")),
        ("CRLF", clean().replace('\n', "\r\n")),
        ("CR", clean().replace('\n', "\r")),
        ("byte order mark", format!("\u{feff}{}", clean())),
        ("title", format!("Clinic survey, second wave\n\n{}", clean())),
        ("title with commas", format!("Clinic survey, wave 2, May, final\n\n{}", clean())),
        ("padded title", format!("Clinic survey,,,\nExported,2024-01-31,,\n,,,\n{}", clean())),
        ("comments", format!("# Exported by Ann, Bo, Cy, and Di\n{}", clean())),
        ("group names", format!("who,who,health,health\n{}", clean())),
        ("separator line", format!("sep=;\n{}", text(";", |_, row| row))),
        ("units", format!("{header}\n,,kg,per year\n{body}")),
        ("questions", format!("{header}\nWhere?,Do you smoke?,How heavy?,How often?\n{body}")),
        ("empty rows", clean().replacen('\n', "\n\n,,,\n  \n", 3)),
        (
            "header again",
            text(",", |index, row| if index == 20 { vec![format!("{header}\n{}", row.join(","))] } else { row }),
        ),
        ("totals", format!("{}Total,,40000,60\n", clean())),
        ("footnote", format!("{}\nSource: the clinic\n", clean())),
        ("code fence", format!("```csv\n{}```\n", clean())),
        ("trailing separators", clean().replace('\n', ",\n")),
        ("pandas index", text(",", indexed(""))),
        ("pandas index, read and saved again", text(",", indexed("Unnamed: 0"))),
        ("R's row names", text(" ", row_names)),
        ("letter case", clean().replacen("yes", "Yes", 3).replacen("no,", "NO,", 2)),
        ("whole numbers as floats", clean().replace(",2\n", ",2.0\n")),
    ];
    let expected = table(clean());
    assert_eq!(expected.names(), HEADER);
    assert_eq!(expected.variables[0].states, ["None", "Rhône", "Île"]);
    for (name, variant) in variants {
        assert_eq!(content("table.csv", &variant).err(), None, "{name}");
        assert_eq!(prepare(variant, |_| ()).table.as_ref(), Ok(&expected), "{name}");
    }
    assert_eq!(table(encoding_rs::WINDOWS_1252.encode(&clean()).0), expected);
    let utf16 = format!("\u{feff}{}", text("\t", |_, row| row)).encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    assert_eq!(table(utf16), expected);
}

fn workbook(sheets: &[(&str, Vec<Vec<String>>)]) -> Vec<u8> {
    const SCHEMAS: &str = "http://schemas.openxmlformats.org";
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: String| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let link = |id: &str, kind: &str, target: &str| {
        format!(
            r#"<Relationship Id="{id}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
        )
    };
    let (mut listed, mut links) = (String::new(), String::new());
    for (number, (name, rows)) in (1..).zip(sheets) {
        listed += &format!(r#"<sheet name="{name}" sheetId="{number}" r:id="s{number}"/>"#);
        links += &link(&format!("s{number}"), "worksheet", &format!("worksheets/{number}.xml"));
        let cell = |text: &String| match text.parse::<f64>() {
            Ok(_) => format!("<c><v>{text}</v></c>"),
            Err(_) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
        };
        let rows = (1..)
            .zip(rows)
            .filter(|(_, row)| !row.is_empty())
            .map(|(line, row)| format!(r#"<row r="{line}">{}</row>"#, row.iter().map(cell).join("")))
            .join("");
        add(&format!("xl/worksheets/{number}.xml"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
    }
    add("_rels/.rels", format!("<Relationships>{}</Relationships>", link("w", "officeDocument", "xl/workbook.xml")));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    add(
        "xl/workbook.xml",
        format!(
            r#"<workbook xmlns:r="{SCHEMAS}/officeDocument/2006/relationships"><sheets>{listed}</sheets></workbook>"#
        ),
    );
    zip.finish().unwrap().into_inner()
}

/// A cover sheet, and then the data under a title.
pub fn spreadsheet() -> Vec<u8> {
    let words = |row: &[&str]| row.iter().map(ToString::to_string).collect_vec();
    let cover = vec![words(&["wave", "place"]), words(&["1", "north"]), words(&["2", "south"])];
    workbook(&[("Cover", cover), ("Data", [vec![words(&["Clinic survey"]), Vec::new()], rows()].concat())])
}

#[test]
fn a_spreadsheet_opens_at_its_data_and_any_sheet_can_be_chosen() {
    assert_eq!(table(spreadsheet()), table(clean()));
    assert_eq!(open(spreadsheet()).sheets().unwrap().grid(1).unpack().line(0), 4);
    assert_eq!(prepare(spreadsheet(), |choices| choices.sheet = 0).table.unwrap().names(), ["wave", "place"]);
}

#[test]
fn a_file_that_is_no_whole_table_is_refused_with_its_line() {
    let refusal = |text: &str| content("table.csv", text).unwrap_err().to_string();
    let whole = clean();
    assert!(refusal(&whole[..whole.len() - 9]).starts_with("line 41: this row has fewer cells"));
    assert!(refusal(&whole.replacen("None", "None, really", 1)).starts_with("line 4: this row has 5 cells"));
    assert!(refusal(&whole.replacen(",3\n", ",\"3\n", 1)).starts_with("line 5: a quote opens"));
    assert!(refusal(whole.split_once('\n').unwrap().1).contains("must name its columns"));
    assert!(refusal("yes,no,no\nno,no,yes\nyes,no,no\nyes,yes,no\n").contains("must name its columns"));
    assert!(refusal("a,b,c\n").contains("no rows"));
}

#[test]
fn a_stray_cell_far_from_a_spreadsheets_table_is_passed_over() {
    let mut sheet = rows().into_iter().map(|row| [row, vec![String::new(); 200]].concat()).collect_vec();
    sheet.resize(1_000_000, Vec::new());
    sheet.push([vec!["checked".to_owned()], vec![String::new(); 200], vec![" ".to_owned()]].concat());
    assert_eq!(table(workbook(&[("Data", sheet)])), table(clean()));
}

#[test]
fn an_endless_row_is_refused() {
    let refusal = |row: String| read_delimited(&format!("a,b\n1,2\n{row}")).unwrap_err().to_string();
    assert!(refusal(",".repeat(60_000)).contains("limit of 50000 columns"));
    assert!(refusal(",".repeat(20 << 20)).starts_with("line 3: this row is over 16 MB"));
    assert!(refusal(format!("1,\"{}", "2\n".repeat(10 << 20))).starts_with("line 3: this row is over 16 MB"));
}

#[test]
fn prose_is_no_table() {
    let prose = "Notes on the samples\n\nThese came from the mail gateway, mostly in March.\nNobody has looked at them yet.\n\
                 Ask before you share them.\nThe password is the usual one, as ever, in lower case.\nThanks\n";
    assert_eq!(content("README.txt", prose), Err(ReadError::Unknown));
}

#[test]
fn named_columns_are_found_in_any_spelling_and_rows_keep_their_lines() {
    for end in ["\n", "\r\n", "\r"] {
        let text = "Exported,today\n\n First Seen ,SAMPLE\n2020,\"a\nb\"\n\n2021,c\n".replace('\n', end);
        let grid = read_delimited(&text).unwrap().unwrap();
        let records = grid.select([&["id", "sample"], &["first_seen"]]).unwrap().records().collect_vec();
        assert_eq!(
            records.iter().map(|record| (record.line, record.cells[1])).collect_vec(),
            [(4, "2020"), (7, "2021")]
        );
        assert!(grid.select([&["sample"], &["family"]]).is_none());
    }
}

#[test]
fn repeated_and_absent_names_stay_apart() {
    assert_eq!(open("q,q,,q (2)\n1,2,3,4\n2,1,4,3\n").columns(), ["q", "q (3)", "column 3", "q (2)"]);
}
