use proptest::prelude::*;
use stemma::{
    import::{Content, bif, xdsl},
    network::{Evidence, Network, Variable, asia},
};

use super::{binary, common, corpus_network, random_network, read_network, seeded};

const LAWN: &str = "network lawn {
}
variable rain {
  type discrete [ 3 ] { none, light, heavy };
}
variable hose {
  type discrete [ 2 ] { on, off };
}
variable wet {
  type discrete [ 2 ] { yes, no };
}
probability ( rain ) {
  table 0.3333, 0.3333, 0.3333;
}
probability ( hose ) {
  table 0.25, 0.75;
}
probability ( wet | rain, hose ) {
  (none, on) 1, 0;
  (light, on) 1, 0;
  (heavy, on) 1, 0;
  (none, off) 0, 1;
  (light, off) 0, 1;
  (heavy, off) 1, 0;
}
";

const LAWN_XDSL: &str = r#"<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="lawn">
  <nodes>
    <cpt id="rain"><state id="none"/><state id="light"/><state id="heavy"/>
      <probabilities>0.3333 0.3333 0.3333</probabilities></cpt>
    <cpt id="hose"><state id="on"/><state id="off"/><probabilities>0.25 0.75</probabilities></cpt>
    <deterministic id="wet"><state id="yes"/><state id="no"/><parents>rain hose</parents>
      <resultingstates>yes no yes no yes yes</resultingstates></deterministic>
  </nodes>
  <extensions><genie version="1.0"><node id="rain"><name>Rain</name></node></genie></extensions>
</smile>"#;

fn refusal(text: String) -> String {
    common::content("network", text).unwrap_err().to_string()
}

#[test]
fn rows_are_placed_by_name_and_rounding_is_mended() {
    let network = read_network(LAWN);
    assert_eq!(network.variables()[2].table, [1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0]);
    assert_eq!(network.condition(2, 3), ["light", "off"]);
    assert!((network.variables()[0].table[0] - 1.0 / 3.0).abs() < 1e-15);
}

#[test]
fn other_dialects_give_the_same_network() {
    let old = r#"// An older hand.
        network "lawn" { property "url = http://example.org; and more" ; }
        probability ( "wet" "rain" "hose" ) { table 1 0 1 0 1 1  0 1 0 1 0 0 ; }
        variable "rain" { type discrete[3] { "none" "light" "heavy" }; property "position = (1, 2)"; }
        variable "hose" { /* two; {states} */ type discrete[2] {"on""off"}; }
        variable wet{type discrete[2]{yes,no};}
        probability ( "rain" ) { table 3.333e-1 .3333 0.3333 ; }
        probability(hose){default 0.25 0.75;}"#;
    let with_default = LAWN.replace("(none, on)", "default").replace("  (light, on) 1, 0;\n", "");
    let windows = format!("\u{feff}{}", LAWN.replace('\n', "\r\n"));
    let wide = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for bytes in [old.into(), with_default.into(), windows.into(), LAWN_XDSL.into(), wide(LAWN), wide(LAWN_XDSL)] {
        assert_eq!(read_network(bytes), read_network(LAWN));
    }
}

#[test]
fn names_may_hold_spaces_and_signs() {
    let text = LAWN.replace("hose", "garden hose").replace("heavy", ">=7.5 mm/h").replace("wet", "wet grass");
    let network = read_network(text);
    assert_eq!(network.names(), ["rain", "garden hose", "wet grass"]);
    assert_eq!(network.variables()[0].states[2], ">=7.5 mm/h");
}

