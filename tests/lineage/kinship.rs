//! Kinship across compilers, shared libraries, a donor's heirs, and a builder's copies.
#![cfg(target_os = "linux")]

use std::fs;

use itertools::Itertools;
use stemma::{
    analysis::lineage::{
        Compare, Configure, Dissect, EntryKind, Known, LineageStudy, Look, Precedence, Share, Source, Trace,
    },
    import::{Item, Options},
    job::Job,
    lineage::changes::pair_functions,
    sample::Reason,
    workspace::read_values,
};

use super::{
    common::{compile::compile, context, corpus, items},
    corpus::binaries,
    explanations::patched,
    support::{dated, edges, families, node, run, sample, study},
};

/// `count` functions with strings of their own, each of which calls the one before. The first calls `below`.
fn module(name: &str, count: usize, below: &str) -> String {
    let seed = name.bytes().fold(7_usize, |sum, byte| sum * 31 % 9973 + usize::from(byte));
    let function = |index: usize| {
        let step = |turn: usize| {
            let number = (seed + 37 * index + 101 * turn) * (seed + index * index + turn) % 8191;
            let operator = ["+", "^", "*", "-", "|"][number % 5];
            format!("if (x % {} == {}) x = (x {operator} {number}) >> {};", 3 + number % 13, number % 3, 1 + number % 4)
        };
        let callee = if index == 0 { below.to_owned() } else { format!("{name}{}", index - 1) };
        format!(
            "__attribute__((noinline)) int {name}{index}(int x) {{ {} printf(\"{name} is at stage {index}: %d\\n\", x); \
             if (x > 9) fputs(\"{name} overflows in part {index}\", stderr); return {callee}(x) + 1; }}",
            (0..2 + (seed + index) % 5).map(step).join(" ")
        )
    };
    (0..count).map(function).join("\n")
}

/// A program of modules, from the lowest up.
fn program(modules: &[(&str, usize)], option: &str) -> Vec<u8> {
    let (mut source, mut below) = ("#include <stdio.h>\n#include <stdlib.h>\n".to_owned(), "abs".to_owned());
    for &(name, count) in modules {
        source += &module(name, count, &below);
        below = format!("{name}{}", count - 1);
    }
    compile(&format!("{source}\nint main(int count) {{ return {below}(count); }}"), &[option])
}

fn dates(rows: &[(&str, u32)]) -> Vec<Item> {
    items("dates.csv", format!("sample,date\n{}", rows.iter().map(|(name, year)| format!("{name},{year}")).join("\n")))
}

#[test]
fn options_that_change_with_each_version_neither_part_a_family_nor_overrule_its_dates() {
    let version = |it: usize| items(&format!("v{it}"), program(&[("tool", 5 + it / 2)], ["-O2", "-O0", "-Os"][it % 3]));
    let outcome = run(&mut study((0..7).map(version).chain([dated(0..7)])));
    assert_eq!(edges(&outcome), "v0>v1 v1>v2 v2>v3 v3>v4 v4>v5 v5>v6");
}

#[test]
fn a_library_that_is_not_known_makes_no_family_whatever_built_it() {
    let files = [("alpha", "-O2"), ("omega", "-O0")];
    let mut study = study(files.map(|(name, option)| items(name, program(&[("codec", 60), (name, 8)], option))));
    assert_eq!(families(&run(&mut study)), "alpha, omega");
}

fn donor_and_heirs() -> LineageStudy {
    let donor = [20, 22, 24].map(|size| items(&format!("donor{size}"), program(&[("donor", size)], "-O1")));
    let heirs = ["ash", "birch", "cedar"].map(|name| items(name, program(&[("donor", 22), (name, 14)], "-O1")));
    study(donor.into_iter().chain(heirs))
}

#[test]
fn a_donor_stays_whole_and_is_shown_with_its_heirs() {
    let mut study = donor_and_heirs();
    let outcome = run(&mut study);
    assert_eq!(families(&outcome), "ash, birch, cedar, donor20 donor22 donor24");
    let Ok(stocks) = Share::new(&study).unwrap().finish(&context());
    assert_eq!((stocks[0].holdings.len(), stocks[0].precedence), (4, Precedence::Unknown));

    let Ok(changes) = Compare::new(&study, node(&outcome, "ash"), node(&outcome, "birch")).unwrap().finish(&context());
    assert!(changes.common.unwrap().contains("44 strings of no known library"));
    let Ok(changes) =
        Compare::new(&study, node(&outcome, "donor20"), node(&outcome, "donor22")).unwrap().finish(&context());
    assert_eq!(changes.common, None);

    let years =
        [("donor20", 2001), ("donor22", 2002), ("donor24", 2007), ("ash", 2005), ("birch", 2003), ("cedar", 2004)];
    stemma::analysis::Study::receive(&mut study, dates(&years));
    run(&mut study);
    let (Ok(stocks), shown) = (Share::new(&study).unwrap().finish(&context()), study.shown(Look::default()).unwrap());
    let stock = stocks.iter().filter(|stock| stock.source == Source::Unknown).exactly_one().unwrap();
    assert_eq!(
        stock.holdings.iter().map(|it| shown.name(it.versions[0])).collect_vec(),
        ["donor20", "birch", "cedar", "ash"]
    );
    assert_eq!((stock.precedence, stock.amount.strings), (Precedence::Dates, 44));
    assert!(stock.amount.functions >= 15 && stock.functions[0].addresses.iter().flatten().count() >= 3, "{stock:?}");
}

