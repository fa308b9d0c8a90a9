//! What the lessons say.

/// One of the six lessons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lesson {
    /// What a Bayesian network is.
    Network,
    /// Why data alone cannot orient some edges.
    Direction,
    /// No prior, an edge prior and an order prior.
    Priors,
    /// The paper's learning curves.
    Experiment,
    /// The same idea as a lineage.
    Programs,
    /// Questions about order, and seeing against doing.
    Causes,
}

/// One screen of a lesson.
#[derive(Debug, PartialEq, Eq)]
pub struct Step {
    /// Its point, in a line.
    pub heading: &'static str,
    /// What to look at.
    pub text: &'static str,
    /// The settings that it opens with, as a link writes them.
    pub(super) settings: &'static str,
}

impl Lesson {
    /// In the order that they are taught.
    pub const ALL: [Self; 6] =
        [Self::Network, Self::Direction, Self::Priors, Self::Experiment, Self::Programs, Self::Causes];

    /// From 1.
    pub fn number(self) -> usize {
        self as usize + 1
    }

    /// Its name.
    pub fn title(self) -> &'static str {
        match self {
            Self::Network => "A Bayesian network",
            Self::Direction => "What data cannot tell",
            Self::Priors => "Edge and order priors",
            Self::Experiment => "The paper's experiment",
            Self::Programs => "From variables to programs",
            Self::Causes => "Ask, then act",
        }
    }

    /// Its screens.
    pub fn steps(self) -> &'static [Step] {
        match self {
            Self::Network => NETWORK,
            Self::Direction => DIRECTION,
            Self::Priors => PRIORS,
            Self::Experiment => EXPERIMENT,
            Self::Programs => PROGRAMS,
            Self::Causes => CAUSES,
        }
    }
}

const NETWORK: &[Step] = &[
    Step {
        heading: "A network is arrows and small tables",
        text: "Each box is a question about a patient, and each arrow a direct influence. Each variable has a table of \
               its chances, given its parents. Here 18 numbers stand for all 256 kinds of patient.",
        settings: "",
    },
    Step {
        heading: "Evidence flows down the arrows",
        text: "This patient smokes. Lung cancer and bronchitis become likelier, and so do their symptoms. Tuberculosis \
               does not move.",
        settings: "seen=smoke:yes",
    },
    Step {
        heading: "It flows up them too",
        text: "Now we know only that the X-ray is positive. By Bayes' rule both of its causes become likelier, and so \
               does smoking.",
        settings: "seen=xray:yes",
    },
    Step {
        heading: "One cause explains away another",
        text: "We learn that the patient has tuberculosis. That accounts for the X-ray, and lung cancer falls back to \
               where it began. Two causes are independent until their common effect is seen.",
        settings: "seen=xray:yes,tub:yes",
    },
];

const DIRECTION: &[Step] = &[
    Step {
        heading: "Hide the arrows, and learn them from patients",
        text: "We draw patients from the network, and weigh every possible graph by how well it explains them. With 50 \
               rows, half of the true edges are missed.",
        settings: "rows=50",
    },
    Step {
        heading: "More rows find the links",
        text: "Each number is the probability of a link in either direction. Where two arrows meet, as at either and \
               dysp, explaining away leaves a trace in the data, and that fixes their direction.",
        settings: "rows=5000",
    },
    Step {
        heading: "Some directions never settle",
        text: "Reverse smoke → lung, or smoke → bronc, and the network describes exactly the same patients. No number \
               of rows can choose, so those curves level off where the prior puts them. Yet any doctor knows which \
               comes first.",
        settings: "rows=50000",
    },
];

const PRIORS: &[Step] = &[
    Step {
        heading: "Two ways to say what you know",
        text: "An edge prior says which arrows exist. An order prior says only what comes before what. Here the first \
               is told every true edge and the second only three tiers, yet it points the arrows as well.",
        settings: "rows=1000&lambda=2&beliefs=right",
    },
    Step {
        heading: "Tiers are not edges",
        text: "A real expert knows the tiers, and not the edges. An edge prior can take that only as \"each risk factor \
               causes each disease\". Held firmly, it invents edges.",
        settings: "rows=1000&lambda=10&beliefs=tiers",
    },
    Step {
        heading: "A needless belief about order does no harm",
        text: "Smoking has nothing to do with tuberculosis here. Believe firmly in that edge, and it appears. Believe \
               as firmly that smoking comes first, and the data still decides whether there is an edge.",
        settings: "rows=1000&lambda=10&beliefs=stray",
    },
    Step {
        heading: "A wrong order does harm",
        text: "The expert has it all backwards. Arrows turn round, and false edges appear, even with 50,000 rows. At \
               λ = 0.5, those rows win back what data can tell, and only that.",
        settings: "rows=1000&lambda=10&beliefs=backwards",
    },
];

const EXPERIMENT: &[Step] = &[
    Step {
        heading: "Follow every edge as the rows grow",
        text: "Each line is one possible edge, averaged over five trials. True edges should rise to 1, and the others \
               fall to 0. With no prior, reversed edges linger; with tiers, they fall (the paper's Fig. 2).",
        settings: "prior=domain",
    },
    Step {
        heading: "An oracle tells part of the truth",
        text: "For a random share of the pairs, it says whether there is an edge, or else only which end of a true \
               edge comes first. Change the prior and the share (Figs. 2 and 6).",
        settings: "prior=order&share=100",
    },
    Step {
        heading: "Sample graphs in place of orders",
        text: "The paper's comparator walks among DAGs. It can take beliefs about edges, but none about order (Fig. 3).",
        settings: "prior=edge-dags&share=100",
    },
    Step {
        heading: "Count what is found",
        text: "An edge is found when its probability reaches 0.5. Bars are standard errors over the trials. Edge priors \
               help most when rows are few; order priors remove reversed edges (Figs. 4 and 5).",
        settings: "share=100",
    },
];

const PROGRAMS: &[Step] = &[
    Step {
        heading: "Let each program be a variable",
        text: "A row is now a feature of code, which a program has or lacks. A child keeps most of its parents' \
               features and gains a few. So this made-up family's history is a Bayesian network.",
        settings: "rows=1000&lambda=1000",
    },
    Step {
        heading: "Code tells who is related, and dates tell who came first",
        text: "Without dates the links are found, but the code cannot tell where the history starts. Dates are an \
               order prior: they name no parent, and yet they turn the arrows.",
        settings: "rows=1000&lambda=1000",
    },
    Step {
        heading: "Dates can be forged",
        text: "One program claims to be the oldest. At the paper's λ of 1000 the lie is obeyed. Stemma's own lineage \
               model weighs each date against the code, and marks the ones that look forged.",
        settings: "rows=1000&lambda=1000",
    },
];

const CAUSES: &[Step] = &[
    Step {
        heading: "Ask what the rows cannot tell",
        text: "The rows leave some links without a direction. Each question is ranked by how many of those its answer \
               would settle. Answer as a doctor would, and watch the arrows.",
        settings: "rows=20000",
    },
    Step {
        heading: "Seeing is not doing",
        text: "A patient who is seen to have bronchitis probably smokes, so cancer is likelier too. Give a patient \
               bronchitis, and the arrow into it is cut: only the breathing changes.",
        settings: "seen=bronc:yes",
    },
    Step {
        heading: "That is why direction matters",
        text: "Smoking has no parent here, so seeing it and setting it agree. With its arrow to cancer reversed, the \
               network would fit the rows as well, and would say that giving up does not prevent cancer.",
        settings: "seen=smoke:no",
    },
];
