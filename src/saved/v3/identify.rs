//! The study of what new samples do.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    common::{Labels, Stored, Time},
    nesting::Nesting,
    observed::{Observed, Role},
    samples::{Collection, Flag},
};
use crate::{
    analysis::{Study, identify as live},
    behaviour::RuleFile,
    identify::{self, evaluation},
    packed::Packed,
    sample,
    saved::convert::{Opened, Stores, choice, record},
};

record! {
    /// A piece of malware or a tool in ATT&CK.
    Software: sample::Software {
        /// Its name.
        name: String,
        /// Its id, such as `S0496`.
        id: String,
        /// Its other names.
        aliases: Vec<String>,
        /// Its techniques, such as `T1486 Data Encrypted for Impact`. A sub-technique counts as its technique.
        techniques: BTreeSet<String>,
    }
}

record! {
    /// A technique or a sub-technique in ATT&CK.
    Technique: sample::Technique {
        /// Its name, without its id.
        name: String,
        /// The id of the technique that replaced it.
        revoked_by: Option<String>,
    }
}

record! {
    /// The tasks of families and of single samples.
    Tasks: sample::Tasks {
        /// By family, as a table or the user gave them.
        families: BTreeMap<String, BTreeSet<String>>,
        /// By the id, name or hash of a sample that has tasks of its own.
        samples: BTreeMap<String, BTreeSet<String>>,
        /// ATT&CK's software, which serves the families that are not listed.
        software: Vec<Software>,
        /// ATT&CK's techniques and sub-techniques, by id.
        #[serde(default)]
        techniques: BTreeMap<String, Technique>,
    }
}

choice! {
    /// A way from a sample's attributes to its families and tasks.
    TaskModel: identify::TaskModel {
        /// Blends similar samples with learned weights, and tunes its confidence on the library.
        Calibrated,
        /// The paper's instance-based model: partial matching and blending, in two stages.
        Instance,
        /// The paper's rule-based model: activation spreads from attributes to families.
        Rule,
        /// The paper's decision tree.
        Tree,
        /// The paper's naive Bayes classifier.
        Bayes,
    }
}

record! {
    /// All that an answer depends on, beside the library.
    TaskSettings: identify::Settings {
        /// The model.
        model: TaskModel,
        /// The instance-based model's activation noise. At 1, a sample seen twice counts as two samples.
        instance_noise: f64,
        /// The activation that an instance loses if it shares nothing with the sample.
        mismatch_penalty: f64,
        /// The rule-based model's activation noise.
        rule_noise: f64,
        /// The attention that the rule-based model shares among a sample's attributes.
        focus: f64,
        /// The probability from which a task counts as identified.
        threshold: f64,
        /// The day from which the age of known samples is counted, if older ones are to count for less.
        recency: Option<Time>,
    }
}

choice! {
    /// How a sample stands to the library.
    Familiarity: identify::Familiarity {
        /// It is as near to known samples as they are to each other.
        Familiar,
        /// It is unlike them.
        Unfamiliar,
        /// It is unlike them, but the library records other sorts of attribute, so that says little about the program.
        OtherSource,
        /// There is nothing to compare it with.
        NoLibrary,
        /// Its code is a wrapper's, so it is not compared.
        Wrapper,
        /// A known sample's wrapper carries it too, beside other programs.
        Helper,
    }
}

record! {
    /// An attribute that speaks for the most probable family.
    Evidence: identify::Evidence {
        /// The attribute.
        attribute: String,
        /// Whether the sample has it. Only a decision tree argues from an absence.
        present: bool,
        /// The share of that family's samples that have it.
        in_family: f64,
        /// The share of all other samples that have it.
        elsewhere: f64,
    }
}

record! {
    /// A known sample that an answer rests on.
    Neighbour: identify::Neighbour {
        /// Its id.
        id: String,
        /// The hash that stands for it.
        hash: String,
        /// Its family.
        family: String,
        /// How many samples of the library are the same as it, itself included.
        copies: u32,
        /// The cosine of its attributes and the sample's.
        similarity: f64,
        /// Its share of the answer.
        weight: f64,
    }
}

