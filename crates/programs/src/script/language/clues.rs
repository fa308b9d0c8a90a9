//! The idioms of each language.
//!
//! An idiom is a run of tokens. `^` is the start of a statement and `END` the end of a line. `ID` is any identifier,
//! `VAR` one with a variable's sign, `TEXT` a string and `NUM` a number. A `*` at the end of a word matches any rest.

use crate::script::lexer::{Kind, Token};
use stemma_evidence::platform::Language;

/// The idioms that suffice alone, and those of which two are needed.
fn idioms(language: Language) -> [&'static str; 2] {
    match language {
        Language::JavaScript => [
            "var ID =, function (, function ID (, new ActiveXObject, require ( TEXT ), module . exports, \
            console . ID (, from TEXT, eval ( unescape, . fromCharCode (, WScript . CreateObject (, \
            document . write (, ] [ + !, export default, export const ID =, exports . ID =, eval ( atob, + ! + [ ]",
            "var ID, let ID =, const ID =, const {, ===, !==, ) =>, ID =>, typeof, this ., new ID (, ) ;, ^ TEXT ;, \
            WScript ., document ., window ., eval (, undefined, null, catch (, . prototype, JSON ., Math ., Object ., \
            ] ( TEXT, export {, export class, import TEXT, this [, setTimeout (, fetch (, require (, alert (, \
            ] [ TEXT ] (, ! ! [, unescape (, parseInt (, . push (, . join (, . split (, String .",
        ],
        Language::PowerShell => [
            "^ powershell -*, powershell . exe -*, ^ pwsh -*, new-object ID, invoke-*, [ cmdletbinding, ^ iex (, \
            | iex, write-host, write-output, set-strictmode, start-process, set-mppreference, add-mppreference, \
            :: frombase64string",
            "get-*, set-*, new-*, write-*, add-*, remove-*, test-path, join-path, split-path, out-*, import-*, \
            export-*, start-*, stop-*, copy-item, move-item, select-*, sort-object, where-object, foreach-object, \
            expand-archive, convert*, ^ VAR =, ] ::, ] VAR, [ char, param (, foreach ( VAR, if ( VAR, if ( -not, \
            VAR -eq, VAR -ne, -join, -bxor, -replace, @{, @(, ^ & VAR, ^ & (, ^ & TEXT, ^ . (, iex, iwr, irm, \
            function ID {, -erroraction, -path, -force, -recurse, -uri, -name, VAR . ID (, . downloadstring, \
            . downloadfile, | % {, clear-host, env:*, null, [ system ., [ net ., [ io ., -f TEXT, TEXT -f",
        ],
        Language::VbScript => [
            "= createobject (, ^ createobject (, ^ on error resume, ^ option explicit, ^ end sub, ^ end function, \
            ^ wscript . echo TEXT, = getobject (, ^ msgbox TEXT, = wscript . createobject, ^ execute ( chr, \
            ^ execute chr, ^ getobject (",
            "^ dim ID, ^ set ID =, ^ end if, then END, ^ sub ID, ^ function ID, ^ next, ^ wend, ^ loop, for each, \
            wscript ., & chr (, & chrw (, & TEXT, TEXT &, vbcrlf, ^ const ID, nothing, ^ execute, ^ executeglobal, \
            ^ call ID, msgbox, . run, createobject (, ^ class ID END",
        ],
        Language::Batch => [
            "^ echo off, ^ setlocal, goto eof, ^ exit /b, ~dp 0, if exist, if not exist, if errorlevel, ^ for /f, \
            if ID equ, if ID neq, ^ set /p, ^ set /a, > nul",
            "^ set ID =, ^ goto VAR, ^ VAR, ^ : VAR, ^ call, ^ echo, ^ pause, ^ cls, ^ endlocal, ^ start, ^ del, \
            ^ copy, ^ xcopy, ^ move, ^ md, ^ mkdir, ^ rmdir, ^ rd, ^ cd /d, ^ reg add, ^ reg delete, ^ net, ^ netsh, \
            ^ sc, ^ schtasks, ^ taskkill, ^ attrib, ^ timeout, ^ certutil*, ^ bitsadmin*, ^ cmd /c, ^ cmd.exe, \
            ^ powershell*, ^ wmic, ^ vssadmin, ^ rundll32*, ^ regsvr32*, ^ mshta*, ^ cscript*, ^ wscript*, \
            defined VAR, errorlevel, do (, ) else (, = =, /c, /f, /q, /s, /y, /b, /min, temp, appdata, userprofile, \
            systemroot",
        ],
        Language::Shell => [
            "^ fi, ^ esac, ^ done, ^ if [, ^ if [[, ^ set -e*, ^ export ID =, | sh, | bash, ^ exec VAR",
            "^ ID =, @, $( ID, ^ then, ^ do, ^ [, ^ function ID {, ^ local VAR, ^ echo, ^ printf, ^ cd, ^ rm, ^ cp, \
            ^ mv, ^ mkdir, ^ chmod, ^ chown, ^ wget, ^ curl, ^ tftp, ^ busybox, ^ cat, ^ grep, ^ sed, ^ awk, ^ tar, \
            ^ ln, ^ find, ^ exec, ^ eval, ^ exit, ^ export, ^ unset, ^ source, ^ ., ^ ./*, ^ /*, ^ set, ^ test, \
            ^ trap, ^ kill*, ^ pkill, ^ nohup, ^ sudo, ^ sleep, ^ touch, ^ base64, ^ crontab, ^ ulimit, ^ apt*, ^ yum, \
            ^ sh, ^ bash, ^ make, ^ git, ^ alias, ^ complete, ^ shift, ^ case, ^ for VAR in, >& NUM, \
            ^ python* -c, ^ perl -e",
        ],
        Language::Python => [
            "^ def ID (, ^ from ID import, ^ from ID . ID import, ^ from . ID import, ^ from . import, __name__, \
            __import__ (, ^ import ID END, ^ import ID . ID END, ^ import ID as, ^ class ID ( ID ) :, __all__",
            "^ import ID, ^ from ID ., import ID, import (, ^ class ID, self ., ^ elif, ^ except, ^ try :, ^ else :, \
            None, True, False, ^ print (, ^ print TEXT, ^ for ID in, ^ with ID, ) : END, lambda, ^ exec (, os ., \
            sys ., range (, len (, b64decode (, ^ raise, ^ pass, __version__, ^ TEXT END, ^ ID = {, ^ ID = [, \
            ^ ID = (",
        ],
    }
}

