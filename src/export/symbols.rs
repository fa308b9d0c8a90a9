//! The functions that a version changed, for Ghidra and for IDA.

use itertools::Itertools;

use super::{ExportError, focus::Choice, yara::quoted};
use crate::{
    analysis::lineage::{Compare, LineageStudy, Tree},
    job::Context,
    lineage::changes::FunctionChange,
    text::counted,
};

/// IDA takes names of up to 511 characters.
const LONGEST_NAME: usize = 200;
/// A comment lists no more APIs, strings or constants of one kind.
const MOST_LISTED: usize = 12;

/// The new and edited functions of one file.
pub(super) struct Symbols {
    functions: Vec<FunctionChange>,
    /// The names of the parent and the child.
    names: [String; 2],
    sha256: String,
    /// Where Ghidra puts an ELF file that asks for address 0.
    ghidra_base: u64,
    cautions: String,
}

impl Symbols {
    /// `shared` is the copy of `study` that names may be taken from.
    pub fn new(
        [study, shared]: [&LineageStudy; 2],
        (tree, choice): (&Tree, Choice<usize>),
        context: &Context,
        remarks: &mut Vec<String>,
    ) -> Result<Self, ExportError> {
        let ends = match choice {
            Choice::Pair(parent, child) => [parent, child],
            Choice::Version(child) | Choice::Family(child) => {
                [tree.parent(child).ok_or_else(|| ExportError::NoParent(shared.version_name(child)))?, child]
            }
        };
        let names = ends.map(|version| shared.version_name(version));
        let compare = Compare::in_tree(study, tree, ends[0], ends[1]).ok_or(ExportError::NoEvidence)?;
        let builds =
            compare.binaries().and_then(|[parent, child]| Some((parent.build.as_ref()?, child, child.build.as_ref()?)));
        let native = builds.filter(|(theirs, _, build)| theirs.platform == build.platform && build.platform != ".NET");
        let native = native.and_then(|(_, child, build)| Some((child, build.base?)));
        let (child, base) = native.ok_or_else(|| ExportError::NoMachineCode(names.clone()))?;
        let mut functions = compare.explain(context).functions;
        functions.retain(|function| function.child.is_some());
        if functions.is_empty() {
            return Err(ExportError::NoChangedFunction(names));
        }
        functions.sort_by_key(|function| function.place().address);
        let ghidra_base = match child.format.strip_prefix("ELF ").filter(|_| base == 0) {
            Some(processor) if processor.contains("64") => 0x10_0000,
            Some(_) => 0x1_0000,
            None => 0,
        };
        let count = counted(functions.len(), "function", "functions");
        remarks.push(format!("These are {count} in the file with SHA-256 {}.", child.sha256));
        Ok(Self { functions, names, sha256: child.sha256.clone(), ghidra_base, cautions: study.caution_sentences() })
    }

    /// Each function with a name that no other has.
    fn named(&self) -> impl Iterator<Item = (String, &FunctionChange)> {
        let stem = |function: &FunctionChange| {
            let prefix = if function.parent.is_some() { "edited" } else { "new" };
            format!("{prefix}_{:.LONGEST_NAME$}", identifier(&function.name))
        };
        let counts = self.functions.iter().counts_by(stem);
        self.functions.iter().map(move |function| match stem(function) {
            stem if counts[&stem] > 1 => (format!("{stem}_{:x}", function.place().address), function),
            stem => (stem, function),
        })
    }

    /// ImportSymbolsScript takes neither comments nor blank lines.
    pub fn for_ghidra(&self, remarks: &mut Vec<String>) -> String {
        let base = self.ghidra_base;
        remarks.extend((base > 0).then(|| format!("The addresses are for Ghidra's default image base, {base:#x}.")));
        self.named().map(|(name, it)| format!("{name} {:#x} f\n", it.place().address.wrapping_add(base))).collect()
    }

    /// A name or a comment that the analyst has given stays.
    pub fn for_ida(&self) -> String {
        let [parent, child] = &self.names;
        let calls = self.named().map(|(name, function)| {
            let details = function.sentences(MOST_LISTED);
            let head = format!("Stemma: {} since {parent:.100} ({})", function.fate.title(), function.measures());
            let comment = format!("{:.900}", [head].into_iter().chain(details).join("; "));
            format!("    mark({:#x}, {}, {});\n", function.place().address, quoted(&name), quoted(&comment))
        });
        let title = quoted(&format!("Stemma: what {child:.100} (SHA-256 {}) changed. {}", self.sha256, self.cautions));
        format!("{IDC_HEAD}static main()\n{{\n    msg(\"%s\\n\", {title});\n{}}}\n", calls.format(""))
    }
}

const IDC_HEAD: &str = r#"#include <idc.idc>

static mark(address, name, comment)
{
    auto earlier;
    add_func(address, BADADDR);
    if (!has_user_name(get_full_flags(address)))
        set_name(address, name, SN_NOWARN);
    earlier = get_func_cmt(address, 0);
    if (earlier == "")
        set_func_cmt(address, comment, 0);
    else if (strstr(earlier, comment) == -1)
        set_func_cmt(address, earlier + "\n" + comment, 0);
    set_color(address, CIC_FUNC, 0xD8F4FF);
}

"#;

/// The ASCII letters and digits of a name, with `_` for each run of anything else.
pub(super) fn identifier(name: &str) -> String {
    name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("_")
}
