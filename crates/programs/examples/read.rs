//! Prints all that is read of some executables or scripts, as one line of JSON each. It builds in seconds, unlike the command.
//!
//! The rules in the folder that `RULES` names take the place of the built-in ones.

use std::{env, error::Error, fs, sync::Arc};

use serde_json::json;
use stemma_evidence::behaviour::{RuleFile, RuleSet};
use stemma_programs::{Program, read_executable, read_script};
use walkdir::WalkDir;

fn rules() -> Result<Arc<RuleSet>, Box<dyn Error>> {
    let Some(folder) = env::var_os("RULES") else { return Ok(RuleSet::built_in().clone()) };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "yml") {
            files.extend(RuleFile::new(&fs::read_to_string(path)?).ok());
        }
    }
    Ok(Arc::new(RuleSet::new(&files)))
}

fn main() -> Result<(), Box<dyn Error>> {
    let rules = rules()?;
    for path in env::args().skip(1) {
        let bytes = fs::read(&path)?;
        let program = match read_executable(&bytes, &rules)? {
            Some(program) => program,
            None => {
                read_script(&String::from_utf8_lossy(&bytes), &bytes, &rules)?.ok_or(format!("{path} is no program"))?
            }
        };
        let Program { format, build, flags, features, observed, .. } = program;
        let format = format.to_string();
        println!(
            "{}",
            json!({"path": path, "format": format, "build": build, "flags": flags, "features": features, "observed": observed})
        );
    }
    Ok(())
}
