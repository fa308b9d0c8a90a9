//! The functions that a version changed, for Ghidra and for IDA.

use itertools::Itertools;

use super::{Export, ExportError, Remark, focus::Choice, yara::quoted};
use crate::{
    analysis::lineage::Shown,
    job::Context,
    lineage::changes::FunctionChange,
    sample::{
        Mask, SampleFormat,
        platform::{Container, Format, Processor},
    },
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
    /// That of the file, if the versions have several.
    platform: Option<String>,
    sha256: String,
    /// Where Ghidra puts an ELF file that asks for address 0.
    ghidra_base: u64,
    cautions: String,
    mask: Mask,
}

impl Symbols {
    pub fn new(
        export: &Export,
        shown: &Shown,
        choice: Choice<usize>,
        context: &Context,
        remarks: &mut Vec<Remark>,
    ) -> Result<Self, ExportError> {
        let study = &*export.analysis.lineage;
        let ends = match choice {
            Choice::Pair(parent, child) => [parent, child],
            Choice::Version(child) | Choice::Family(child) => {
                [shown.tree.parent(child).ok_or_else(|| ExportError::NoParent(shown.name(child).to_owned()))?, child]
            }
        };
        let names = ends.map(|version| shown.name(version).to_owned());
        let compare = shown.comparisons(study, ends[0], ends[1]).into_iter().next().ok_or(ExportError::NoEvidence)?;
        let builds =
            compare.binaries().and_then(|[parent, child]| Some((parent.build.as_ref()?, child, child.build.as_ref()?)));
        let native = builds
            .filter(|(theirs, _, build)| theirs.platform == build.platform && build.platform.processor().is_some());
        let native = native.and_then(|(_, child, build)| Some((child, build.base?)));
        let (child, base) = native.ok_or_else(|| ExportError::NoMachineCode(names.clone()))?;
        let mut functions = compare.explain(context).functions;
        functions.retain(|function| function.child.is_some());
        if functions.is_empty() {
            return Err(ExportError::NoChangedFunction(names));
        }
        functions.sort_by_key(|function| function.place().address);
        let ghidra_base = match child.format {
            SampleFormat::Program(Format::Executable(Container::Elf, architecture)) if base == 0 => {
                match architecture.processor {
                    Processor::X86_64 | Processor::AArch64 | Processor::Mips64 | Processor::PowerPc64 => 0x10_0000,
                    _ => 0x1_0000,
                }
            }
            _ => 0,
        };
        let count = counted(functions.len(), "function", "functions");
        let (platform, sha256) = (compare.platform().map(|it| it.to_string()), child.sha256.clone());
        let file = platform.as_ref().map_or_else(|| "file".to_owned(), |platform| format!("build for {platform}"));
        remarks.push(Remark::Plain(format!("This marks {count} in the {file} with SHA-256 {sha256}.")));
        let (cautions, mask) = (study.caution_sentences(), study.mask(&export.disclosure));
        Ok(Self { functions, names, platform, sha256, ghidra_base, cautions, mask })
    }

    pub fn file_stem(&self) -> String {
        let [parent, child] = &self.names;
        super::file_stem([child, "since", parent].into_iter().chain(self.platform.as_deref()))
    }

    /// Each function with a name that no other has.
    fn named(&self) -> impl Iterator<Item = (String, &FunctionChange)> {
        let stem = |function: &FunctionChange| {
            let prefix = if function.parent.is_some() { "edited" } else { "new" };
            format!("{prefix}_{:.LONGEST_NAME$}", identifier(&self.mask.text(&function.name)))
        };
        let counts = self.functions.iter().counts_by(stem);
        self.functions.iter().map(move |function| match stem(function) {
            stem if counts[&stem] > 1 => (format!("{stem}_{:x}", function.place().address), function),
            stem => (stem, function),
        })
    }

    /// ImportSymbolsScript takes neither comments nor blank lines.
    pub fn for_ghidra(&self, remarks: &mut Vec<Remark>) -> String {
        let base = self.ghidra_base;
        if base > 0 {
            remarks.push(Remark::Plain(format!("The addresses are for Ghidra's default image base, {base:#x}.")));
        }
        self.named().map(|(name, it)| format!("{name} {:#x} f\n", it.place().address.wrapping_add(base))).collect()
    }

    /// A name or a comment that the analyst has given stays.
    pub fn for_ida(&self) -> String {
        let [parent, child] = &self.names;
        let calls = self.named().map(|(name, function)| {
            let details = function.sentences(MOST_LISTED).into_iter().map(|line| self.mask.text(&line).into_owned());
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
