//! The cases of `fixtures/gpu-cases`.

use regex::Regex;

use super::*;

fn cases(need_sdk: bool) -> impl Iterator<Item = Value> {
    let lines = std::fs::read_to_string(fixture("gpu-cases/cases.jsonl")).unwrap();
    let cases: Vec<Value> = lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    cases
        .into_iter()
        .filter(move |case| (case["sdk"] == true) == need_sdk)
}

fn strings(value: &Value) -> Vec<&str> {
    value
        .as_array()
        .into_iter()
        .flatten()
        .map(|it| it.as_str().unwrap())
        .collect()
}

fn has_fields(kernel: &Value, expected: &Value) -> bool {
    expected
        .as_object()
        .unwrap()
        .iter()
        .all(|(key, value)| match value.as_array() {
            Some(range) => (range[0].as_u64()..=range[1].as_u64()).contains(&kernel[key].as_u64()),
            None => kernel[key] == *value,
        })
}

fn holds(case: &Value, report: &Value) -> bool {
    let (kernels, diagnostics) = (list(&report["kernels"]), list(&report["diagnostics"]));
    let text = format!("{report:#}");
    let matches = |pattern: &str| Regex::new(pattern).unwrap().is_match(&text);
    let mut expected = case["kernels"].as_array().into_iter().flatten();
    expected.all(|expected| kernels.iter().any(|kernel| has_fields(kernel, expected)))
        && (case["no_errors"] != true || diagnostics.iter().all(|it| it["severity"] != "error"))
        && strings(&case["codes"])
            .iter()
            .all(|code| diagnostics.iter().any(|it| it["code"] == *code))
        && strings(&case["says"]).into_iter().all(matches)
        && !strings(&case["never_says"]).into_iter().any(matches)
}

fn check(need_sdk: bool) {
    let failure = |case: Value| {
        let (name, flags) = (case["file"].as_str().unwrap(), strings(&case["args"]));
        let flags = if need_sdk {
            with_sdk(&flags)
        } else {
            flags.into_iter().map(String::from).collect()
        };
        let mut report = analyze_text(
            name,
            std::fs::read(fixture("gpu-cases").join(name)).unwrap(),
            &strs(&flags),
        );
        report["kernels"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|it| it["lines"] = Value::Null);
        (!holds(&case, &report)).then(|| format!("{case}\n  gives {report}\n"))
    };
    assert!(cases(need_sdk).count() > 5);
    let failures: String = cases(need_sdk).filter_map(failure).collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn the_cases_hold_with_the_usual_tools() {
    check(false);
}

#[test]
fn the_cases_hold_with_a_cuda_sdk() {
    check(true);
}
