//! The tool, as a user and a script see it.

use serde_json::Value;
use std::process::{Command, Output};

fn mathmux(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_mathmux"))
        .args(arguments)
        .env("MATHMUX_BLIS_PATH", "/nowhere")
        .output()
        .unwrap()
}

fn json(arguments: &[&str]) -> Value {
    let output = mathmux(&[arguments, &["--json"]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn info_lists_devices_and_explains_the_rest() {
    let text = |arguments| String::from_utf8(mathmux(arguments).stdout).unwrap();
    assert!(
        text(&["info"]).lines().all(|line| line.starts_with('[') || line.contains("ScaLAPACK on"))
    );
    assert!(
        text(&["info", "--verbose"])
            .contains("blis: /nowhere: MATHMUX_BLIS_PATH names a path that does not exist")
    );
    let info = json(&["info"]);
    assert_eq!(keys(&info["devices"][0]), ["kind", "libraries", "name", "selector"]);
    assert_eq!(keys(&info["rejected"][0]), ["backend", "path", "reason"]);
    assert_eq!(
        json(&["info", "--device", "Native"])["devices"],
        Value::from(vec![info["devices"][0].clone()])
    );
}

#[test]
fn a_bad_selector_is_an_error() {
    for (command, selector, complaint) in
        [("info", "tpu", "known ones"), ("check", "blis", "does not exist")]
    {
        let output = mathmux(&[command, "--device", selector]);
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8_lossy(&output.stderr).contains(complaint)
        );
    }
}

#[test]
fn check_counts_each_domain() {
    let rows = json(&["check", "--device", "native", "queue", "gemm"]);
    assert_eq!(rows.as_array().unwrap().len(), 2);
    assert_eq!(mathmux(&["check", "--device", "native", "gem"]).status.code(), Some(1));
    assert!(rows.as_array().unwrap().iter().any(|row| row["domain"] == "blas"));
    for row in rows.as_array().unwrap() {
        assert_eq!(keys(row), ["device", "domain", "failed", "passed", "skipped"]);
        assert!(
            row["passed"].as_u64() > Some(0) && row["failed"] == 0 && row["skipped"] == 0,
            "{row}"
        );
    }
}

#[test]
fn coverage_has_no_hole() {
    let rows = json(&["coverage"]);
    assert!(
        rows.as_array()
            .unwrap()
            .iter()
            .any(|row| row["routine"] == "gemm" && row["types"][3] == "c64")
    );
    for row in rows.as_array().unwrap() {
        assert_eq!(keys(row), ["device", "domain", "route", "routine", "types"]);
        assert_ne!(row["route"], "none", "{row}");
    }
}

#[test]
fn bench_times_the_cases_that_are_asked_for() {
    if mathmux::Queue::open("mkl, openblas").is_err() {
        let is_required = std::env::var("MATHMUX_TEST_REQUIRE").is_ok_and(|set| !set.is_empty());
        assert!(!is_required, "neither MKL nor OpenBLAS was found");
        let complaint = mathmux(&["bench", "--device", "cpu"]).stderr;
        return assert!(String::from_utf8_lossy(&complaint).contains("no peer"));
    }
    let rows = json(&["bench", "--device", "cpu", "getrs_batch n=4", "potrf n=3"]);
    let rows = rows.as_array().unwrap();
    assert_eq!(
        rows.iter().map(|row| &row["case"]).collect::<Vec<_>>(),
        ["potrf f64 n=3", "getrs_batch f64 n=4"]
    );
    assert_eq!(keys(&rows[0]), ["case", "device", "ours_ns", "peer", "peer_ns"]);
    assert!(
        rows.iter()
            .all(|row| row["ours_ns"].as_f64() > Some(0.0) && row["peer_ns"].as_f64() > Some(0.0))
    );

    let output = mathmux(&["bench", "--device", "cpu", "fft"]);
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("no case")
    );
}

#[test]
fn build_shim_says_what_stands_in_its_way() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mathmux"));
    let output = command.arg("build-shim").env("MATHMUX_SYCL_PATH", "/nowhere").output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert!(complaint.contains("the shim cannot be built:\n  sycl: "), "{complaint}");
}
