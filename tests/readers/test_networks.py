"""Exact queries, fitted tables and written BIF, against pgmpy and pyAgrum."""

import csv
import io
import itertools
import json
import math
import os
import random
import subprocess
from pathlib import Path

import pyagrum
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader

COMMAND = os.environ.get("STEMMA_COMMAND", Path(__file__).parents[2] / "target/release/stemma")
# pyAgrum reads the numbers of a BIF file in single precision.
SINGLE = 1e-6


def stemma(*words):
    return subprocess.run([COMMAND, *map(str, words)], check=True, capture_output=True, text=True).stdout


def corpus(path):
    if "STEMMA_CORPUS" not in os.environ:
        pytest.skip("STEMMA_CORPUS is unset")
    return Path(os.environ["STEMMA_CORPUS"]) / "discovery" / path


def query(path, evidence):
    return json.loads(stemma("query", path, "--json", *(f"--given={name}={state}" for name, state in evidence.items())))


def export(folder, *command):
    """The BIF file of the analysis that a command saves."""
    stemma(*command, "--save", folder / "analysis.json")
    written = folder / "written.bif"
    written.write_text(stemma("export", folder / "analysis.json", "--format", "bif"))
    return written


def cells(model):
    """Each variable, each state of its family, and the probability that pgmpy has for it."""
    for table in model.get_cpds():
        for states in itertools.product(*(table.state_names[name] for name in table.variables)):
            family = dict(zip(table.variables, states, strict=True))
            yield table.variable, family, table.values[tuple(table.name_to_no[n][s] for n, s in family.items())]


def assert_readers_agree(path):
    model, network = BIFReader(path).get_model(), pyagrum.loadBN(str(path))
    assert model.check_model()
    for name, family, probability in cells(model):
        assert network.cpt(name)[family] == pytest.approx(probability, abs=SINGLE)
    return model


@pytest.mark.parametrize("name", ["asia", "alarm"])
def test_queries_match_both_libraries(name, tmp_path):
    # The written file has the rounding of rows such as 0.3333333 mended, as Stemma has when it answers.
    source = corpus(f"networks/{name}.bif")
    written = export(tmp_path, "query", source)
    elimination = VariableElimination(BIFReader(written).get_model())
    choose = random.Random(1)
    for count, row in enumerate(csv.DictReader(io.StringIO(stemma("simulate", source, "--rows", 7, "--seed", 1)))):
        evidence = {seen: row[seen] for seen in choose.sample(sorted(row), count)}
        answer = query(source, evidence)
        propagation = pyagrum.LazyPropagation(pyagrum.loadBN(str(source)))
        propagation.setEvidence(evidence)
        assert math.exp(answer["log_evidence"]) == pytest.approx(propagation.evidenceProbability(), rel=1e-5)
        assert answer["marginals"].keys() == row.keys()
        for variable in row.keys() - evidence.keys():
            theirs = elimination.query([variable], evidence, show_progress=False)
            for state, probability in zip(theirs.state_names[variable], theirs.values, strict=True):
                ours = answer["marginals"][variable][state]
                assert ours == pytest.approx(probability, abs=1e-12)
                assert ours == pytest.approx(propagation.posterior(variable)[{variable: state}], abs=SINGLE)


@pytest.mark.parametrize("name", ["asia", "alarm", "insurance"])
def test_written_bif_keeps_the_probabilities(name, tmp_path):
    source = corpus(f"networks/{name}.bif")
    written = assert_readers_agree(export(tmp_path, "query", source))
    original = BIFReader(source).get_model()
    assert set(written.edges) == set(original.edges)
    for (*key, before), (*same_key, after) in zip(cells(original), cells(written), strict=True):
        assert key == same_key and after == pytest.approx(before, abs=SINGLE)


def test_awkward_names_and_a_lone_state_are_written_for_both(tmp_path):
    states = ["<5", "5-12", "12+", "1.5", "1e5", "-1", "table", "très bien", "(0, 1]"]
    chances = [0.2] + [0.1] * 8
    nodes = "".join(
        f'<cpt id="{name}">{"".join(f"<state id={json.dumps(state, ensure_ascii=False)}/>" for state in own)}'
        f"<parents>{parent}</parents><probabilities>{' '.join(map(str, table))}</probabilities></cpt>"
        for name, own, parent, table in [
            ("constant", ["always"], "", [1]),
            ("defaulted", [state.replace("<", "&lt;") for state in states], "constant", chances),
            ("table1", ["yes", "no"], "defaulted", [1e-9, 1 - 1e-9] + [0.5, 0.5] * 8),
            ("Table1", ["yes", "no"], "table1", [0.3, 0.7, 0.6, 0.4]),
            ("1", ["yes", "no"], "Table1", [0.3, 0.7, 0.6, 0.4]),
        ]
    )
    source = tmp_path / "awkward.xdsl"
    source.write_text(f"<smile><nodes>{nodes}</nodes></smile>", encoding="utf-8")
    model = assert_readers_agree(export(tmp_path, "query", source))
    theirs = VariableElimination(model).query(["_1"], show_progress=False).values[0]
    assert (len(model.nodes), model.get_cardinality("default_ed")) == (5, 9)
    assert theirs == pytest.approx(query(source, {})["marginals"]["1"]["yes"], abs=1e-12)


def test_names_in_other_scripts_pass_both_readers_and_come_back(tmp_path):
    states = ["軽い", "重い */ }", "variable 😀"]
    listed = ", ".join(f'"{state}"' for state in states)
    source = tmp_path / "source.bif"
    source.write_text(
        f"variable 体重 {{ type discrete [3] {{ {listed} }}; }} probability (体重) {{ table 0.5, 0.25, 0.25; }}",
        encoding="utf-8",
    )
    written = export(tmp_path, "query", source)
    assert list(assert_readers_agree(written).nodes) == ["u4f53u91cd"]
    assert query(written, {})["marginals"] == {"体重": pytest.approx(dict(zip(states, [0.5, 0.25, 0.25], strict=True)))}


def test_a_fitted_network_has_the_counts_of_its_table(tmp_path):
    choose = random.Random(2)
    rows = []
    for _ in range(500):
        age, smokes = choose.choice(["young", "middle", "old"]), choose.choice(["yes", "no"])
        coughs = choose.random() < 0.05 + 0.45 * (age == "old") + 0.45 * (smokes == "yes")
        rows.append({"age": age, "smokes": smokes, "coughs": "yes" if coughs else "no"})
    table = tmp_path / "survey.csv"
    table.write_text("\n".join([",".join(rows[0]), *(",".join(row.values()) for row in rows)]))
    model = assert_readers_agree(export(tmp_path, "discover", table))
    assert set(model.edges) == {("age", "coughs"), ("smokes", "coughs")}
    for name, family, probability in cells(model):
        imaginary = 1 / model.get_cpds(name).values.size
        alike = [row[name] for row in rows if all(row[other] == family[other] for other in family if other != name)]
        wanted = (alike.count(family[name]) + imaginary) / (len(alike) + imaginary * model.get_cardinality(name))
        assert probability == pytest.approx(wanted, abs=1e-12)


def test_bif_that_pyagrum_writes_is_read(tmp_path):
    pyagrum.initRandom(3)
    network = pyagrum.fastBN("a{x|y|z}->c[4]<-b{p|q};c->d")
    pyagrum.saveBN(network, str(tmp_path / "theirs.bif"))
    marginal = query(tmp_path / "theirs.bif", {"d": "1"})["marginals"]["a"]
    assert list(marginal.values()) == pytest.approx(pyagrum.getPosterior(network, evs={"d": "1"}, target="a").tolist())
