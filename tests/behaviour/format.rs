//! What the statements of a rule mean, and which rules are refused or skipped.

use itertools::Itertools;
use stemma::{
    behaviour::{Fact, RuleFile, Scan, Source, Target},
    sample::Skipped,
};

use super::{cases::matched, common, compiled, rule};

#[track_caller]
fn check(scopes: &str, statement: &str, fires: &[&str], silent: &[&str]) {
    let rules = compiled(&[rule("r", scopes, statement)]);
    fires.iter().for_each(|case| assert_eq!(matched(&rules, case), ["r"], "{statement} on {case}"));
    silent.iter().for_each(|case| assert_eq!(matched(&rules, case), [""; 0], "{statement} on {case}"));
}

fn skipped(rules: &[String], source: Source) -> Vec<String> {
    let skipped = Scan::new(&compiled(rules), source, Target::default()).finish(&[]).skipped;
    skipped.iter().map(|it: &Skipped| format!("{}: {}", it.rule, it.reason())).collect()
}

#[test]
fn each_scope_of_code_holds_its_own_facts() {
    let both = "and: [api: Open, number: 5]";
    let cases = [
        "api: Open & number: 5",
        "api: Open | number: 5",
        "api: Open | block | number: 5",
        "api: Open | function | number: 5",
    ];
    let cases = cases.map(|case| format!("code linux | {case}"));
    let cases = cases.each_ref().map(String::as_str);
    for (reach, scope) in (1..).zip(["instruction", "basic block", "function"]) {
        check(&format!("{scope}/unsupported"), both, &cases[..reach], &cases[reach..]);
    }
    check("function/unsupported", &format!("basic block: [{both}]"), &cases[..2], &cases[2..]);
    check("function/unsupported", "instruction: [api: Open, number: 5]", &cases[..1], &cases[1..]);
    check("file/file", &format!("function: [{both}]"), &cases[..3], &cases[3..]);
}

#[test]
fn each_scope_of_a_run_holds_its_own_calls() {
    let between = |calls: usize| format!("api: Open | {}number: 5", "api: Other | ".repeat(calls));
    let cases = [
        "api: Open & number: 5".to_owned(),
        between(18),
        between(19),
        "api: Open | thread | number: 5".into(),
        "api: Open | process | number: 5".into(),
    ];
    let cases = cases.map(|case| format!("run windows | {case}"));
    let cases = cases.each_ref().map(String::as_str);
    for (reach, scope) in (1..).zip(["call", "span of calls", "thread", "process"]) {
        check(&format!("unsupported/{scope}"), "and: [api: Open, number: 5]", &cases[..reach], &cases[reach..]);
    }
}

#[test]
fn statements_count_and_negate() {
    let [one, two, other] = ["code any | api: A1", "code any | api: A1 | api: A1", "code any | api: A1 | api: B1"];
    let check = |statement, fires: &[&str], silent: &[&str]| check("function/call", statement, fires, silent);
    check("count(api(A1)): 2 or more", &[two], &[one, other]);
    check("count(api(A1)): 1", &[one, other], &[two]);
    check("count(api(A1)): (2, 3)", &[two], &[one]);
    check("and: [api: A1, count(api(B1)): 0]", &[one], &[other]);
    check("and: [api: A1, not: [api: B1]]", &[one, two], &[other]);
    check("2 or more: [api: A1, api: A1, api: B1, api: C1]", &[other], &[one, two]);
    check("and: [api: B1, optional: [api: C1]]", &[other], &[one]);
    check("and: [os: windows, api: A1]", &["code windows | api: A1", one], &["code linux | api: A1"]);
    check("count(basic blocks): 2", &["code any | number: 1 | block | number: 1"], &[one]);
}

#[test]
fn features_match_as_capa_defines_them() {
    let check = |statement, fires: &str, silent: &str| {
        check("function/call", statement, &[&format!("code any | {fires}")], &[&format!("code any | {silent}")]);
    };
    check("api: kernel32.CreateFile", "api: CreateFileW", "api: CreateFile2");
    check("api: CreateFileA", "api: CreateFileA", "api: CreateFileW");
    check("api: ShowWindo", "api: ShowWindo", "api: ShowWindow");
    check("api: System.IO.File::Delete", "api: System.IO.File::Delete", "api: Delete");
    check("number: 0x10 = SIXTEEN", "number: 16", "offset: 16");
    check("offset: -0x4", "offset: -4", "offset: 4");
    check("operand[1].number: 7", "number: 7", "number: 8");
    check("mnemonic: jz", "mnemonic: je", "mnemonic: jne");
    check("bytes: 01 02 = start", "bytes: 01 02 03", "bytes: 00 01 02");
    check("string: a = b", "string: a = b", "string: a = bc");
    check("substring: Run", "string: xRunx", "string: xrunx");
    check(r"string: /^a\<b(cd|ef)+\d{2}$/i", "string: A<BEFCD12", "string: a<b12");
    check("string: /one|[0-9]{3}/", "string: x123", "string: x12");
    check("string: /(abc)?def/", "string: def", "string: abc");
}

#[test]
fn a_rule_may_name_later_rules_and_namespaces() {
    let part = rule("part", "basic block/call", "api: A1")
        .replace("    name:", "    lib: true\n    namespace: x/y/z\n    name:");
    let rules = [
        rule("whole", "file/file", "match: by name"),
        rule("by name", "function/process", "match: part"),
        rule("by space", "basic block/call", "match: x/y"),
        part,
    ];
    for case in ["code any | api: A1", "run any | api: A1"] {
        assert_eq!(matched(&compiled(&rules), case), ["by name", "by space", "whole"]);
    }
}

