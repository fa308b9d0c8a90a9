//! Analyses to export, and a way to export them.

use serde_json::Value;
use sha2::{Digest, Sha256};
use stemma::{
    analysis::{Analysis, Disclosure},
    export::{Export, ExportError, Exported, Focus, Format},
    job::Job,
    saved,
};

pub use crate::shell::command::Folder;
use crate::{common, shell::command::fixture};

pub const NAMES: Disclosure = Disclosure { names: true, values: true, evidence: false, notes: false };
pub const EVERYTHING: Disclosure = Disclosure { evidence: true, notes: true, ..NAMES };

pub fn try_export(
    analysis: &Analysis,
    format: Format,
    disclosure: Disclosure,
    focus: &Focus,
) -> Result<Exported, ExportError> {
    let (analysis, focus, now) = (analysis.clone(), focus.clone(), jiff::Timestamp::UNIX_EPOCH);
    Export { analysis, format, areas: Vec::new(), disclosure, focus, now }.finish(&common::context())
}

pub fn export(analysis: &Analysis, format: Format, disclosure: Disclosure, focus: &Focus) -> String {
    String::from_utf8(try_export(analysis, format, disclosure, focus).unwrap().bytes).unwrap()
}

pub fn json(analysis: &Analysis, format: Format, disclosure: Disclosure) -> Value {
    serde_json::from_str(&export(analysis, format, disclosure, &Focus::default())).unwrap()
}

/// Runs a command, and gives the analysis that it saves as `saved.json`.
pub fn saved(folder: &Folder, command: &str) -> Analysis {
    folder.run(&format!("{command} --save saved.json"));
    saved::read(folder.read("saved.json").as_bytes()).unwrap().unwrap()
}

/// A discovery of a collider, a → c ← b, beside a pair whose direction no data can settle, x — y.
pub fn collider_and_pair(folder: &Folder) -> Analysis {
    let mut table = "a,b,c,x,y\n".to_owned();
    for row in 0..800 {
        let [a, b, x] = [0, 1, 2].map(|bit| row >> bit & 1 == 1);
        let (c, y) = ((a || b) != (row / 8 % 10 == 0), x != (row / 80 == 0));
        table += &format!("{a},{b},{c},{x},{y}\n");
    }
    folder.write("table.csv", table);
    saved(folder, "discover table.csv")
}

fn patched(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let start = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..start], new, &bytes[start + old.len()..]].concat()
}

/// Two named releases for x86 and ARM. The second has a new string, one more edit on x86, and a report of a Run key.
/// One more file is refused.
pub fn releases(folder: &Folder, options: &str) -> Analysis {
    for processor in ["x86", "arm"] {
        let first = std::fs::read(fixture(&format!("programs/native/{processor}.elf"))).unwrap();
        let mut second = patched(&first, b"Heavy rain until dusk", b"Dense fog before dawn");
        if processor == "x86" {
            second = patched(&second, b"\xc9\x40\xc3", b"\xc9\x48\xc3");
            let sha256 = hex::encode(Sha256::digest(&second));
            let run_key = r"Microsoft\\Windows\\CurrentVersion\\Run\\Kite";
            let report = folder.read("report.json").replace(&"ab".repeat(32), &sha256);
            let report = report.replace("regkey_opened", "regkey_written").replace(r"\\Kite", &format!(r"\\{run_key}"));
            folder.write("case/new-run.json", report);
        } else {
            // `eor r0, r0, #21`, in the function that has the string. With the string alone it would be a copy.
            second = patched(&second, b"\x15\x00\x20\xe2", b"\x16\x00\x20\xe2");
        }
        folder.write(&format!("case/old-{processor}"), first);
        folder.write(&format!("case/new-{processor}"), second);
    }
    folder.write("case/broken.json", &folder.read("report.json")[..200]);
    folder.write(
        "when.csv",
        "sample,date\nold-x86,2024-01-01\nold-arm,2024-01-01\nnew-x86,2024-06-01\nnew-arm,2024-06-01\n",
    );
    let written = "--name old-x86 Spring --name new-x86 Summer --name-family old-x86 Weather --tag new-x86 seen-live \
                   --note new-x86 from-the-gateway";
    saved(folder, &format!("lineage case --dates when.csv {written}{options}"))
}
