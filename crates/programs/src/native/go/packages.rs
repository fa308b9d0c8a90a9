//! Whose a Go package is: the program's own, the standard library's, or a module's.

use std::borrow::Cow;

use super::{RUNTIME, build::BuildInfo};

/// The first elements of the paths of the standard library's packages.
const STANDARD: &str = "archive bufio bytes cmp compress container context crypto database debug embed encoding errors \
    expvar flag fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp \
    runtime slices sort strconv strings structs sync syscall testing text time type unicode unique unsafe vendor weak";
/// The starts of the linker's own symbols. A package's path may follow, as in `type:.eq.net/url.URL`.
const GENERATED: [&str; 4] = ["type.", "type:", "go:", "__x86."];
/// Hosts on which the second element of a path is a user's name. Any other host has one publisher.
const FORGES: [&str; 6] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "gitee.com", "gopkg.in"];

/// The path of a function's package, as the linker writes it. It is empty for the linker's own symbols.
pub fn package_of(function: &str) -> &str {
    if GENERATED.iter().any(|start| function.starts_with(start)) {
        return "";
    }
    // The path ends at the first dot after its last slash. The linker escapes any dot before that.
    let path = function.split(['[', '(']).next().unwrap_or(function);
    let last = path.rfind('/').unwrap_or(0);
    path[last..].find('.').map_or("", |dot| &path[..last + dot])
}

/// Without modules, a vendored package has the path of its folder within the project.
pub fn unvendored(path: &str) -> &str {
    path.rsplit_once("/vendor/").map_or(path, |(_, rest)| rest)
}

/// The runtime or the module that a package comes from, unless it is the program's own. `file` is one of its source
/// files, and `main_file` that of `main.main`.
pub fn origin(package: &str, file: Option<&str>, main_file: &str, info: &BuildInfo) -> Option<Cow<'static, str>> {
    if package == "main" {
        return None;
    }
    let path = unvendored(package).replace("%2e", ".");
    let own = info.main.iter().map(|main| &main.name).chain(&info.local).filter(|module| is_within(&path, module));
    let longest_own = own.map(String::len).max();
    let dependencies = info.dependencies.iter().map(|it| &it.name).filter(|module| is_within(&path, module));
    let root = package.split('/').next().unwrap_or_default();
    match dependencies.max_by_key(|module| module.len()) {
        // A repository may hold further modules below its main one.
        Some(module) if info.main.as_ref().is_some_and(|main| is_within(module, &main.name)) => None,
        Some(module) if longest_own < Some(module.len()) => Some(module.clone().into()),
        _ if longest_own.is_some() => None,
        _ if root.is_empty() || STANDARD.split(' ').any(|standard| standard == root) => Some(RUNTIME.into()),
        _ if info.dependencies.is_empty() => unlisted_module(&path, file, main_file, info).map(Cow::Owned),
        _ => None,
    }
}

/// Without a list of modules, a package is a dependency if another publisher's name is on it, and its source lay where
/// Go keeps dependencies.
fn unlisted_module(path: &str, file: Option<&str>, main_file: &str, info: &BuildInfo) -> Option<String> {
    let host = path.split('/').next().filter(|host| host.contains('.'))?;
    let elements = if FORGES.contains(&host) { 2 } else { 1 };
    let publisher = first_elements(path, elements);
    let is_authors = info.main.as_ref().is_some_and(|main| is_within(&main.name, publisher))
        || format!("/{main_file}").contains(&format!("/{publisher}/"));
    // The module cache has a version in a folder's name. GOPATH and `vendor` repeat the package's path.
    let is_fetched = file.is_none_or(|file| file.contains("@v") || file.contains(path));
    let repository = first_elements(path, if host == "golang.org" { 3 } else { elements + 1 });
    (!is_authors && is_fetched).then(|| repository.to_owned())
}

fn first_elements(path: &str, count: usize) -> &str {
    path.match_indices('/').nth(count - 1).map_or(path, |(end, _)| &path[..end])
}

fn is_within(path: &str, parent: &str) -> bool {
    path.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