record! {
    /// The answer for one sample.
    TaskAnswer: identify::Answer {
        /// The sample's id.
        id: String,
        /// The hash that stands for it.
        hash: String,
        /// The kind of file it was read from.
        format: String,
        /// The probability of each of `families`.
        families: Vec<f64>,
        /// The inferred probability of each of `tasks`.
        tasks: Vec<f64>,
        /// The tasks that its report states itself. They play no part in the inference.
        stated_tasks: Vec<String>,
        /// How it stands to the library.
        familiarity: Familiarity,
        /// How many attributes it was judged by.
        attributes: u32,
        /// How many of those the library has.
        known_attributes: u32,
        /// The share of the answer that comes from samples whose tasks are unknown, and so goes to the base rates.
        without_tasks: f64,
        /// The attributes that drove the answer, the strongest first.
        evidence: Vec<Evidence>,
        /// The known samples that drove it, the weightiest first.
        neighbours: Vec<Neighbour>,
        /// What rules found in it.
        #[serde(default)]
        observed: Option<Observed>,
        /// The roles that those behaviours suggest, the likeliest first.
        #[serde(default)]
        roles: Vec<Role>,
        /// Why its code may mislead.
        #[serde(default)]
        flags: Vec<Flag>,
        /// Whether some rules have not seen it, because its file was no longer at hand.
        #[serde(default)]
        needs_file: bool,
        /// The wrappers that it lies in, and what it carries.
        #[serde(default, skip_serializing_if = "Nesting::is_empty")]
        nesting: Nesting,
    }
}

record! {
    /// The answers of one run.
    Identification: identify::Identification {
        /// The settings that gave them.
        settings: TaskSettings,
        /// How many samples the library had.
        library_size: u32,
        /// Its families.
        families: Vec<String>,
        /// Its tasks.
        tasks: Vec<String>,
        /// For each task, the share of its samples that have it.
        base_rates: Vec<f64>,
        /// One answer for each sample, in their order.
        answers: Vec<TaskAnswer>,
    }
}

choice! {
    /// What is kept from a model when a sample is tested.
    Protocol: evaluation::Protocol {
        /// The sample alone.
        LeaveOneOut,
        /// Its whole family.
        LeaveFamilyOut,
        /// Its fold of ten, which holds its near-duplicates too.
        Grouped,
        /// Its fold of ten, which holds a tenth of each family.
        Folds,
        /// All that was not seen before its year.
        Time,
    }
}

record! {
    /// What to measure.
    Plan: evaluation::Plan {
        /// What is left out for each test.
        protocol: Protocol,
        /// The models. The base rates are always measured beside them.
        models: Vec<TaskModel>,
        /// Whether to measure the learning curve, which takes about as long as the rest.
        learning_curve: bool,
    }
}

record! {
    /// Tasks that were given about the same probability.
    Bin: evaluation::Bin {
        /// How many there were, over all samples.
        count: u32,
        /// Their mean probability.
        predicted: f64,
        /// The share of them that the sample had.
        observed: f64,
    }
}

record! {
    /// How one model did. Each figure is a mean over the samples.
    ModelScore: evaluation::Score {
        /// The model, or none for the base rates.
        model: Option<TaskModel>,
        /// The share of the tasks it named that were right, and 0 if it named none.
        precision: f64,
        /// The share of the true tasks that it named.
        recall: f64,
        /// The harmonic mean of the two.
        f1: f64,
        /// The mean squared error of the task probabilities. Lower is better.
        brier: f64,
        /// How often its most probable family was right.
        family_accuracy: f64,
        /// How often it gave a wrong family more than 0.9.
        confidently_wrong: f64,
        /// F1 for each of the evaluation's families.
        f1_by_family: Vec<f64>,
        /// The tenths of probability that it used.
        calibration: Vec<Bin>,
        /// Numbers of training samples, each with its F1.
        learning_curve: Vec<(f64, f64)>,
    }
}

record! {
    /// A paired, two-sided t-test.
    TTest: evaluation::TTest {
        /// The mean of the differences.
        difference: f64,
        /// Student's t, unless the differences are all the same.
        t: Option<f64>,
        /// The probability of so large a t by chance, likewise.
        p: Option<f64>,
    }
}

record! {
    /// The first model's F1 minus the second's, sample by sample.
    Comparison: evaluation::Comparison {
        /// The two. None stands for the base rates.
        models: [Option<TaskModel>; 2],
        /// Over all samples.
        overall: TTest,
        /// Within each of the evaluation's families.
        by_family: Vec<TTest>,
    }
}

record! {
    /// How the default model did on all the samples after a cut.
    Cut: evaluation::Cut {
        /// When the later samples begin.
        time: Time,
        /// How many samples it learned from.
        earlier: u32,
        /// How many came later.
        later: u32,
        /// How many of those are of a family that it had.
        known: u32,
        /// How many of the others it marked unfamiliar.
        new_unfamiliar: u32,
        /// How many it called familiar, with a family at 0.9 or more.
        sure: u32,
        /// How many of those answers were right.
        sure_right: u32,
    }
}

