//! Signs that a script runs what it holds. A key, a certificate or an icon is only sent, used or saved.

use stemma_evidence::platform::Language;

use super::lexer::{Kind, Token, is_among, syntax_at, syntax_before};

/// How the names of files end that can be run.
const EXTENSIONS: &str = "bat cmd dll exe hta jar js lnk msi ps1 py pyw scr sh vbs";

/// The names by which a language does each step, as its lexer spells them.
struct Words {
    /// Runs text or bytes as code.
    evaluate: &'static str,
    /// Starts a program.
    start: &'static str,
    write: &'static str,
    decode: &'static str,
}

const POWERSHELL: Words = Words {
    evaluate: "addscript entrypoint getdelegateforfunctionpointer iex invoke-expression invokescript newscriptblock",
    start: "add-type appdomain assembly cmd icm ii import-module invoke invoke-command invoke-item invoke-wmimethod \
        powershell pwsh register-scheduledtask regsvr32 rundll32 saps schtasks scriptblock start start-job start-process",
    write: "> >> add-content out-file sc set-content write writeallbytes writealllines writealltext",
    decode: "bxor char createdecryptor frombase64string fromhexstring getstring securestringtobstr tobyte",
};
const VBSCRIPT: Words = Words {
    evaluate: "eval execute executeglobal",
    start: "create exec run shell shellexecute",
    write: "put regwrite savetofile write writeline",
    decode: "chr chrb chrw nodetypedvalue strreverse xor",
};
const JAVASCRIPT: Words = Words {
    evaluate: "_compile eval runInContext runInNewContext runInThisContext",
    start: "ActiveXObject Function WScript child_process",
    write: "SaveToFile Write createWriteStream write writeFile writeFileSync",
    decode: "atob base64 createDecipheriv fromCharCode hex unescape",
};
const PYTHON: Words = Words {
    evaluate: "CFUNCTYPE FunctionType VirtualAlloc eval exec marshal memfd_create",
    start: "Popen __builtins__ __import__ builtins chmod execl execv pickle popen runpy startfile subprocess system",
    write: "write write_bytes write_text",
    decode: "a85decode b32decode b64decode b85decode chr decompress decrypt fromhex unhexlify urlsafe_b64decode",
};
const SHELL: Words = Words {
    evaluate: "bash dash eval node perl python python2 python3 sh source zsh",
    start: "+x 700 755 777 a+x exec nohup setsid u+x",
    write: "> >> tee",
    decode: "base32 base64 openssl uudecode xxd",
};

/// What a script's code can do with the data that it holds.
#[derive(Default)]
pub(super) struct Signs {
    evaluates: bool,
    starts: bool,
    writes: bool,
    decodes: bool,
    names_program: bool,
}

impl Signs {
    /// A batch file shows none, as its commands are often pieced together.
    pub fn of(code: &[Token], language: Language) -> Self {
        let words = match language {
            Language::PowerShell => POWERSHELL,
            Language::VbScript => VBSCRIPT,
            Language::JavaScript => JAVASCRIPT,
            Language::Python => PYTHON,
            Language::Shell => SHELL,
            Language::Batch => return Self::default(),
        };
        let mut signs = Self::default();
        for (index, token) in code.iter().enumerate().filter(|(_, token)| token.kind != Kind::Own) {
            let word = last_word(token, language);
            // A model or an expression can have a method of that name.
            let is_method = language == Language::Python && syntax_before(code, index) == "." && word == "eval";
            signs.evaluates |= is_among(word, words.evaluate) && !is_method || calls_text(code, index, language);
            signs.starts |= is_among(word, words.start) || language == Language::PowerShell && token.syntax() == "&";
            signs.writes |= is_among(word, words.write);
            signs.decodes |= is_among(word, words.decode);
            signs.names_program |= token.kind == Kind::Text
                && token.text.rsplit_once('.').is_some_and(|(_, extension)| is_among(extension, EXTENSIONS));
        }
        signs
    }

    /// Whether it runs text as code, or makes a program of it.
    pub fn runs_text(&self) -> bool {
        self.evaluates || self.writes && self.starts
    }

    /// Whether it could run what it decodes, or leave that where something else will.
    pub fn may_run(&self) -> bool {
        self.runs_text() || self.starts && self.decodes || self.writes && self.names_program
    }

    /// Whether it both decodes and runs text as code.
    pub fn evaluates_decoded(&self) -> bool {
        self.evaluates && self.decodes
    }
}

/// A token without its namespace, its folder or an operator's dash.
fn last_word<'a>(token: &'a Token, language: Language) -> &'a str {
    let after = |signs: &[char]| token.text.rsplit(signs).next().unwrap_or_default();
    match language {
        Language::PowerShell if token.kind != Kind::Text => after(&['.']).trim_start_matches('-'),
        Language::Shell => after(&['/']),
        Language::JavaScript => token.text.trim_start_matches("node:"),
        _ => &token.text,
    }
}

/// Whether a token starts a call of computed code: `Function(text)`, `[scriptblock]::Create` or `& ('i' + 'ex')`.
fn calls_text(code: &[Token], index: usize, language: Language) -> bool {
    let (token, opens) = (&code[index], syntax_at(code, index + 1) == "(");
    let is_followed_by = |word: &str| code[index + 1..].iter().take(3).any(|next| next.text == word);
    match language {
        Language::JavaScript => token.text == "Function" && opens && !is_followed_by("return this"),
        Language::PowerShell => match last_word(token, language) {
            "scriptblock" => is_followed_by("create"),
            "assembly" => is_followed_by("load"),
            _ => opens && matches!(token.syntax(), "&" | "."),
        },
        _ => false,
    }
}