#[test]
fn an_heir_stays_with_its_own_ancestor_although_alone_it_would_pass_for_the_donors_next_version() {
    // Both modules are called from `main`, so the heir's head holds the donor's.
    let heir = format!(
        "#include <stdio.h>\n#include <stdlib.h>\n{}{}\nint main(int count) {{ return donor21(count) + ash25(count); }}",
        module("donor", 22, "abs"),
        module("ash", 26, "putchar"),
    );
    let files = || [items("donor", program(&[("donor", 22)], "-O0")), items("heir", compile(&heir, &["-O1"]))];
    assert_eq!(families(&run(&mut study(files()))), "donor heir");
    let ancestor = items("ash", program(&[("ash", 24)], "-O1"));
    assert_eq!(families(&run(&mut study(files().into_iter().chain([ancestor])))), "ash heir, donor");
}

#[test]
fn short_traces_that_share_a_few_calls_are_strangers() {
    let trace = |last: &str| {
        let calls = ["uname", "getuid", "getgid", "socket", "connect", "getcwd", last, "exit_group"];
        calls.map(|call| format!("{call}(0) = 0\n")).concat()
    };
    let mut study = study([items("one.strace", trace("sync")), items("other.strace", trace("pause"))]);
    assert_eq!(families(&run(&mut study)), "one.strace, other.strace");
}

#[test]
fn a_value_that_is_no_string_is_read_from_the_copies_that_are_at_hand() {
    let head = "#include <stdio.h>\nstruct { char host[40]; short port; } peer = { \"first.example.org\", 0x7b5a };\n";
    let main = "int main(int count) { puts(peer.host); return bot5(count + peer.port); }";
    let built = compile(&format!("{head}{}\n{main}", module("bot", 6, "abs")), &["-O1"]);
    let copy = |host: &[u8], port: u16| {
        let port = [&[0, 0][..], &port.to_le_bytes()].concat();
        patched(&patched(&built, b"first", host), b"\0\0\x5a\x7b", &port)
    };
    let files = [copy(b"first", 8080), copy(b"other", 8081), copy(b"third", 8082)];
    let named = ["a", "b", "c"].into_iter().zip(&files).map(|(name, file)| items(name, file));
    let mut study = study(named.chain([dates(&[("a", 2001), ("b", 2002), ("c", 2003)])]));
    run(&mut study);
    let Ok(copies) = Configure::new(&study, 0).unwrap().finish(&context());
    let values = read_values(&copies, || files[..2].iter().rev().cloned(), &Options::at(jiff::Timestamp::MAX));
    let texts = values.by_copy.iter().map(|own| own.iter().map(|it| it.to_string()).join("")).collect_vec();
    assert!(texts[0].starts_with(".data 0x") && texts[0].ends_with(": 90 1f (8080, or 36895 big-endian)"), "{texts:?}");
    assert!(texts[1].ends_with(": 91 1f (8081, or 37151 big-endian)") && values.by_copy[1].len() == 1, "{texts:?}");
    assert_eq!((&*texts[2], values.missing.iter().map(|file| &*file.id).collect_vec()), ("", vec!["c"]));
}

#[test]
fn a_builders_copies_are_one_version_with_a_configuration_each() {
    let built = |size: usize| {
        let head = "#include <stdio.h>\nchar host[40] = \"first.example.org\", release[] = \"release 1.2\";\n";
        let main = format!("int main(int count) {{ puts(host); puts(release); return bot{}(count); }}", size - 1);
        compile(&format!("{head}{}\n{main}", module("bot", size, "abs")), &["-O1"])
    };
    let (old, new) = (built(6), built(8));
    let files = [
        items("a", &old),
        items("b", patched(&old, b"first", b"Other")),
        items("c", patched(&old, b"first.example.org", b"10.2.3.4:8080\0\0\0\0")),
        items("d", patched(&new, b"first", b"third")),
        items("e", patched(&new, b"1.2", b"1.3")),
        dates(&[("a", 2003), ("b", 2001), ("c", 2002), ("d", 2004), ("e", 2005)]),
    ];
    let mut study = study(files);
    let outcome = run(&mut study);
    assert_eq!(edges(&outcome), "a>d d>e");

    let Ok(copies) = Configure::new(&study, node(&outcome, "a")).unwrap().finish(&context());
    let rows = copies.iter().map(|it| format!("{} {} {}", it.file.id, it.date.unwrap().text(), it.strings.join(" ")));
    assert_eq!(rows.collect_vec(), ["b 2001 Other.example.org", "c 2002 10.2.3.4:8080", "a 2003 first.example.org"]);
    assert_eq!(copies[1].parts, [".data"]);

    let Ok(changes) = Compare::new(&study, node(&outcome, "a"), node(&outcome, "d")).unwrap().finish(&context());
    assert!(!format!("{:?}", changes.texts).contains("first.example"));
    let Ok(found) = Trace::new(&study, &study.tree().unwrap(), "other.ex").unwrap().finish(&context());
    assert_eq!(found.occurrences[0].holders, [node(&outcome, "a")]);
}

