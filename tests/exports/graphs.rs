use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use stemma::{
    analysis::{
        Area, Disclosure, Study,
        discover::GraphKind,
        lineage::{Look, shown::Standing},
    },
    export::{Focus, Format},
};

use super::{
    parsing::{self, Links, link},
    support::{Folder, NAMES, collider_and_pair, export, saved},
};
use crate::shell::command::LINEAGE;

type Reader = fn(&str) -> Links;

#[test]
fn every_format_holds_the_links_of_each_view_of_a_discovery() {
    let mut analysis = collider_and_pair(&Folder::new());
    let readers: [(Format, Reader); 4] = [
        (Format::Dot, parsing::dot),
        (Format::Graphml, parsing::graphml),
        (Format::Dagitty, parsing::dagitty),
        (Format::Html, parsing::report),
    ];
    let mut views = BTreeSet::new();
    for (graph, threshold) in iproduct!(GraphKind::ALL, [0.3, 0.8]) {
        analysis.set_threshold(Area::Discover, threshold);
        let (shown, focus) = (analysis.discover.shown(graph).unwrap(), Focus { graph, ..Focus::default() });
        let named =
            |it: &stemma::analysis::discover::Link| link(&shown.names[it.from], &shown.names[it.to], it.is_directed);
        let links: Links = shown.links.iter().map(named).collect();
        for (format, read) in readers {
            let (text, mut expected) = (export(&analysis, format, NAMES, &focus), links.clone());
            if format == Format::Dagitty {
                shown.closing_cycles().iter().for_each(|link| _ = expected.remove(&named(link)));
            }
            assert_eq!(read(&text), expected, "{format:?}, {graph:?} at {threshold}");
            assert!(text.contains(&shown.sentence()), "{format:?}: {text}");
        }
        let pairs = shown.links.iter().map(|link| [link.from.min(link.to), link.from.max(link.to)]).collect();
        for format in [Format::Svg, Format::Html] {
            let text = export(&analysis, format, NAMES, &focus);
            assert_eq!(parsing::drawn(&text), pairs, "{format:?}, {graph:?} at {threshold}");
            assert!(text.contains(&shown.sentence()));
        }
        views.insert(links.into_iter().join(", "));
    }
    for view in ["a → c, b → c, x — y", "a — c, b — c, x — y", "a → c, b → c", "a → c, b → c, x → y, y → x"]
    {
        assert!(views.contains(view), "{views:?}");
    }
}

#[test]
fn an_arrow_in_a_cycle_of_undirected_links_is_named_for_dagittys_user() {
    let folder = Folder::new();
    let rows = [("n,n,n", 300), ("y,y,y", 300)].into_iter();
    let rows = rows.chain(["n,n,y", "n,y,n", "y,n,n", "y,y,n", "y,n,y", "n,y,y"].map(|row| (row, 40)));
    let rows = rows.map(|(row, count)| format!("{row}\n").repeat(count));
    folder.write("table.csv", format!("a,b,c\n{}", rows.format("")));
    folder.write("belief.csv", "kind,from,to,belief\nrequire,a,b,\n");
    folder.run("discover table.csv --priors belief.csv --save saved.json");
    let (_, text, remarks) = folder.attempt("export saved.json --format dagitty");
    assert_eq!(parsing::dagitty(&text).iter().join(", "), "a — c, a → b, b — c");
    assert!(remarks.contains("a → b closes a cycle with undirected links"), "{remarks}");
}

#[test]
fn bif_has_the_views_orientation_and_names_the_arrows_that_were_chosen() {
    let folder = Folder::new();
    let shown = collider_and_pair(&folder).discover.shown(GraphKind::Links).unwrap();
    let (_, bif, remarks) = folder.attempt("export saved.json --format bif");
    let [(from, to)] = shown.oriented().chosen[..] else { panic!("one link is open") };
    let (from, to) = (&shown.names[from], &shown.names[to]);
    let families: BTreeSet<_> =
        parsing::matches(r"probability \( *(\w+) \| ([\w, ]+?) *\)", &bif).into_iter().collect();
    assert_eq!(families, BTreeSet::from([["c", "a, b"], [to.as_str(), from.as_str()]]));
    let words = format!("given a direction: {from} → {to}.");
    assert!(bif.contains(&words) && remarks.contains(&words), "{bif}{remarks}");
    // The comments do not keep it from being read.
    folder.write("fitted.bif", bif);
    folder.run("query fitted.bif");
}

