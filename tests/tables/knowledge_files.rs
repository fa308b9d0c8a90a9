//! Priors files, Tetrad's knowledge files and known graphs.

use itertools::Itertools;
use stemma::{
    beliefs::{Claim, KnownGraph, Priors},
    import::{
        Content,
        priors::{Format, write},
    },
};

use super::common::content;

fn priors(text: &str) -> Priors {
    match content("priors", text).unwrap() {
        Content::Priors(priors) => priors,
        other => panic!("read as {}", other.description()),
    }
}

fn said(priors: &Priors) -> Vec<String> {
    priors.pairwise().iter().map(ToString::to_string).sorted().collect()
}

fn known_graph(text: &str) -> KnownGraph {
    match content("truth.csv", text).unwrap() {
        Content::KnownGraph(graph) => graph,
        other => panic!("read as {}", other.description()),
    }
}

#[test]
fn a_priors_file_reads_however_it_is_typed() {
    let clean = priors("kind,from,to,belief\norder,a,b,0.9\nedge,b,c,0.25\nbefore,a,c,\nforbid,c,a,\n");
    assert_eq!(
        clean.statements.iter().map(|said| said.claim).collect_vec(),
        [Claim::Order(0.9), Claim::Edge(0.25), Claim::Before, Claim::Forbid]
    );
    for text in [
        "kind,from,to,belief\norder,a,b,90%\nedge,b,c,.25\nbefore,a,c\nforbid,c,a\nforbid,c,a\n",
        "My beliefs\n\nTo ;From ;Belief;KIND;why\nb;a;0,9;Order;age\nc;b;0,25;EDGE;\nc;a;;before;\na;c;;Forbidden;\n",
    ] {
        assert_eq!(said(&priors(text)), said(&clean), "{text}");
    }
}

#[test]
fn a_wrong_row_is_refused_with_its_line() {
    for (rows, message) in [
        ("order,a,b,1.5", "line 2: the belief \"1.5\" is not a number from 0 to 1"),
        ("order,a,b,NaN", "line 2: the belief \"NaN\""),
        ("edge,a,b,", "line 2: \"edge\" needs a number"),
        ("after,a,b,1", "line 2: the kind \"after\""),
        ("before,a,a,", "line 2: \"from\" and \"to\""),
        ("order,a,b,1\norder,a,b,0.2", "line 3: line 2 gives"),
    ] {
        let error = content("priors.csv", format!("kind,from,to,belief\n{rows}\n")).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    let error = content("tiers.csv", "variable,tier\na,1\nb,2\na,2\n").unwrap_err().to_string();
    assert!(error.starts_with("line 4: line 2 puts \"a\""), "{error}");
}

#[test]
fn tiers_are_soft_sort_by_number_and_give_way_to_a_pairs_own_belief() {
    let mut tiers = priors("variable,tier\nc,10\na,2\nb,Tier 2\nd,\n");
    assert_eq!(said(&tiers), ["a before c, with belief 1", "b before c, with belief 1"]);
    tiers.merge(priors("kind,from,to,belief\norder,c,a,0.7\n"));
    assert_eq!(said(&tiers), ["b before c, with belief 1", "c before a, with belief 0.7"]);
}

#[test]
fn tetrad_knowledge_is_hard() {
    let text = "/knowledge\naddtemporal\n1*- a b\n2 c\n3 \"d e\"\n\nforbiddirect\n// none\nrequiredgroup\na b\nc\n";
    let expected = [
        "a must come before c",
        "a must come before d e",
        "a → b is forbidden",
        "a → c is required",
        "a → d e is forbidden",
        "b must come before c",
        "b must come before d e",
        "b → a is forbidden",
        "b → c is required",
        "b → d e is forbidden",
        "c must come before d e",
    ];
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(said(&priors(&text.replace('\n', end))), expected);
    }
    let error = content("knowledge.txt", "/knowledge\nforbiddirect\na b c\n").unwrap_err().to_string();
    assert!(error.starts_with("line 3:"), "{error}");
}

#[test]
fn what_is_written_reads_back_or_is_refused() {
    let soft = priors("variable,tier\n\"a, b\",1\nc,2\nd,2\n");
    let hard = priors("/knowledge\naddtemporal\n1 a\n2 b c\nforbiddirect\nb c\nrequiredirect\na b\n");
    let mixed = priors("kind,from,to,belief\norder,a,b,0.123456789\nedge,a,b,0\nrequire,b,c,\n");
    for (knowledge, formats) in [
        (soft, vec![Format::Pairs, Format::Tiers]),
        (hard, vec![Format::Pairs, Format::Tetrad]),
        (mixed, vec![Format::Pairs]),
    ] {
        for format in [Format::Pairs, Format::Tiers, Format::Tetrad] {
            let read_back = write(&knowledge, format).ok().map(|text| said(&priors(&text)));
            assert_eq!(read_back, formats.contains(&format).then(|| said(&knowledge)), "{format:?}");
        }
    }
}

#[test]
fn a_comparison_counts_each_kind_of_edge() {
    let truth = known_graph("Child;Parent\nb;a\nc;b\nd;a|b\ne;d\na;\n");
    let comparison = truth.compare([("a", "b"), ("c", "b"), ("a", "d"), ("b", "d"), ("a", "e")]);
    assert_eq!(
        comparison.to_string(),
        "2 true, 1 reversed, 2 false and 1 missed edges; precision 0.40, recall 0.50, F1 0.44, structural Hamming distance 4."
    );
    assert_eq!(comparison.missing_edges, [("d".to_owned(), "e".to_owned())]);
}

#[test]
fn observations_with_such_column_names_are_a_table() {
    for text in [
        "parent,child,sex,town\ntall,tall,f,a\nshort,tall,m,b\n".to_owned(),
        format!("parent,child\n{}", "tall,tall\nshort,tall\n".repeat(5)),
    ] {
        assert!(matches!(content("heights.csv", &text), Ok(Content::Table(_))), "{text}");
    }
}

#[test]
fn tetrads_comma_form_keeps_spaces_in_names() {
    let read = priors(
        "/knowledge comma\naddtemporal\n0 a b, \"c, d\"\n1 e\nforbiddirect\na b , e\nrequiredgroup\n\"c, d\"\ne\n",
    );
    assert_eq!(read.tiers, [vec!["a b", "c, d"], vec!["e"]]);
    assert_eq!(read.statements.iter().join("; "), "a b → e is forbidden; c, d → e is required");
}

#[test]
fn tetrads_tier_structures_are_independent_of_each_other() {
    let read = priors("/knowledge\ntierstructure Exam dates\n0 a\n1 b\n2 c\ntierstructure\n0* a d\n");
    let edges = read.statements.iter().map(|edge| format!("{} {}{}", edge.claim.kind(), edge.from, edge.to));
    assert_eq!(edges.sorted().join(", "), "forbid ad, forbid ba, forbid ca, forbid cb, forbid da");
    assert!(read.tiers.is_empty());
}

#[test]
fn a_file_of_no_beliefs_gives_none() {
    for text in
        ["kind,from,to,belief\n", "variable;tier", "/knowledge\naddtemporal\n\n0 \n\nforbiddirect\n\nrequiredirect"]
    {
        assert!(priors(text).is_empty(), "{text}");
    }
}
