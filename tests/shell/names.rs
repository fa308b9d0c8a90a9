use stemma::{
    import::Content,
    sample::{Directory, Features, Sample, SampleFormat, add_samples},
};

use super::common::content;

fn report(path: &str, content: &str) -> Sample {
    let name = path.rsplit('/').next().unwrap().to_owned();
    Sample {
        key: content.into(),
        name,
        path: path.into(),
        sha256: content.into(),
        ..Sample::new(SampleFormat::Cape, &Features::default())
    }
}

fn collection(samples: Vec<Sample>) -> Vec<Sample> {
    let mut all = Vec::new();
    add_samples(&mut all, samples);
    all
}

fn ids(samples: &[Sample]) -> Vec<&str> {
    samples.iter().map(|sample| sample.id.as_str()).collect()
}

#[test]
fn colliding_names_grow_to_the_shortest_path_that_tells_them_apart() {
    let paths = ["x/1/reports/report.json", "x/2/reports/report.json", "x/3/report.json", "x/3/other.json"];
    let samples = collection(paths.iter().map(|path| report(path, path)).collect());
    assert_eq!(ids(&samples), ["1/reports/report.json", "2/reports/report.json", "3/report.json", "other.json"]);
}

#[test]
fn different_files_at_one_path_stay_apart_and_the_same_file_is_added_once() {
    let mut samples = collection(vec![report("a.exe", "1"), report("a.exe (2)", "9")]);
    add_samples(&mut samples, vec![report("a.exe", "1"), report("a.exe", "2")]);
    assert_eq!(ids(&samples), ["a.exe (1)", "a.exe (2)", "a.exe (2) (2)"]);
}

#[test]
fn records_with_one_id_are_both_kept() {
    let lines = "{\"id\": \"7\", \"attributes\": [\"a\"]}\n{\"id\": \"7\", \"attributes\": [\"b\"]}\n";
    let Ok(Content::Samples(samples)) = content("all.jsonl", lines) else { panic!() };
    let samples = collection(samples);
    assert_eq!(ids(&samples), samples.iter().map(|sample| format!("7 ({:.8})", sample.key)).collect::<Vec<_>>());
    assert!(Directory::new(&samples).find("7").is_err());
}

#[test]
fn a_row_finds_its_sample_by_any_name_unless_it_could_mean_two() {
    let mut samples = vec![report("a/report.json", "aa"), report("b/report.json", "bb"), report("Tool.exe", "cc")];
    samples[0].hashes = vec!["0f0f".into()];
    samples[2].hashes = vec!["0f0f".into()];
    let samples = collection(samples);
    let directory = Directory::new(&samples);
    for (name, found) in
        [("b\\report.json", &[1][..]), (" tool.EXE", &[2]), ("tool", &[2]), ("BB", &[1]), ("0F0F", &[0, 2]), ("z", &[])]
    {
        assert_eq!(directory.find(name).unwrap(), found, "{name}");
    }
    let message = directory.find("report.json").unwrap_err().to_string();
    assert!(message.contains("\"a/report.json\" or \"b/report.json\""), "{message}");
}
