//! The code that the tool adds against reformatting, debuggers, the console and other domains.
//!
//! Each guard is passed to a controller that calls it once, as `controller(this, function () {…})`.

use std::ops::Range;

use super::{
    code::{Code, Edit},
    scopes::{Binding, Function, Scopes},
};

/// The most tokens of a controller and of the trap for debuggers.
const LONGEST: usize = 400;
const LONGEST_TIMER: usize = 100;

/// The text without its guards.
pub fn remove(text: &str) -> String {
    let code = Code::new(text);
    let scopes = Scopes::of(&code);
    let (mut removed, mut guards) = (Vec::<Range<usize>>::new(), Vec::new());
    for index in 0..code.tokens.len() {
        let is_guard = [1, 2, 3, 4].map(|step| code.sign(index + step)) == ["(", "this", ",", "function"];
        let controller = is_guard.then(|| scopes.binding(index)).flatten().filter(|it| is_controller(&code, it));
        let Some(controller) = controller else { continue };
        removed.push(controller.tokens.clone());
        let variable = index.checked_sub(2).and_then(|name| scopes.binding(name)).filter(|it| it.value == index);
        guards.extend(variable.map(|variable| variable.tokens.start));
        removed.push(variable.map_or_else(|| with_lone_function(&code, call(&code, index)), |it| it.tokens.clone()));
    }
    if removed.is_empty() {
        return text.to_owned();
    }
    for trap in scopes.bindings.iter().filter(|binding| is_trap(&code, binding)) {
        guards.push(trap.tokens.start);
        removed.push(trap.tokens.clone());
    }
    guards.sort_unstable();
    let is_guard = |index| scopes.binding(index).is_some_and(|it| guards.binary_search(&it.tokens.start).is_ok());
    for index in (0..code.tokens.len()).filter(|&index| is_guard(index)) {
        removed.extend(timer(&code, &scopes, index));
        if (code.sign(index + 1), code.sign(index + 2)) == ("(", ")") {
            removed.push(index..index + 3);
        }
    }
    code.rewritten(removed.into_iter().map(Edit::removal).collect())
}

/// The statement that gives the trap at an index to `setInterval`, in a function or from within one.
fn timer(code: &Code, scopes: &Scopes, trap: usize) -> Option<Range<usize>> {
    let body = scopes.around(trap)?;
    let keyword = code.partner(body.checked_sub(1)?).checked_sub(1).filter(|&it| code.sign(it) == "function")?;
    let function = Some(keyword..code.after(body)).filter(|function| function.len() <= LONGEST_TIMER)?;
    match keyword.checked_sub(2).filter(|&name| code.variable(name) == Some("setInterval")) {
        Some(name) => Some(call(code, name)),
        None if code.sign(function.end) == "(" && code.has(&function, "setInterval") => {
            Some(keyword..code.after(function.end))
        }
        None => None,
    }
}

/// A name with the arguments of its calls.
fn call(code: &Code, name: usize) -> Range<usize> {
    let mut end = name + 1;
    while code.sign(end) == "(" {
        end = code.after(end);
    }
    name..end
}

/// A statement, or the call of a function that has no other.
fn with_lone_function(code: &Code, statement: Range<usize>) -> Range<usize> {
    let close = statement.end + usize::from(code.sign(statement.end) == ";");
    let keyword = statement.start.wrapping_sub(4);
    let is_alone = statement.start >= 4 && Function::at(code, keyword).is_some_and(|it| code.partner(it.body) == close);
    if is_alone && code.sign(close + 1) == "(" { keyword..code.after(close + 1) } else { statement }
}

/// A function that is called at once, and gives one that applies its argument and then forgets it.
fn is_controller(code: &Code, binding: &Binding) -> bool {
    let keyword = binding.value + usize::from(code.sign(binding.value) == "(");
    Function::at(code, keyword).is_some_and(|function| code.sign(function.parameters + 1) == ")")
        && binding.tokens.len() <= LONGEST
        && ["true", "false", "apply", "arguments", "null"].iter().all(|word| code.has(&binding.tokens, word))
}

/// The function that stops a debugger again and again. One that holds a guard is the script's own.
fn is_trap(code: &Code, binding: &Binding) -> bool {
    let has = |word| code.has(&binding.tokens, word);
    code.sign(binding.tokens.start) == "function"
        && code.sign_before(binding.tokens.start) != "("
        && binding.tokens.len() <= LONGEST
        && has("stateObject")
        && has("while (true) {}")
        && !has("this")
}
