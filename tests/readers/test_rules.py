"""YARA rules, tried with YARA and YARA-X on the collections.

Run as a script, it prints the figures of docs/accuracy/rules.md. Its arguments are folders of clean programs.
"""

import csv
import hashlib
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yara
import yara_x

COMMAND = os.environ.get("STEMMA_COMMAND", Path(__file__).parents[2] / "target/release/stemma")
CORPUS = Path(os.environ.get("STEMMA_CORPUS", "missing"))
COLLECTIONS = sorted(path.parent for path in CORPUS.glob("collections/*/dates-wrong.csv"))


def stemma(*words):
    return subprocess.run([COMMAND, *words], capture_output=True, text=True)


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def unpack(root):
    """Every program of the corpus, by collection and name, and the projects of each collection."""
    programs, projects = {}, {}
    for archive in [*CORPUS.glob("collections/*/samples.tar.xz"), *CORPUS.glob("lineage/*/samples.tar.xz")]:
        folder = archive.parent
        with tarfile.open(archive) as tar:
            tar.extractall(root / folder.name, filter="data")
        rows = table(folder / "versions.csv") if (folder / "versions.csv").exists() else []
        family = {row["sample"]: row["family"] for row in rows}
        programs[folder.name] = {path.name: path for path in (root / folder.name).rglob("*") if path.is_file()}
        projects.update({path: family.get(name, folder.name) for name, path in programs[folder.name].items()})
    return programs, projects


class Case:
    """The lineage of some files, with the samples of each version's branch."""

    def __init__(self, collection, files, saved):
        self.saved = saved
        result = json.loads(
            stemma("lineage", *files, "--dates", collection / "dates.csv", "--save", saved, "--json").stdout
        )
        self.versions = {version["id"]: version for version in result["versions"]}
        children = {name: [] for name in self.versions}
        rows = json.loads(stemma("show", saved, "--history", "--json").stdout)["history"]
        self.branches, self.roots = {}, [row["id"] for row in rows if not row["parents"]]
        for row in reversed(rows):
            self.branches[row["id"]] = {row["id"]}.union(*(self.branches[child] for child in children[row["id"]]))
            for parent in row["parents"]:
                children[parent].append(row["id"])

    def rule(self, version):
        done = stemma("export", self.saved, "--format", "yara", "--branch", version)
        assert done.returncode == 0 or "so no rule is written" in done.stderr, done.stderr
        return done.stdout or None

    def samples(self, versions):
        return {sample for version in versions for sample in self.versions[version]["samples"]}


def altered(collection):
    """The samples that were packed or scrambled."""
    return {
        row["sample"]
        for row in table(collection / "packages.csv")
        if any(word in row["change"].lower() for word in ("upx", "xor", "scrambl"))
    }


class Rules:
    """Some rules by name, which must compile in both engines, and in YARA without a warning."""

    def __init__(self, rules):
        self.classic = yara.compile(sources=rules, error_on_warning=True)
        compiler = yara_x.Compiler()
        for name, rule in rules.items():
            compiler.new_namespace(name)
            compiler.add_source(rule)
        self.new = compiler.build()

    def matching(self, path):
        """The names of those that match a file. Both engines must agree."""
        names = {match.namespace for match in self.classic.match(str(path))}
        assert names == {match.namespace for match in self.new.scan(path.read_bytes()).matching_rules}, path
        return names


def check(collection, programs, projects, folder):
    """Tries the rule of every branch. Gives the case, and the rules by the first version of their branch."""
    files = programs[collection.name]
    case = Case(collection, files.values(), folder / f"{collection.name}.json")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rules = dict(zip(case.versions, pool.map(case.rule, case.versions)))
    assert all(rules[root] for root in case.roots)
    compiled = Rules({version: rule for version, rule in rules.items() if rule})
    own = {projects[path] for path in files.values()}
    others = [path for path, project in projects.items() if project not in own]
    matches = {path: compiled.matching(path) for path in [*files.values(), *others]}
    assert not [(path, matches[path]) for path in others if matches[path]]
    for version in (version for version, rule in rules.items() if rule):
        matched, members = (
            {name for name, path in files.items() if version in matches[path]},
            case.samples(case.branches[version]),
        )
        assert members - altered(collection) <= matched <= members, version
    return case, rules


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("corpus"))


@pytest.mark.skipif(not COLLECTIONS, reason="needs STEMMA_CORPUS")
def test_most_branches_get_a_rule_that_matches_them_and_their_next_version_alone(corpus, tmp_path):
    (programs, projects), total = corpus, Counter()
    for collection in COLLECTIONS:
        total.update(measure(collection, *check(collection, programs, projects, tmp_path), programs, tmp_path))
    assert total["ruled"] >= 0.88 * total["branches"], total
    assert total["strings_foresaw"] >= 0.91 * total["strings_tried"] > 0, total
    assert total["code_foresaw"] >= 0.5 * total["code_tried"] > 0, total


def clean_programs(folders, most=1000):
    """So many different PE and ELF files in some folders, in the order of their hashes."""
    paths = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    programs = {}
    for path in (path for path in paths if path.suffix != ".o" and not path.is_symlink()):
        with open(path, "rb") as file:
            if file.read(4).startswith((b"\x7fELF", b"MZ")):
                file.seek(0)
                programs[hashlib.file_digest(file, "sha256").digest()] = path
    return [programs[digest] for digest in sorted(programs)[:most]]


def measure(collection, case, rules, programs, folder):
    counts, files, shorter = (
        Counter(branches=len(rules), ruled=sum(map(bool, rules.values()))),
        programs[collection.name],
        {},
    )
    for version, branch in case.branches.items():
        kind = "code" if "$code1" in (rules[version] or "") else "strings"
        counts.update({kind: bool(rules[version])})
        last = max(branch, key=lambda member: case.versions[member]["date"])
        withheld = case.samples([last])
        if last == version or not rules[version] or withheld <= altered(collection):
            continue
        if last not in shorter:
            kept = [path for name, path in files.items() if name not in withheld]
            shorter[last] = Case(collection, kept, folder / f"without-{last}.json")
        rule = shorter[last].rule(version)
        hits = [rule and yara.compile(source=rule).match(str(files[name])) for name in withheld - altered(collection)]
        counts.update({f"{kind}_tried": 1, f"{kind}_foresaw": all(hits)})
    return counts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (programs, projects), total, every_rule = unpack(Path(scratch)), Counter(), {}
        line = "| {name} | {ruled} of {branches} | {code} | {strings_foresaw} of {strings_tried} "
        line += "| {code_foresaw} of {code_tried} |"
        for path in COLLECTIONS:
            case, rules = check(path, programs, projects, Path(scratch))
            every_rule.update({f"{path.name}/{version}": rule for version, rule in rules.items() if rule})
            figures = measure(path, case, rules, programs, Path(scratch))
            total.update(figures)
            print(line.format_map(Counter({**figures, "name": path.name})), flush=True)
        print(line.format_map(Counter({**total, "name": "All"})))
    compiled, clean = Rules(every_rule), clean_programs(sys.argv[1:])
    hits = {str(path): sorted(names) for path in clean if (names := compiled.matching(path))}
    print(f"{len(hits)} of {len(clean)} clean programs match a rule.", hits or "")
