"""YARA rules, tried with YARA on the collections. Run as a script, it prints the figures of docs/accuracy/rules.md."""

import csv
import json
import os
import subprocess
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yara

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


def check(collection, programs, projects, folder):
    """Tries the rule of every branch. Gives the case, and the rules by the first version of their branch."""
    files = programs[collection.name]
    case = Case(collection, files.values(), folder / f"{collection.name}.json")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rules = dict(zip(case.versions, pool.map(case.rule, case.versions)))
    assert all(rules[root] for root in case.roots)
    compiled = yara.compile(sources={version: rule for version, rule in rules.items() if rule})
    own = {projects[path] for path in files.values()}
    others = [path for path, project in projects.items() if project not in own]
    matches = {path: {match.namespace for match in compiled.match(str(path))} for path in [*files.values(), *others]}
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


@pytest.mark.parametrize("collection", COLLECTIONS, ids=lambda path: path.name)
def test_a_rule_matches_its_branch_and_nothing_else(collection, corpus, tmp_path):
    check(collection, *corpus, tmp_path)


def measure(collection, programs, projects, folder):
    case, rules = check(collection, programs, projects, folder)
    counts, files, shorter = (
        Counter(branches=len(rules), ruled=sum(map(bool, rules.values()))),
        programs[collection.name],
        {},
    )
    for version, branch in case.branches.items():
        apart = json.loads(stemma("show", case.saved, "--apart", version, "--json").stdout)["apart"]
        is_apart = len(apart.get("exports" if collection.name == "jar" else "strings", [])) >= 3
        counts.update(apart=is_apart, apart_and_ruled=is_apart and bool(rules[version]))
        last = max(branch, key=lambda member: case.versions[member]["date"])
        withheld = case.samples([last])
        if last == version or not rules[version] or withheld <= altered(collection):
            continue
        if last not in shorter:
            kept = [path for name, path in files.items() if name not in withheld]
            shorter[last] = Case(collection, kept, folder / f"without-{last}.json")
        rule = shorter[last].rule(version)
        hits = [rule and yara.compile(source=rule).match(str(files[name])) for name in withheld - altered(collection)]
        counts.update(tried=1, foresaw=all(hits))
    return counts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        everything, total = unpack(Path(scratch)), Counter()
        line = "| {name} | {ruled} of {branches} | {apart_and_ruled} of {apart} | {foresaw} of {tried} |"
        for path in COLLECTIONS:
            figures = measure(path, *everything, Path(scratch))
            total.update(figures)
            print(line.format_map(Counter({**figures, "name": path.name})), flush=True)
        print(line.format_map(Counter({**total, "name": "All"})))
