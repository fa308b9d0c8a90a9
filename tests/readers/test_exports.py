"""Each export, read back by the tool that it is for."""

import csv
import io
import json
import os
import re
import subprocess
import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser
from pathlib import Path

import jsonschema
import networkx
import pymisp
import pytest
import referencing
import stix2
import yara
import yara_x

ROOT = Path(__file__).parents[2]
COMMAND = os.environ.get("STEMMA_COMMAND", ROOT / "target/release/stemma")
INPUTS = ROOT / "tests/fixtures/inputs"
HOSTILE = [
    '=cmd|"/c calc"!A1',
    '"]; x -> y; \\N &amp; \\',
    "<a href='https://example.invalid'>\x1b[2J",
    "</svg><script>",
]
SHOWN = [name.replace("\x1b", "\\u001b") for name in HOSTILE]


def stemma(*words):
    done = subprocess.run([COMMAND, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def lineage(tmp_path_factory):
    """A lineage of four versions with hostile names: the first, its child, and that one's two children."""
    folder = tmp_path_factory.mktemp("lineage")
    records = [json.loads(line) for line in (INPUTS / "versions.jsonl").read_text().splitlines()]
    for month, (record, name) in enumerate(zip(records, HOSTILE), 1):
        record.update(id=name, first_seen=f"2024-0{month}-01")
    (folder / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    stemma("lineage", folder / "in.jsonl", "--save", folder / "saved.json")
    return folder / "saved.json"


DESCENT = {(SHOWN[0], SHOWN[1]), (SHOWN[1], SHOWN[2]), (SHOWN[1], SHOWN[3])}


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    saved = tmp_path_factory.mktemp("tasks") / "saved.json"
    library = ["--library", INPUTS / "library.jsonl", "--tasks", INPUTS / "tasks.csv"]
    stemma("identify", INPUTS / "report.json", *library, "--save", saved)
    return saved


def export(saved, kind, *options):
    text = stemma("export", saved, "--format", kind, *options)
    assert "\x1b" not in text
    return text


def test_graphviz_draws_the_names_as_they_are(lineage):
    drawn = subprocess.run(["dot", "-Tjson"], input=export(lineage, "dot"), capture_output=True, text=True, check=True)
    graph = json.loads(drawn.stdout)
    labels = [next(step["text"] for step in node["_ldraw_"] if step["op"] == "T") for node in graph["objects"]]
    assert sorted(labels) == sorted(SHOWN)
    assert {(labels[edge["tail"]], labels[edge["head"]]) for edge in graph["edges"]} == DESCENT


def test_networkx_reads_graphml(lineage):
    graph = networkx.parse_graphml(export(lineage, "graphml"))
    assert set(graph.edges) == DESCENT
    assert graph.graph["converged"] is True
    edges = json.loads(stemma("show", lineage, "--json"))["edges"]
    first = next(edge for edge in edges if [edge["from"], edge["to"]] == HOSTILE[:2])
    assert graph.edges[SHOWN[0], SHOWN[1]]["probability"] == first["probability"]


@pytest.fixture(scope="module")
def discovery(tmp_path_factory):
    """A collider, a -> c <- b, beside a pair whose direction no data can settle."""
    folder = tmp_path_factory.mktemp("discovery")
    rows = ["a,b,c,x,y"]
    for row in range(800):
        a, b, x = (bool(row >> bit & 1) for bit in range(3))
        rows.append(f"{a},{b},{(a or b) != (row // 8 % 10 == 0)},{x},{x != (row < 80)}")
    (folder / "table.csv").write_text("\n".join(rows))
    stemma("discover", folder / "table.csv", "--save", folder / "saved.json")
    return folder / "saved.json"


def test_networkx_sees_no_direction_in_an_open_link(discovery):
    mixed = networkx.parse_graphml(export(discovery, "graphml"))
    assert set(mixed.edges) == {("a", "c"), ("b", "c"), ("x", "y"), ("y", "x")}
    skeleton = networkx.parse_graphml(export(discovery, "graphml", "--either-direction"))
    assert not skeleton.is_directed() and skeleton.number_of_edges() == 3


def test_graphviz_draws_no_arrowhead_on_an_open_link(discovery):
    drawn = subprocess.run(
        ["dot", "-Tjson"], input=export(discovery, "dot"), capture_output=True, text=True, check=True
    )
    graph = json.loads(drawn.stdout)
    heads = [graph["objects"][edge["head"]]["name"] for edge in graph["edges"] if "_hdraw_" in edge]
    assert (heads, len(graph["edges"])) == (["c", "c"], 3)


def test_no_csv_cell_is_a_formula(lineage):
    rows = list(csv.DictReader(io.StringIO(export(lineage, "csv"))))
    assert "'" + HOSTILE[0] in {row["from"] for row in rows}
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_svg_and_html_hold_no_script_and_no_link(lineage):
    tags = {element.tag.split("}")[1] for element in ElementTree.fromstring(export(lineage, "svg")).iter()}
    assert "text" in tags
    parser, texts = HTMLParser(), []
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed(export(lineage, "html"))
    assert set(SHOWN) <= set(texts)
    assert not tags & {"a", "script", "img", "image", "link", "iframe", "foreignObject"}


def relations(text, kind):
    bundle = stix2.parse(text, allow_custom=False)
    names = {entry.id: entry.get("name") for entry in bundle.objects}
    links = [entry for entry in bundle.objects if entry.get("relationship_type") == kind]
    return {(names[link.source_ref], names[link.target_ref]): link.get("confidence") for link in links}


def test_stix_descent_runs_from_child_to_parent(lineage):
    assert set(relations(export(lineage, "stix"), "variant-of")) == {(child, parent) for parent, child in DESCENT}


def test_stix_and_navigator_give_a_task_its_probability(tasks):
    probability = json.loads(stemma("show", tasks, "--json"))["samples"][0]["tasks"]["T1056.001 Keylogging"]
    uses = relations(export(tasks, "stix"), "uses")
    assert uses["report.json", "T1056.001 Keylogging"] == round(100 * probability)
    layer = json.loads(export(tasks, "navigator"))
    assert (layer["versions"]["layer"], layer["domain"]) == ("4.5", "enterprise-attack")
    scores = {technique["techniqueID"]: technique["score"] for technique in layer["techniques"]}
    assert scores == {"T1056.001": round(100 * probability)}
    layer = json.loads(export(tasks, "navigator", "--threshold", "0"))
    assert {technique["techniqueID"] for technique in layer["techniques"]} == {"T1056.001", "T1059"}


@pytest.mark.skipif("STEMMA_CORPUS" not in os.environ, reason="STEMMA_CORPUS is unset")
def test_stix_fits_the_oasis_schemas(lineage, tasks, programs):
    paths = (Path(os.environ["STEMMA_CORPUS"]) / "exports/stix2.1-schemas").rglob("*.json")
    schemas = {path.stem: json.loads(path.read_text()) for path in paths}
    resources = [
        (schema["$id"], referencing.Resource.from_contents(schema, referencing.jsonschema.DRAFT202012))
        for schema in schemas.values()
    ]
    registry = referencing.Registry().with_resources(resources)
    kinds = set()
    for saved in (lineage, tasks, programs / "saved.json"):
        bundle, annotated = (json.loads(export(saved, "stix", *options)) for options in ([], ["--notes"]))
        # The schema of a bundle does not list notes among its objects.
        for entry in [bundle, *annotated["objects"]]:
            jsonschema.Draft202012Validator(schemas[entry["type"]], registry=registry).validate(entry)
            kinds.add(entry["type"])
    assert kinds == {"bundle", "malware", "file", "attack-pattern", "relationship", "note", "report"}


def validate(text, schema):
    jsonschema.validate(json.loads(text), json.loads((ROOT / "docs/formats" / schema).read_text()))


@pytest.mark.parametrize("path", sorted((ROOT / "tests/fixtures/saved").glob("v*")), ids=lambda path: path.name)
def test_released_files_fit_their_schema_and_the_present_one_once_saved_again(path, tmp_path):
    validate(path.read_text(), f"analysis-{path.name[1]}.schema.json".replace("-3", ""))
    validate(stemma("export", path, "--evidence"), "analysis.schema.json")
    if not json.loads(path.read_text())["analysis"]["read_only"]:
        saved = tmp_path / "saved.json"
        saved.write_text(path.read_text())
        stemma("query", INPUTS / "garden.bif", "--save", saved)
        validate(saved.read_text(), "analysis.schema.json")


def test_new_files_fit_the_published_schema(lineage, tasks):
    for saved in (lineage, tasks):
        validate(saved.read_text(), "analysis.schema.json")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Two programs that differ in a port, a string and the name of a function. All their names are hostile."""
    folder = tmp_path_factory.mktemp("programs")
    parent = (ROOT / "tests/fixtures/programs/native/x86.elf").read_bytes()
    child = parent.replace(b"\xfb\x20\0\0", b"\x5c\x11\0\0").replace(b"Forecast from", b'"}*/ rule \\x{')
    (folder / "a").write_bytes(parent)
    (folder / "b").write_bytes(child.replace(b"announce", b'a" ;\n\x1b(b'))
    (folder / "dates.csv").write_text("sample,date\na,2024-01-01\nb,2024-02-01\n")
    written = ["--name", "b", HOSTILE[1] + "\né", "--name-family", "a", HOSTILE[2], "--note", "b", HOSTILE[3] + '\n"']
    stemma("lineage", folder, *written, "--tag", "b", "tlp:amber", "--save", folder / "saved.json")
    return folder


def test_stix_gives_each_file_the_id_that_other_tools_give_it(programs):
    bundle = stix2.parse(export(programs / "saved.json", "stix", "--notes"), allow_custom=False)
    files = [entry for entry in bundle.objects if entry.type == "file"]
    assert sorted(file.name for file in files) == ["a", "b"]
    assert all(file.id == stix2.File(name=file.name, hashes=file.hashes).id for file in files)
    assert ["tlp:amber"] in [entry.get("labels") for entry in bundle.objects]


def test_yara_takes_hostile_text_for_text(programs):
    rule = export(programs / "saved.json", "yara", "--branch", "b", "--notes")
    [match] = yara.compile(source=rule).match(str(programs / "b"))
    [same] = yara_x.compile(rule).scan((programs / "b").read_bytes()).matching_rules
    # YARA-X gives bytes for a value with escapes.
    assert dict(same.metadata)["note"] == match.meta["note"].encode()
    assert HOSTILE[1] in match.meta["description"] and HOSTILE[3] in match.meta["note"]
    plain = export(programs / "saved.json", "yara", "--branch", "b", "--hash-names")
    assert "&amp" not in plain and "<script" not in plain and "example" not in plain
    assert not yara.compile(source=plain).match(str(programs / "a"))


def test_symbols_are_one_word_at_the_addresses_that_each_tool_uses(programs):
    [function] = json.loads(stemma("show", programs / "saved.json", "--explain", "b", "--json"))["functions"]
    address = function["child"]["address"]
    [(name, place, kind)] = map(str.split, export(programs / "saved.json", "ghidra", "--sample", "b").splitlines())
    assert re.fullmatch(r"edited_\w+", name) and (int(place, 16), kind) == (address + 0x10000, "f")
    script = export(programs / "saved.json", "idc", "--sample", "b")
    literal = r'"(?:[ !#-\[\]-~]|\\["\\n])*"'
    body = script.split("static main()\n")[1]
    assert re.fullmatch(
        rf'{{\n    msg\({literal}, {literal}\);\n    mark\({address:#x}, "{name}", {literal}\);\n}}\n', body
    )
    assert "8443 (0x20fb) -> 4444 (0x115c)" in body


@pytest.mark.filterwarnings("error")
def test_pymisp_loads_the_event(programs, lineage, tasks):
    events = {}
    for saved in (programs / "saved.json", lineage, tasks):
        events[saved] = pymisp.MISPEvent(strict_validation=True)
        events[saved].load(export(saved, "misp", "--notes"))
        events[saved].to_json()
    names = {item.uuid: item.get_attributes_by_relation("filename")[0].value for item in events[lineage].objects}
    links = [link for item in events[lineage].objects for link in item.references]
    assert {(names[link.referenced_uuid], names[link.object_uuid]) for link in links} == DESCENT
    first = events[programs / "saved.json"].objects[0]
    assert {"md5", "sha1", "sha256"} <= {attribute.type for attribute in first.attributes}
    attributes = [attribute for item in events[programs / "saved.json"].objects for attribute in item.attributes]
    assert [tag.name for attribute in attributes for tag in attribute.tags] == ["tlp:amber"]
    assert 'misp-galaxy:mitre-attack-pattern="Keylogging - T1056.001"' in [tag.name for tag in events[tasks].tags]
    assert not any(attribute.to_ids for attribute in first.attributes)
    assert "inferred family" in events[tasks].objects[0].get_attributes_by_relation("text")[0].value
