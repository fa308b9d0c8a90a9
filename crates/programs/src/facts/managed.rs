//! The facts of .NET, JVM and Dalvik code. As in capa, a method is one basic block.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma_evidence::{
    Features, Observed,
    behaviour::{Arch, Fact, Field, FileFormat, Os, RuleSet, Scan, Source, Target, Unit},
};

use super::file;
use crate::{
    bytecode::{Flow, Module, Operand, Runtime},
    image::Image,
    managed::placed,
};

/// `image` is the PE file around a .NET assembly.
pub fn observe(
    modules: &[Module],
    runtime: Runtime,
    image: Option<&Image>,
    features: &Features,
    rules: &RuleSet,
) -> Observed {
    let target = match (image, runtime) {
        (Some(_), _) => Target { os: Os::Any, arch: Some(Arch::Any), format: Some(FileFormat::DotNet) },
        (_, Runtime::Dalvik) => Target::on(Os::Android),
        _ => Target::default(),
    };
    let source = if modules.is_empty() { Source::Undecoded } else { Source::Managed };
    let (mut scan, libraries) = (Scan::new(rules, source, target), features.libraries());
    let externals: FxHashMap<&str, &str> =
        modules.iter().flat_map(|module| &module.externals).map(|(own, name)| (&**own, &**name)).collect();
    let (methods, mut mnemonics, mut callees) = (placed(modules), FxHashMap::default(), FxHashMap::default());
    for function in &features.functions {
        let Some((_, method)) = methods.get(&function.address) else { continue };
        let library = function.origin.library.clone();
        let is_library = library.is_some();
        scan.begin(Unit { name: function.title(), address: Some(function.address), runtime: library });
        for operation in &method.code {
            scan.at(function.address + u64::from(operation.offset));
            let mnemonic = *mnemonics.entry(operation.opcode).or_insert_with(|| runtime.mnemonic(operation.opcode));
            scan.add(Fact::Name(Field::Mnemonic, mnemonic));
            if mnemonic.contains("xor") {
                scan.add(Fact::characteristic("nzxor"));
            }
            match &operation.operand {
                Operand::None => {}
                Operand::Number(value) => {
                    let narrow = i32::try_from(*value).ok().map(|narrow| u64::from(narrow as u32));
                    [*value as u64].into_iter().chain(narrow).dedup().for_each(|it| scan.add(Fact::Number(None, it)));
                }
                Operand::Text(text) => scan.add(Fact::String(text)),
                Operand::Method(name) => {
                    let facts = callees.entry((name, is_library)).or_insert_with(|| {
                        let facts = of_callee(name, externals.get(&**name).copied());
                        for (field, name) in &facts {
                            let field = if *field == Field::Api { Field::Import } else { *field };
                            scan.add_to_file(Fact::Name(field, name), || is_library);
                        }
                        facts
                    });
                    let is_made =
                        |field: Field| operation.flow != Flow::Next || matches!(field, Field::Class | Field::Namespace);
                    facts
                        .iter()
                        .filter(|it| is_made(it.0))
                        .for_each(|(field, name)| scan.add(Fact::Name(*field, name)));
                }
            }
            scan.end_step();
        }
        scan.at(function.address);
        scan.end_block();
        if method.code.iter().any(|it| it.flow == Flow::Branch && it.target.is_some_and(|target| target <= it.offset)) {
            scan.add(Fact::characteristic("loop"));
        }
        scan.end_unit();
    }
    for class in modules.iter().flat_map(|module| &module.classes) {
        of_class(&class.name).for_each(|(field, name)| scan.add_to_file(Fact::Name(field, &name), || false));
    }
    modules
        .iter()
        .flat_map(|module| &module.strings)
        .for_each(|text| file::add_string(&mut scan, text, &libraries, || None));
    if let Some(image) = image {
        file::add_tables(&mut scan, image);
        file::add_strings(&mut scan, image, &libraries);
    }
    scan.finish(&[])
}

fn of_class(class: &str) -> impl Iterator<Item = (Field, String)> {
    let namespace = class.rsplit_once('.').map(|(namespace, _)| (Field::Namespace, namespace.to_owned()));
    [(Field::Class, class.replace('+', "/"))].into_iter().chain(namespace)
}

/// What a call to `Qualified.Class.method` shows. `external` is the native function that the method stands for.
fn of_callee(name: &str, external: Option<&str>) -> Vec<(Field, String)> {
    if let Some(external) = external {
        return vec![(Field::Api, external.to_owned()), (Field::Characteristic, "unmanaged call".to_owned())];
    }
    let (class, method) = name.rsplit_once('.').unwrap_or(("", name));
    let class = class.trim_end_matches('.');
    let member = |name: &str| format!("{}::{name}", class.replace('+', "/"));
    let own = match (method.strip_prefix("get_"), method.strip_prefix("set_")) {
        (Some(property), _) => vec![(Field::PropertyRead, member(property)), (Field::Property, member(property))],
        (_, Some(property)) => vec![(Field::PropertyWrite, member(property)), (Field::Property, member(property))],
        _ => vec![(Field::Api, member(if method == "<init>" { "ctor" } else { method }))],
    };
    own.into_iter().chain(of_class(class)).collect()
}
