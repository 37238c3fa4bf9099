//! T4, the format in which autotuners share their results.

use serde_json::{Value, json};

use crate::analysis::sweep::{self, Row, Setback};
use crate::cli::output::escape;
use crate::measure::kernels::Fault;

pub(super) fn document(results: Vec<Value>) -> String {
    let document = json!({
        "schema_version": "1.0.0",
        // Kernel Tuner and the public results spell it so.
        "metadata": {"timeunit": "miliseconds"},
        "results": results,
    });
    escape::json(format!("{document:#}\n"))
}

pub(super) fn result(row: &Row) -> Value {
    // A failure has Kernel Tuner's word for it in place of its time.
    let (invalidity, failure) = match &row.setback {
        None => ("correct", ""),
        Some(Setback::Compiler(_) | Setback::NoKernel) => ("compile", "CompilationFailedConfig"),
        Some(Setback::Fault(Fault::Refused(_)) | Setback::Hopeless { .. }) => {
            ("constraints", "InvalidConfig")
        }
        Some(Setback::Fault(Fault::Hung { .. })) => ("timeout", "RuntimeFailedConfig"),
        Some(Setback::Mismatch(_) | Setback::Fault(Fault::OutOfBounds { .. })) => {
            ("correctness", "RuntimeFailedConfig")
        }
        Some(_) => ("runtime", "RuntimeFailedConfig"),
    };
    let timing = row.timing.as_ref().filter(|_| row.setback.is_none());
    let time = timing.map_or(failure.into(), |timing| Value::from(timing.time_ms));
    let mut measurements = vec![json!({"name": "time", "value": time, "unit": "ms"})];
    for (name, rate) in [
        ("GFLOP/s", timing.and_then(|it| it.gflops)),
        ("GB/s", timing.and_then(|it| it.gbytes_per_second)),
    ] {
        measurements.extend(rate.map(|rate| json!({"name": name, "value": rate, "unit": name})));
    }
    let mut configuration = typed(row.combination.values());
    if !row.combination.options.is_empty() {
        configuration["options"] = row.combination.options.clone().into();
    }
    json!({
        "configuration": configuration,
        "device": row.target(),
        "times": timing.map_or(json!({}), |timing| json!({"runtimes": timing.times_ms})),
        "invalidity": invalidity,
        "correctness": u8::from(row.setback.is_none()),
        "measurements": measurements,
        "objectives": ["time"],
    })
}

/// Names and values as an object, with numbers as numbers.
pub(super) fn typed<'a>(pairs: impl IntoIterator<Item = &'a (String, String)>) -> Value {
    let value = |text: &String| match sweep::Value::of_number(text) {
        Some(sweep::Value::Whole(whole)) => {
            i64::try_from(whole).map_or(text.clone().into(), Value::from)
        }
        Some(sweep::Value::Real(real)) => real.into(),
        _ => text.clone().into(),
    };
    Value::Object(
        pairs
            .into_iter()
            .map(|(name, text)| (name.clone(), value(text)))
            .collect(),
    )
}