#[test]
fn what_is_not_extracted_skips_a_rule_and_never_satisfies_it() {
    let rules = [
        rule("needs", "function/call", "and: [api: A1, com/class: Thing]"),
        rule("denies", "function/call", "and: [api: A1, not: [com/class: Thing]]"),
        rule("either", "function/call", "or: [api: B1, string: '/a(?=b)/']"),
        rule("follows", "function/call", "and: [api: A1, not: [match: needs]]"),
        rule("doubts", "function/call", "and: [api: A1, not: [match: either]]"),
        rule("lost", "function/call", "match: nowhere"),
        rule("circle", "function/call", "or: [api: A1, match: circle]"),
        rule("adorned", "function/call", "and: [api: A1, optional: [com/class: Thing]]"),
    ];
    assert_eq!(matched(&compiled(&rules), "code any | api: A1"), ["adorned"]);
    assert_eq!(matched(&compiled(&rules), "code any | api: B1"), ["either"]);
    assert_eq!(
        skipped(&rules, Source::X86),
        [
            "circle: it needs itself, through the rules that it names",
            "denies: it needs the GUID of Thing, which Stemma does not support",
            "doubts: it needs to know that something is absent, which x86 code cannot show",
            "follows: it needs \"needs\", which is skipped or not loaded",
            "lost: it needs \"nowhere\", which is skipped or not loaded",
            "needs: it needs the GUID of Thing, which Stemma does not support",
            "either: one alternative needs a pattern with look-around, which Stemma does not support",
        ]
    );
    let offsets = [rule("r", "function/unsupported", "basic block: [offset: 4]")];
    assert_eq!(skipped(&offsets, Source::X86), [""; 0]);
    assert_eq!(
        skipped(&offsets, Source::OtherMachine),
        ["r: it needs offsets, which Stemma does not extract from code for this processor"]
    );
    assert_eq!(skipped(&offsets, Source::Run), ["r: it has no scope for a run"]);
}

#[test]
fn a_costly_pattern_is_given_up_and_named() {
    let rules = [
        rule("costly", "file/file", "not: [string: '/(a|b{1,40}){60}[0-9]/']"),
        rule("cheap", "file/file", "string: /x+y/"),
    ];
    let (rules, text) = (compiled(&rules), "x".repeat(4000) + "y a");
    let mut scan = Scan::new(&rules, Source::X86, Target::default());
    (0..40).for_each(|_| scan.add_to_file(Fact::String(&text), || false));
    let observed = scan.finish(&[]);
    assert_eq!(super::names(&observed), "cheap");
    assert_eq!(
        observed.skipped.iter().map(|it| &it.cause).join(""),
        "needs /(a|b{1,40}){60}[0-9]/, which took too long"
    );

    let huge = [rule("huge", "file/file", "string: '/((a{100}){100}){100}/'")];
    assert!(skipped(&huge, Source::X86)[0].contains("too large"));
}

#[test]
fn a_wrong_rule_is_refused_by_its_line() {
    let good = rule("r", "function/call", "or:\n      - api: A1\n      - number: 5");
    let cases = [
        ("api: A1", "apy: A1", "line 7: \"apy\" is no statement"),
        ("number: 5", "number: five", "line 8: \"five\" is no number"),
        ("number: 5", "string: /(a/", "line 8: this pattern is wrong"),
        ("number: 5", "bytes: 0", "line 8: \"bytes\" must be"),
        ("number: 5", "import: A1", "line 8: \"import\" is found only in the file scope"),
        ("number: 5", "count(api(A1)): many", "line 8: write the count"),
        ("number: 5", "not: [api: A1, api: B1]", "line 8: \"not\" must hold one statement"),
        ("number: 5", "thread: [api: A1]", "line 8: \"thread\" is wider"),
        ("number: 5", "and:", "line 8: \"and\" has nothing"),
        ("number: 5", "and: [&x {api: A1}, *x]", "line 8: write this out"),
        ("number: 5", "number: 5: 6", "line 8: "),
        ("static: function", "static: method", "line 4: the static scope must be one of"),
        ("name: r", "title: r", "line 3: \"name\" is missing"),
    ];
    for (right, wrong, message) in cases {
        let refusal = common::content("r.yml", good.replace(right, wrong)).unwrap_err().to_string();
        assert!(refusal.starts_with(message), "{wrong}: {refusal}");
    }
    assert_eq!(RuleFile::new(&[&*good; 2].join("---\n")).unwrap_err().line, 10);
    let deep = rule("r", "function/call", &format!("{}api: A1{}", "or: [".repeat(100), "]".repeat(100)));
    assert!(RuleFile::new(&deep).unwrap_err().cause.contains("levels of nesting"));
}

#[test]
fn a_rule_reads_the_same_however_it_was_saved() {
    let text = format!("# Ours\n\n---\n{}", rule("r", "function/call", "string: café")).replace('\n', "\r\n");
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect_vec();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16] {
        let Ok(stemma::import::Content::Rules(file)) = common::content("r.txt", bytes) else { panic!("no rules") };
        assert_eq!(matched(&stemma::behaviour::RuleSet::new(&[file]), "code any | string: café"), ["r"]);
    }
}
