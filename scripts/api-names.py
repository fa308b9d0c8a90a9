#!/usr/bin/env python3
"""Writes crates/programs/src/native/hidden/apis.txt from MinGW-w64's import libraries.

usage: scripts/api-names.py /usr/x86_64-w64-mingw32/lib
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

# The exports that are listed of each library, besides those that a rule names.
LIBRARIES = {
    **dict.fromkeys("kernel32 advapi32 user32 ws2_32 wininet winhttp psapi bcrypt".split(), r"[A-Za-z]\w+"),
    "ntdll": r"(Nt|Zw|Ldr|Etw)\w+|Rtl\w*(Heap|Memory|Buffer|String|Thread|Process|Privilege|Version|Table|Handler)(Ex)?",
    "urlmon": r"URL\w+|ObtainUserAgentString",
    "shell32": r"Shell\w+|SH(Get|Create|File)\w+|CommandLineToArgvW|IsUserAnAdmin",
    "shlwapi": r"(Path|Str)\w+",
    "ole32": r"Co(Init|Uninit|Create|Get|Task|Set)\w+",
    "crypt32": r"Crypt(String|Binary|Protect|Unprotect|Decode|Import)\w+",
    "msvcrt": r"[a-z]{4,}",
    **dict.fromkeys("gdi32 oleaut32 iphlpapi netapi32 dnsapi mpr userenv wtsapi32 dbghelp secur32 rstrtmgr".split(), ""),
}

root = Path(__file__).parent.parent
rules = "".join(path.read_text(encoding="utf-8") for path in root.glob("crates/evidence/src/behaviour/rules/*.yml"))
named = set(re.findall(r"\w+", rules))

lines = ["# Written by scripts/api-names.py. Each library precedes its exports, and * stands for both A and W."]
for library, pattern in LIBRARIES.items():
    symbols = subprocess.run(["nm", Path(sys.argv[1]) / f"lib{library}.a"], capture_output=True, text=True, check=True)
    exports = re.findall(r" I __imp_(\w+)$", symbols.stdout, re.MULTILINE)
    names = {it for it in exports if re.fullmatch(pattern, it) or {it, it.rstrip("AW")} & named}
    stems = {it[:-1] for it in names if it.endswith("A") and f"{it[:-1]}W" in names}
    words = {f"{it[:-1]}*" if it[-1] in "AW" and it[:-1] in stems else it for it in names}
    lines += [f"{library}.dll", *textwrap.wrap(" ".join(sorted(words)), 120)]

(root / "crates/programs/src/native/hidden/apis.txt").write_text("".join(f"{it}\n" for it in lines), encoding="utf-8")
