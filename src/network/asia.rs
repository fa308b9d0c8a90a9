//! The chest clinic of Lauritzen and Spiegelhalter (Journal of the Royal Statistical Society B 50, 1988), and what
//! Oyen, Anderson, Sentz and Anderson-Cook (2017, section 5.1) believe about its order.

use itertools::Itertools;

use super::{Network, Variable};

/// What it is, for one who has never met it.
pub const ABOUT: &str = "Asia is a made-up chest clinic (Lauritzen and Spiegelhalter, 1988). A visit to Asia can bring \
    tuberculosis (tub). Smoking can bring lung cancer and bronchitis (bronc). Tuberculosis or cancer (either) shows on \
    an X-ray, and all three diseases cause shortness of breath (dysp).";

/// The risk factors, the diseases and the symptoms.
pub const TIERS: [&[&str]; 3] = [&["asia", "smoke"], &["tub", "lung", "bronc", "either"], &["xray", "dysp"]];

/// Each variable's name, meaning and parents, and the chance of "yes" in each row of its table.
const CLINIC: [(&str, &str, &[usize], &[f64]); 8] = [
    ("asia", "Visit to Asia", &[], &[0.01]),
    ("tub", "Tuberculosis", &[0], &[0.05, 0.01]),
    ("smoke", "Smoking", &[], &[0.5]),
    ("lung", "Lung cancer", &[2], &[0.1, 0.01]),
    ("bronc", "Bronchitis", &[2], &[0.6, 0.3]),
    ("either", "TB or cancer", &[1, 3], &[1.0, 1.0, 1.0, 0.0]),
    ("xray", "Positive X-ray", &[5], &[0.98, 0.05]),
    ("dysp", "Dyspnoea", &[4, 5], &[0.9, 0.8, 0.7, 0.1]),
];

/// The network, with the short names that the literature uses.
pub fn network() -> Network {
    let variables = CLINIC.map(|(name, _, parents, chances)| Variable {
        name: name.to_owned(),
        states: vec!["yes".to_owned(), "no".to_owned()],
        parents: parents.to_vec(),
        // In hundredths, so that the complement of 0.9 is written as 0.1.
        table: chances.iter().flat_map(|&yes| [yes, (100.0 - 100.0 * yes).round() / 100.0]).collect(),
    });
    Network::new(variables.into()).expect("Asia is a network")
}

/// What each variable of [`network`] means, in a few words.
pub fn meanings() -> [&'static str; 8] {
    CLINIC.map(|(_, meaning, ..)| meaning)
}

/// The paper's domain prior: for every ordered pair of positions `(i, j)`, the belief that `i` comes before `j`.
///
/// It is not quite [`TIERS`]. Nothing precedes a risk factor and a symptom precedes nothing, even within a tier, and
/// a risk factor before a symptom is left at 0.5. So the two beliefs of a pair need not sum to one.
pub fn domain_beliefs() -> Vec<(usize, usize, f64)> {
    let tier = CLINIC.map(|(name, ..)| TIERS.iter().position(|tier| tier.contains(&name)));
    let belief = |from: usize, to: usize| match (tier[from], tier[to]) {
        (_, Some(0)) | (Some(2), _) => 0.0,
        (Some(0), Some(1)) | (Some(1), Some(2)) => 1.0,
        _ => 0.5,
    };
    let pairs = (0..CLINIC.len()).cartesian_product(0..CLINIC.len());
    pairs.filter(|(from, to)| from != to).map(|(from, to)| (from, to, belief(from, to))).collect()
}