#[test]
fn a_known_library_gets_its_name_unless_the_file_is_that_library() {
    let messages = [
        "incorrect header check",
        "unknown compression method",
        "invalid window size",
        "unknown header flags set",
        "header crc mismatch",
        "invalid block type",
        "invalid stored block lengths",
        "too many length or distance symbols",
        "invalid code lengths set",
        "invalid bit length repeat",
        "invalid literal/lengths set",
        "invalid distances set",
        "invalid distance too far back",
        "incorrect data check",
    ];
    let function = |(index, text)| format!("int check{index}(int x) {{ return puts(\"{text}\") + helper(x); }}");
    let library = messages.iter().enumerate().map(function).join("\n");
    let source = format!(
        "static int helper(int x) {{ for (int at = 0; at < 9; at++) x = x * at / 7 + abs(x); return x; }}\n{library}\nint main() {{ puts(\"a tool of its own\"); return check3(2); }}"
    );
    let origins = |options: &[&str], search: &str| {
        let (sample, known) = (sample(compile(&source, options)), Known::default());
        let job = Dissect { sample, known, kind: EntryKind::Functions, search: search.into(), most: 99 };
        job.finish(&context())
            .unwrap()
            .entries
            .into_iter()
            .map(|entry| (entry.origin, entry.reason.unwrap()))
            .collect_vec()
    };
    assert_eq!(origins(&["-O0"], "invalid block type"), [(Some("zlib".to_owned()), Reason::Strings)]);
    assert_eq!(origins(&["-O0"], "a tool of its own"), [(None, Reason::NoMatch)]);
    assert!(origins(&["-O0"], "zlib").iter().any(|(_, reason)| *reason == Reason::Callers));
    assert_eq!(origins(&["-O0", "-shared", "-fPIC"], "invalid block type"), [(None, Reason::NoMatch)]);
}

#[test]
fn traces_that_share_only_their_start_up_are_strangers() {
    let start = "execve(\"/bin/x\") = 0\nbrk(NULL) = 1\nmmap(NULL) = 2\naccess(\"/etc/ld.so.preload\", R_OK) = -1\n\
        openat(AT_FDCWD, \"/etc/ld.so.cache\", O_RDONLY) = 3\nnewfstatat(3) = 0\nmmap(NULL) = 2\nclose(3) = 0\n\
        openat(AT_FDCWD, \"/lib/libc.so.6\", O_RDONLY) = 3\nread(3) = 832\nmprotect(1) = 0\nmunmap(2) = 0\n";
    let trace = |name: &str, calls: &str| {
        items(
            name,
            format!("{start}{}exit_group(0) = ?\n", calls.split(' ').map(|it| format!("{it}(1) = 0\n")).join("")),
        )
    };
    let own = "socket setsockopt bind listen accept clone setsid chdir dup2 connect sendto shutdown";
    let files = [trace("a", own), trace("b", &format!("{own} recvfrom")), trace("c", "uname getpid")];
    assert_eq!(families(&run(&mut study(files))), "a b, c");
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn functions_are_paired_across_compilers() {
    let folder = corpus("functions");
    let symbols = fs::read_to_string(folder.join("symbols.csv")).unwrap();
    let rows = symbols.lines().skip(1).filter_map(|line| line.split(',').collect_tuple::<(_, _, _, _)>());
    let rows = rows.filter(|(_, _, size, _)| size.parse::<u32>().unwrap() >= 32).collect_vec();
    let names = |build: &str| rows.iter().filter(|row| row.0 == build).map(|row| row.3).collect_vec();
    let name =
        |build: &str, at: u64| rows.iter().find(|row| row.0 == build && row.1 == at.to_string()).map(|row| row.3);
    let builds = binaries(&folder).into_iter().map(|(name, bytes)| (name, sample(bytes).features.unpack().functions));
    let (base, others): (Vec<_>, Vec<_>) = builds.partition(|(name, _)| name == "gcc-O2");
    assert_eq!(others.len(), 3);
    for (build, functions) in &others {
        let named = pair_functions(&base[0].1, functions).into_iter().filter_map(|pair| {
            name("gcc-O2", base[0].1[pair.parent?].address).zip(name(build, functions[pair.child?].address))
        });
        let judged = named.map(|(one, other)| one == other).collect_vec();
        let right = judged.iter().filter(|&&is_right| is_right).count();
        let in_both = names(build).into_iter().unique().filter(|it| names("gcc-O2").contains(it)).count();
        assert!(100 * right >= 92 * judged.len() && 100 * right >= 82 * in_both, "{build}: {right} of {in_both}");
    }
}
