#!/usr/bin/env python3
"""Writes the lists of APIs in crates/programs/src/native/hidden, from MinGW-w64's import libraries and a C library.

usage: scripts/api-names.py /usr/x86_64-w64-mingw32/lib /lib/x86_64-linux-gnu/libc.so.6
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
    **dict.fromkeys(
        "gdi32 oleaut32 iphlpapi netapi32 dnsapi mpr userenv wtsapi32 dbghelp secur32 rstrtmgr".split(), ""
    ),
}

root = Path(__file__).parent.parent
rules = "".join(path.read_text(encoding="utf-8") for path in root.glob("crates/evidence/src/behaviour/rules/*.yml"))
named = set(re.findall(r"\w+", rules))


def exports(arguments: list[str], line: str, pattern: str) -> list[str]:
    """The lines that list the symbols that `nm` prints."""
    symbols = subprocess.run(["nm", *arguments], capture_output=True, text=True, check=True).stdout
    names = {it for it in re.findall(line, symbols) if re.fullmatch(pattern, it) or {it, it.rstrip("AW")} & named}
    stems = {it[:-1] for it in names if it.endswith("A") and f"{it[:-1]}W" in names}
    words = {f"{it[:-1]}*" if it[-1] in "AW" and it[:-1] in stems else it for it in names}
    return textwrap.wrap(" ".join(sorted(words)), 120)


def write(name: str, lines: list[str]) -> None:
    text = "".join(f"{it}\n" for it in ["# Written by scripts/api-names.py.", *lines])
    (root / "crates/programs/src/native/hidden" / name).write_text(text, encoding="utf-8")


windows = ["# Each library precedes its exports, and * stands for both A and W."]
for library, pattern in LIBRARIES.items():
    windows += [f"{library}.dll", *exports([f"{sys.argv[1]}/lib{library}.a"], r" I __imp_(\w+)\n", pattern)]
write("windows.txt", windows)
write("unix.txt", exports(["-D", sys.argv[2]], r" [TWi] (\w+)@", r"[a-z]{4,}"))