#[test]
fn a_wrong_bif_file_is_refused_with_the_cause() {
    let hose = "probability ( hose ) {\n  table 0.25, 0.75;\n}";
    for (old, new, cause) in [
        ("[ 3 ]", "[ 4 ]", "line 4: \"rain\" declares 4 states and lists 3"),
        ("[ 3 ]", "[ 300 ]", "limit of 255 states"),
        ("discrete [ 3 ] { none, light, heavy }", "continuous", "line 4: \"rain\" is not discrete"),
        ("0.25, 0.75", "0.25, 0.5", "row 1 of the table of \"hose\""),
        ("0.25, 0.75", "-0.25, 1.25", "row 1 of the table of \"hose\""),
        ("0.25, 0.75", "0.25, NaN", "line 16: \"NaN\" is not a probability"),
        ("0.25, 0.75", "0,25, 0,75", "line 16: expected 2 probabilities, and found 4"),
        ("(light, on)", "(drizzle, on)", "line 20: \"rain\" has no state \"drizzle\""),
        ("(light, on)", "(none, on)", "line 20: a row of \"wet\" is given twice"),
        ("  (light, on) 1, 0;\n", "", "line 18: \"wet\" lacks a row"),
        ("| rain", "| snow", "line 18: no variable is named \"snow\""),
        (hose, "", "\"hose\" has no probability block"),
        (hose, "probability ( hose | wet ) { default 0.5, 0.5; }", "cycle"),
        (hose, &hose.repeat(2), "second probability block"),
        ("(heavy, off) 1, 0;\n}", "(heavy,", "cut short"),
        ("(heavy, off) 1, 0;\n}", "(heavy, off) 1", "cut short"),
    ] {
        let message = refusal(LAWN.replace(old, new));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_default_row_cannot_ask_for_a_vast_table() {
    let variables: String =
        (0..70).map(|index| format!("variable v{index} {{ type discrete [2] {{ a, b }}; }}")).collect();
    let parents: String = (1..70).map(|index| format!("v{index} ")).collect();
    assert!(
        refusal(format!("{variables} probability (v0 | {parents}) {{ default 1, 0; }}")).contains("limit of 5000000")
    );
}

#[test]
fn a_wrong_xdsl_file_is_refused_with_the_cause() {
    for (old, new, cause) in [
        ("deterministic", "decision", "line 7: \"wet\" is a decision node"),
        ("deterministic", "noisymax", "change it to a general chance node"),
        ("yes yes<", "yes<", "has 10 numbers, and its states and parents call for 12"),
        ("rain hose", "rain snow", "no node is named \"snow\""),
        ("id=\"hose\"", "id=\"hose\"><state id=\"on\"/", "a different name for each"),
        ("</nodes>", "</nodes><dynamic/>", "dynamic"),
        ("</smile>", "", "cut short"),
        ("<nodes>", &"<a>".repeat(100_000), "levels of nesting"),
    ] {
        let message = refusal(LAWN_XDSL.replace(old, new));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_table_with_a_column_named_network_is_a_table() {
    assert!(matches!(common::content("a.csv", "network,variable\nlan,a\nwan,b\n"), Ok(Content::Table(_))));
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn our_asia_is_the_published_one_in_both_formats() {
    let ours = asia::network();
    for name in ["networks/asia.bif", "network-formats/asia-pgmpy.xdsl"] {
        let theirs = corpus_network(name);
        for pattern in 0..256 {
            let world: Evidence = (0..8).map(|variable| (variable, pattern >> variable & 1)).collect();
            let [a, b] =
                [&ours, &theirs].map(|network| network.query(&world).map_or(0.0, |answer| answer.log_evidence.exp()));
            assert!((a - b).abs() < 1e-15);
        }
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn a_real_influence_diagram_is_refused() {
    let path = common::corpus("discovery/network-formats/Pinball-influence-diagram.xdsl");
    assert!(common::read(&path).remove(0).content.unwrap_err().to_string().contains("influence diagram"));
}

fn without_comments(bif: &str) -> String {
    bif.split_inclusive('\n').filter(|line| !line.starts_with("//")).collect()
}

#[test]
fn an_edited_file_keeps_the_names_that_still_fit() {
    let weight = Variable { states: vec!["<60".into(), "≥60".into()], ..binary("体重", vec![], &[0.5]) };
    let text = Network::new(vec![weight, binary("âge", vec![0], &[0.5, 0.1])]).unwrap().to_bif().text;
    let edited = |old: &str, new: &str| {
        let (body, comments) = text.split_at(text.find("//").unwrap());
        let network = read_network(body.replace(old, new) + comments);
        [network.names(), network.variables()[0].states.clone()].concat()
    };
    assert_eq!(edited("\n", "\r\n"), ["体重", "âge", "<60", "≥60"]);
    assert_eq!(edited("lt60", "light"), ["体重", "âge", "light", "≥60"]);
    assert_eq!(edited("u00e2ge", "age"), ["体重", "age", "<60", "≥60"]);
    assert_eq!(edited("u00e2ge", "体重"), ["u4f53u91cd", "体重", "<60", "≥60"]);
    assert_eq!(read_network(text.replace("\"states\"", "")).names(), ["u4f53u91cd", "u00e2ge"]);
}

#[test]
fn written_names_stay_distinct_and_the_changes_are_listed() {
    let names = ["a b", "a_b", "A_B", "}\nvariable x {", "年齢", "table", "defaulted"];
    let bif = Network::new(names.map(|name| binary(name, vec![], &[0.5])).into()).unwrap().to_bif();
    let spelt = ["a_b_3", "a_b", "A_B_2", "__variable_x__", "u5e74u9f62", "_table", "default_ed"];
    assert_eq!(read_network(without_comments(&bif.text)).names(), spelt);
    assert_eq!(read_network(&bif.text).names(), names);
    assert!(bif.note().unwrap().contains("6 had to be"));
    assert_eq!(asia::network().to_bif().note(), None);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn written_bif_reads_back_with_the_same_probabilities(seed: u64) {
        let network = random_network(seed);
        let read = read_network(network.to_bif().text);
        if network.variables().iter().all(|variable| variable.states.len() > 1) {
            prop_assert_eq!(&read, &network);
        }
        let [before, after] = [network, read].map(|network| network.query(&Evidence::new()).unwrap().marginals);
        for (before, after) in before.iter().zip(after) {
            prop_assert!(before.iter().zip(after).all(|(before, after)| (before - after).abs() < 1e-12));
        }
    }

    #[test]
    fn any_names_are_written_in_ascii_and_read_back(names in prop::collection::btree_set("[ -~\n\té体😀]{1,6}", 4)) {
        let names = Vec::from_iter(names);
        let parent = Variable { states: names[2..].to_vec(), ..binary(&names[0], vec![], &[0.5]) };
        let network = Network::new(vec![parent, binary(&names[1], vec![0], &[0.5, 0.25])]).unwrap();
        let text = network.to_bif().text;
        prop_assert!(text.is_ascii());
        prop_assert_eq!(read_network(text), network);
    }

    #[test]
    fn a_cut_file_is_never_taken_for_a_network(end in 0..LAWN_XDSL.len()) {
        prop_assert!(!matches!(xdsl::read(&LAWN_XDSL[..end]), Ok(Some(_))));
        prop_assert!(!matches!(bif::read(&LAWN[..end % (LAWN.len() - 1)]), Ok(Some(_))));
    }

    #[test]
    fn a_corrupt_file_is_refused_or_can_be_used(edits in prop::collection::vec((0..999_usize, "[-{}(),;|\"/*<>0-9 é]{0,3}"), 1..4)) {
        for source in [LAWN, LAWN_XDSL] {
            let mut bytes = source.as_bytes().to_vec();
            for (at, junk) in &edits {
                let at = at % bytes.len();
                bytes.splice(at..=at, junk.bytes());
            }
            if let Ok(Content::Network(network)) = common::content("network", bytes) {
                prop_assert!(network.query(&Evidence::new()).is_ok());
                prop_assert_eq!(read_network(network.to_bif().text).edges(), network.edges());
            }
        }
    }
}
