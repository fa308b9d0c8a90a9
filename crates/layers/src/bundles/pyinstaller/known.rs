//! The names of what PyInstaller puts in a bundle beside the author's work.

use std::{collections::BTreeMap, sync::LazyLock};

use regex_lite::Regex;

/// A line a module of Python's standard library: its name, and up to two names that its top level has in every
/// version. `scripts/python-tables.py` writes it.
const STANDARD: &str = include_str!("standard.txt");
/// The names under which widely used packages are imported, in lower case. A `/` follows an ordinary word, which an
/// author may well choose for a module too.
const PUBLISHED: &str = include_str!("published.txt");
/// How the names of PyInstaller's own modules start, and of those that an installation of Python adds.
const TOOLS: &str = "pyiboot pyimod pyi_ _pyi_ _sysconfigdata _sysconfig_vars _test _distutils_hack _virtualenv \
    sitecustomize apport_python_hook";
/// How the names of PyArmor's runtime start.
const PYARMOR: [&str; 2] = ["pyarmor_runtime", "pytransform"];

/// The first part of a path or of a dotted name.
pub fn first_name(path: &str) -> &str {
    path.split(['/', '.']).next().unwrap_or_default()
}

pub fn is_tool(name: &str) -> bool {
    TOOLS.split(' ').any(|start| name.starts_with(start)) || is_pyarmor(name)
}

pub fn is_pyarmor(name: &str) -> bool {
    PYARMOR.iter().any(|start| name.trim_start_matches('_').starts_with(start))
}

/// The names by which a module of the standard library is known, if there is one of this name.
pub fn standard(name: &str) -> Option<Vec<&'static str>> {
    static LINES: LazyLock<BTreeMap<&str, &str>> =
        LazyLock::new(|| STANDARD.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect());
    Some(LINES.get(name)?.split_whitespace().collect())
}

pub fn is_published(name: &str, has_several_modules: bool) -> bool {
    static IS_WORD: LazyLock<BTreeMap<&str, bool>> = LazyLock::new(|| {
        PUBLISHED.split_whitespace().map(|it| (it.trim_end_matches('/'), it.ends_with('/'))).collect()
    });
    IS_WORD.get(&*name.to_lowercase()).is_some_and(|&is_word| has_several_modules || !is_word)
}

/// The package, in lower case, of a file among those that record its installation.
pub fn installed_package(path: &str) -> Option<String> {
    let (folder, _) = path.split_once('/')?;
    let stem = folder.strip_suffix(".dist-info").or_else(|| folder.strip_suffix(".egg-info"))?;
    stem.split('-').next().map(str::to_lowercase)
}

/// Whether a file is a module in machine code.
pub fn is_extension(path: &str) -> bool {
    path.ends_with(".pyd") || (path.ends_with(".so") && (path.contains(".cpython-") || path.contains(".abi3.")))
}

/// Whether a file is Python's, or of a library that Python's own modules or common packages need.
pub fn is_runtime_file(path: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let folders = concat!(
            r"[^/]+\.(libs|dist-info|egg-info|framework)|_?(tcl|tk)(\d|_data)?|include|lib-dynload|pywin32_system32|",
            r"(lib/)?python\d\.\d+t?"
        );
        let libraries = concat!(
            "(lib)?(python|pythoncom|pywintypes|crypto|ssl|eay|ssleay|ffi|sqlite|tcl|tk|tommath|zlib|bz2|bzip|lzma|",
            r"expat|mpdec|zstd|vcruntime|msvc[prm]|mfc|vcomp|ucrtbase)([-_.]?\d[-_.\w]*)?"
        );
        let families = r"(api-ms-win-|qt\d|mkl_|libopenblas)[^/]*";
        let others = r"base_library\.zip|python\d?|[^/]*\.manifest|[^/]*__mypyc\.[^/]*";
        Regex::new(&format!(r"^(({folders})/.*|({libraries}|{families})\.(dll|dylib|so[.\d]*)|{others})$"))
            .expect("it is fixed")
    });
    PATTERN.is_match(&path.to_lowercase())
}

/// Whether a file is named as a Unix system's shared libraries are, with a version.
pub fn is_system_library(path: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^lib[^/]*(\.so\.\d[^/]*|\d\.dylib|-[\d.]+\.so)$").expect("it is fixed"));
    PATTERN.is_match(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runtime_of_each_system_is_told_from_files_with_similar_names() {
        let runtime = "lib-dynload/zlib.cpython-38-x86_64-linux-gnu.so python311.dll libcrypto-1_1.dll libffi-8.dll \
            tcl86t.dll _tk_data/text.tcl pywin32_system32/pythoncom310.dll numpy.libs/libquadmath.so VCRUNTIME140_1.dll \
            api-ms-win-core-file-l1-1-0.dll libpython3.11.so.1.0 Python.framework/Versions/3.12/Python libssl.3.dylib";
        assert_eq!(runtime.split(' ').find(|path| !is_runtime_file(path)), None);
        let own = "ssl_helper.dll python_hook.dll crypto-miner.dll python.exe tools/sqlite3.dll";
        assert_eq!(own.split(' ').find(|path| is_runtime_file(path)), None);
    }
}
