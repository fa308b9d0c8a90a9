#!/usr/bin/env python3
"""Writes crates/evidence/src/behaviour/attack.txt from the STIX bundle of ATT&CK for Enterprise.

usage: scripts/attack-names.py enterprise-attack-18.1.json
"""

import json
import sys
from pathlib import Path

objects = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["objects"]
tactics = {it["x_mitre_shortname"]: it["name"] for it in objects if it["type"] == "x-mitre-tactic"}
techniques = {it["id"]: it for it in objects if it["type"] == "attack-pattern"}
ids = {key: it["external_references"][0]["external_id"] for key, it in techniques.items()}
successors = {it["source_ref"]: it["target_ref"] for it in objects if it.get("relationship_type") == "revoked-by"}

lines: list[str] = []
for key, technique in techniques.items():
    current = key
    while techniques[current].get("revoked") and current in successors:
        current = successors[current]
    phases = technique.get("kill_chain_phases") or [{"phase_name": ""}]
    tactic = tactics.get(phases[0]["phase_name"], "")
    lines.append("\t".join([ids[key], technique["name"], tactic] if current == key else [ids[key], ids[current]]))

target = Path(__file__).parent.parent / "crates/evidence/src/behaviour/attack.txt"
target.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8")