record! {
    /// How the models did.
    Evaluation: evaluation::Evaluation {
        /// What was left out for each test.
        protocol: Protocol,
        /// The models' parameters, and the task threshold.
        settings: TaskSettings,
        /// How many samples were tested: those whose tasks are known.
        samples: u32,
        /// Into how many folds they fell.
        folds: u32,
        /// The families that have figures of their own.
        families: Vec<String>,
        /// How many samples of each were tested.
        family_sizes: Vec<u32>,
        /// The scores of each model, and last those of the base rates.
        scores: Vec<ModelScore>,
        /// The share of samples marked unfamiliar, if the default model was measured.
        unfamiliar: Option<f64>,
        /// Under the protocol `time`, how sure answers fared after each cut.
        #[serde(default)]
        cuts: Vec<Cut>,
        /// Paired t-tests of each two of `scores`.
        comparisons: Vec<Comparison>,
        /// Row by row, the Kullback-Leibler divergence of the column's tasks from the row's, in nats.
        task_divergence: Vec<Vec<f64>>,
        /// Row by row, the mean cosine between the samples of two families.
        attribute_similarity: Vec<Vec<f64>>,
    }
}

/// A library, new samples, and the answers for them.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct IdentifyStudy {
    /// The known samples.
    pub library: Collection,
    /// The new samples.
    pub queries: Collection,
    /// The text of each file of the user's rules.
    #[serde(default)]
    pub rules: Vec<String>,
    /// The path that each of those came from, or nothing where that is not known.
    #[serde(default, skip_serializing_if = "are_unknown")]
    pub rule_paths: Vec<String>,
    /// What those found in the new samples, by their keys.
    #[serde(default)]
    pub matches: BTreeMap<String, Observed>,
    /// What some of the rules found, in the samples that they have not all seen.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub partial_matches: BTreeMap<String, Observed>,
    /// What the families do.
    pub tasks: Tasks,
    /// The rows of labels files whose samples have not come yet.
    pub waiting_labels: Labels,
    /// The SHA-256 of each file that was taken in.
    pub input_hashes: Vec<String>,
    /// The model and its parameters.
    pub settings: TaskSettings,
    /// What an evaluation measures.
    pub plan: Plan,
    /// The last answers.
    pub result: Option<Stored<Identification>>,
    /// The last evaluation.
    pub evaluation: Option<Stored<Evaluation>>,
}

impl Stores<live::IdentifyStudy> for IdentifyStudy {
    fn of(study: &live::IdentifyStudy) -> Self {
        let live::IdentifyStudy {
            library,
            queries,
            rules,
            tasks,
            waiting_labels,
            input_hashes,
            settings,
            plan,
            result,
            evaluation,
        } = study;
        Self {
            library: Stores::of(library),
            queries: Stores::of(queries),
            rules: rules.files.unpack().into_iter().map(|file| file.text).collect(),
            rule_paths: rules.paths.unpack(),
            matches: Stores::<live::Matches>::of(&rules.matches),
            partial_matches: Stores::<live::Matches>::of(&rules.partial_matches),
            tasks: Stores::of(tasks),
            waiting_labels: Stores::of(waiting_labels),
            input_hashes: input_hashes.unpack(),
            settings: Stores::of(settings),
            plan: Stores::of(plan),
            result: Stored::of(result, study.inputs_hash()),
            evaluation: Stored::of(evaluation, study.evaluation_hash()),
        }
    }

    fn open(self) -> Opened<live::IdentifyStudy> {
        let (result, is_current) = Stored::open(self.result)?;
        let (evaluation, is_evaluation_current) = Stored::open(self.evaluation)?;
        let paths = self.rule_paths.into_iter().chain(std::iter::repeat(String::new()));
        let load = |(text, path): (&String, String)| RuleFile::new(text).map(|file| live::LoadedFile { path, file });
        let files: Result<_, _> = self.rules.iter().zip(paths).map(load).collect();
        let files = files.map_err(|error| format!("one of its rules is wrong: {error}"))?;
        let matches = Stores::<live::Matches>::open(self.matches)?.into();
        let partial_matches = Stores::<live::Matches>::open(self.partial_matches)?.into();
        let rules = live::UserRules::new(files).map_err(|error| error.to_string())?;
        let rules = live::UserRules { matches, partial_matches, ..rules };
        let study = live::IdentifyStudy {
            library: self.library.open()?,
            queries: self.queries.open()?,
            rules,
            tasks: self.tasks.open()?,
            waiting_labels: self.waiting_labels.open()?,
            input_hashes: Packed::new(&self.input_hashes),
            settings: self.settings.open()?,
            plan: self.plan.open()?,
            result,
            evaluation,
        };
        Ok(study.current_if(is_current).evaluation_current_if(is_evaluation_current))
    }
}

fn are_unknown(paths: &[String]) -> bool {
    paths.iter().all(String::is_empty)
}