#[test]
fn every_format_holds_the_links_of_each_view_of_a_lineage() {
    let folder = Folder::new();
    // The belief runs against the samples, so that the two estimates differ.
    folder.write("belief.csv", "kind,from,to,belief\nrequire,v2b,v3,\n");
    let mut analysis = saved(&folder, &format!("{LINEAGE} --priors belief.csv --name v1 Alpha --name v3 Gamma"));
    let readers: [(Format, Reader); 6] = [
        (Format::Dot, parsing::dot),
        (Format::Graphml, parsing::graphml),
        (Format::Dagitty, parsing::dagitty),
        (Format::Html, parsing::report),
        (Format::Stix, parsing::stix),
        (Format::Misp, parsing::misp),
    ];
    let (mut views, mut standings) = (BTreeSet::new(), Vec::new());
    for (without_prior, threshold, names) in iproduct!([false, true], [0.5, 1.0], [true, false]) {
        analysis.set_threshold(Area::Lineage, threshold);
        let (look, disclosure) = (Look { without_prior, ..Look::default() }, Disclosure { names, ..NAMES });
        let (shown, focus) =
            (analysis.lineage.for_sharing(&disclosure).shown(look).unwrap(), Focus { look, ..Focus::default() });
        for (format, read) in readers {
            let text = export(&analysis, format, disclosure, &focus);
            let held = shown.links.iter().filter(|it| format == Format::Html || it.standing != Standing::Doubtful);
            let expected: Links = held.map(|it| link(shown.name(it.from), shown.name(it.to), true)).collect();
            assert_eq!(read(&text), expected, "{format:?}: {}", shown.view());
            assert!(text.contains(&shown.view()), "{format:?}");
            for (standing, mark) in [(Standing::Confirmed, "confirmed by"), (Standing::Doubtful, "under the threshold")]
            {
                let is_held = format == Format::Html || (standing == Standing::Confirmed && format != Format::Dagitty);
                assert_eq!(text.contains(mark), is_held && shown.has(standing), "{format:?}: {mark}");
            }
            // A script still finds the sample.
            assert_eq!([text.contains("Alpha"), text.contains("v1")], [names; 2], "{format:?}");
            views.insert(expected);
        }
        let pairs = shown.links.iter().map(|link| [link.from.min(link.to), link.from.max(link.to)]).collect();
        assert_eq!(parsing::drawn(&export(&analysis, Format::Svg, disclosure, &focus)), pairs);

        let csv = export(&analysis, Format::Csv, disclosure, &focus);
        for it in &shown.links {
            let [from, to] = [it.from, it.to].map(|version| &shown.result.versions[version].name);
            let row = csv.lines().find(|row| row.starts_with(&format!("{from},{to},{},", it.probability))).unwrap();
            assert!(row.contains(&format!(",{},{},", shown.name(it.from), shown.name(it.to))), "{row}");
            assert_eq!(row.contains("without the prior"), without_prior);
        }
        standings.extend(shown.links.iter().map(|link| link.standing));
    }
    assert!(views.len() >= 4 && standings.contains(&Standing::Confirmed) && standings.contains(&Standing::Doubtful));
}

#[test]
fn the_command_has_an_option_for_each_view() {
    let folder = Folder::new();
    collider_and_pair(&folder);
    let links = parsing::dagitty(&folder.run("export saved.json --format dagitty --either-direction --threshold 0.8"));
    assert_eq!(links.iter().join(", "), "a — c, b — c, x — y");
    assert!(folder.refusal("export saved.json --format dot --without-prior").contains("needs a lineage"));
    saved(&folder, LINEAGE);
    assert!(folder.run("export saved.json --format dot --without-prior").contains("Lineage without the prior"));
    let (_, text, remarks) = folder.attempt("export saved.json --format dot --without-prior --threshold 1");
    assert!(
        !text.contains("under the threshold") && remarks.contains("Under the threshold, and left out: v"),
        "{remarks}"
    );
    assert!(folder.refusal("export saved.json --format html --platform Linux").contains("--platform"));
}