struct Idiom {
    starts_statement: bool,
    parts: Vec<&'static str>,
    weight: usize,
    is_seen: bool,
}

/// The idioms of a language, and which of them a text has shown.
pub(super) struct Clues(Vec<Idiom>);

impl Clues {
    pub fn of(language: Language) -> Self {
        let weighted = idioms(language).into_iter().zip([2, 1]);
        let each = weighted.flat_map(|(list, weight)| list.split(", ").map(move |idiom| (idiom, weight)));
        let idiom = |(written, weight): (&'static str, usize)| {
            let parts = written.trim_start_matches("^ ").split(' ').collect();
            Idiom { starts_statement: written.starts_with('^'), parts, weight, is_seen: false }
        };
        Self(each.map(idiom).collect())
    }

    /// Notes the idioms in a line, and gives the index of the token that starts the first.
    pub fn find(&mut self, line: &[Token]) -> Option<usize> {
        let mut first = None;
        for index in 0..line.len() {
            let starts_statement = index == 0
                || matches!(
                    line[index - 1].syntax(),
                    ";" | ":" | "&" | "&&" | "||" | "|" | "{" | "then" | "else" | "do"
                );
            for idiom in self.0.iter_mut().filter(|idiom| starts_statement || !idiom.starts_statement) {
                let is_news = first.is_none() || !idiom.is_seen;
                if is_news && idiom.parts.iter().zip(index..).all(|(part, at)| matches(part, line.get(at))) {
                    idiom.is_seen = true;
                    first = first.or(Some(index));
                }
            }
        }
        first
    }

    pub fn weight(&self) -> usize {
        self.0.iter().filter(|idiom| idiom.is_seen).map(|idiom| idiom.weight).sum()
    }
}

fn matches(part: &str, token: Option<&Token>) -> bool {
    let Some(token) = token else { return part == "END" };
    match (part, token.kind) {
        ("ID", Kind::Name | Kind::Own) | ("VAR", Kind::Own) | ("TEXT", Kind::Text) | ("NUM", Kind::Number) => true,
        (_, Kind::Text) => false,
        _ if part.as_bytes().first() != token.text.as_bytes().first() => false,
        _ => part.strip_suffix('*').map_or(token.text == part, |start| token.text.starts_with(start)),
    }
}
