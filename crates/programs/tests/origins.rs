//! Whose each function of a stripped program is, and the names of a library's, against what the linker knew.

use std::{collections::BTreeMap, fs, path::Path, process::Command};

use itertools::Itertools;
use stemma_evidence::{Function, Reason};

use crate::support::try_read;

/// Its own functions begin with `own`. None has a string, and some look like a library's.
const SOURCE: &str = "#include <dirent.h>\n#include <stdio.h>\n#include <stdlib.h>\n
    #define APART __attribute__((noinline))\n
    APART int own_order(const void *one, const void *other) { return *(int *)one - *(int *)other; }
    APART int own_length(const char *text) { int count = 0; while (text[count] > 32) count++; return count; }
    APART int own_run(char **words) { return system(words[0]) + pclose(popen(words[1], words[2])); }
    APART int own_list(char *path) { return own_length(readdir(opendir(path))->d_name); }
    APART int own_write(char **words) { return fwrite(words[0], 3, 5, fopen(words[1], words[2])) + 1; }
    APART int own_close(FILE *file) { return fclose(file); }
    int main(int count, char **words) {
        qsort(words, count, 4, own_order);
        return own_run(words) + own_list(words[3]) + own_write(words) + own_close(stdin);
    }";
const LINUX: [&str; 7] = [
    "x86_64-linux-gnu",
    "i686-linux-gnu",
    "aarch64-linux-gnu",
    "arm-linux-gnueabi",
    "arm-linux-gnueabihf",
    "mips-linux-gnu",
    "mipsel-linux-gnu",
];

/// The functions that are read of a stripped program, each with the symbols that were at its address.
fn functions(compiler: &str, target: &str, source: &str) -> Vec<(Function, Vec<String>)> {
    let folder = tempfile::tempdir().unwrap();
    let run = |tool: &str, arguments: &str| {
        let output = Command::new(tool).args(arguments.split(' ')).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let path = |name| Path::join(folder.path(), name);
    fs::write(path("program.c"), source).unwrap();
    run(compiler, "-O2 -w -static program.c -o program.exe");
    let mut symbols = BTreeMap::<u64, Vec<String>>::new();
    // MinGW's `__main` is the runtime's.
    for line in run(&format!("{target}-nm"), "--defined-only program.exe").lines().filter(|it| !it.ends_with("__main"))
    {
        let Some((address, _, name)) = line.split(' ').collect_tuple() else { continue };
        symbols.entry(u64::from_str_radix(address, 16).unwrap()).or_default().push(plain(name).to_owned());
    }
    run(&format!("{target}-strip"), "program.exe");
    let functions = try_read(&fs::read(path("program.exe")).unwrap()).unwrap().features.functions;
    functions
        .into_iter()
        .map(|it| (symbols.remove(&it.address).unwrap_or_default(), it))
        .map(|(names, it)| (it, names))
        .collect()
}

/// A name without what platforms and compilers add to it.
fn plain(name: &str) -> &str {
    name.trim_start_matches('_').split(['.', '@']).next().unwrap().trim_end_matches("64")
}

fn is_own(symbols: &[String]) -> bool {
    symbols.iter().any(|name| name.starts_with("own_") || name == "main")
}

fn check_origins(functions: &[(Function, Vec<String>)], build: &str) {
    let (own, others): (Vec<_>, Vec<_>) = functions.iter().partition(|(_, symbols)| is_own(symbols));
    assert!(own.len() >= 6, "{build}");
    for (function, symbols) in own {
        assert!(function.origin.is_own() && function.name.is_none(), "{build}: {symbols:?} is {function:?}");
    }
    let unknown = others.iter().filter(|(function, _)| function.origin.is_own()).count();
    assert!(unknown <= 12, "{build}: {unknown} of {} are taken for the program's", others.len());
}

#[test]
fn a_static_program_keeps_its_own_functions_and_its_library_has_names() {
    let glibc = LINUX.map(|target| (format!("{target}-gcc"), target));
    for (compiler, target) in glibc.into_iter().chain([("musl-gcc".to_owned(), LINUX[0])]) {
        let functions = functions(&compiler, target, SOURCE);
        check_origins(&functions, &compiler);
        let named = functions.iter().filter_map(|(function, symbols)| Some((function.name.as_deref()?, symbols)));
        let (right, wrong): (Vec<_>, Vec<_>) =
            named.partition(|(name, symbols)| symbols.iter().any(|it| it == plain(name)));
        assert!(wrong.len() * 30 < right.len(), "{compiler}: {wrong:?}");
        for wanted in ["system", "popen", "fopen", "fwrite", "opendir", "readdir"] {
            assert!(right.iter().any(|(name, _)| *name == wanted), "{compiler}: {wanted}");
        }
        assert!(functions.iter().all(|(it, _)| it.name.is_some() == (it.origin.reason == Reason::Recognised)));
    }
}

#[test]
fn functions_without_strings_are_not_mingws() {
    for target in ["i686-w64-mingw32", "x86_64-w64-mingw32"] {
        check_origins(&functions(&format!("{target}-gcc"), target, SOURCE), target);
    }
}

#[test]
fn main_alone_is_the_programs_own() {
    for target in LINUX {
        let functions = functions(&format!("{target}-gcc"), target, "int main(int count) { return count + 1; }");
        let (main, _) = functions.iter().find(|(_, symbols)| is_own(symbols)).expect(target);
        assert!(main.origin.is_own(), "{target}");
    }
}
