//! The lines, roles, elements and cures of loops in each language.

use serde_json::json;

use super::*;

#[test]
fn a_reduction_names_its_cause_and_a_cure_whose_figure_is_true() {
    for (compiler, elements) in [(CLANG, 32), (GCC, 8)] {
        let slow = &analyze_text("dot.c", DOT, &compiler)["loops"][0];
        assert_eq!(
            (&slow["role"], &slow["cycles_per_element"]),
            (&json!("main"), &json!(3.0))
        );
        assert_eq!(
            (&slow["first_line"], &slow["last_line"]),
            (&json!(3), &json!(4))
        );
        let cure = &slow["trials"][0];
        assert_eq!(cure["cures"], json!(["reassociation", "processor"]));

        let flags = cure["flags"].as_array().unwrap().iter();
        let flags = flags.flat_map(|flag| ["-p", flag.as_str().unwrap()]);
        let fast = &analyze_text("dot.c", DOT, &Vec::from_iter(flags.chain(compiler)))["loops"][0];
        assert_eq!(fast["cycles_per_element"], cure["cycles_per_element"]);
        assert_eq!(
            (&fast["elements"], &fast["lanes"]),
            (&json!(elements), &json!(8))
        );
        assert_eq!(fast["trials"], json!([]));
    }
}

#[test]
fn restrict_is_named_with_the_compilers_reason_where_aliasing_stops_it() {
    let text = "void pick(int *out, const int *table, const int *index, long n) {\n\
                for (long i = 0; i < n; i++)\n*out += table[index[i]];\n}\n";
    for compiler in [CLANG, GCC] {
        let found = &analyze_text("a.c", text, &compiler)["loops"][0];
        assert!(
            found["not_vectorised"].as_str().unwrap().len() > 10,
            "{found}"
        );
        let trials = found["trials"].as_array().unwrap();
        assert!(
            trials.iter().any(|it| it["cures"][0] == "restrict"),
            "{trials:?}"
        );
    }
}

#[test]
fn a_scalar_copy_is_a_remainder_after_the_main_loop_and_a_fallback_beside_it() {
    let text = "void add(double *a, double *b, long n, long m) {\nfor (long j = 0; j < m; j++)\n\
                for (long i = 0; i < n; i++)\na[j * n + i] += b[i];\n}\n";
    for (compiler, other) in [(GCC, "fallback"), (CLANG, "remainder")] {
        let file = analyze_text("a.c", text, &compiler);
        let (main, others) = loops(&file).split_first().unwrap();
        assert_eq!(
            (&main["role"], &main["first_line"]),
            (&json!("main"), &json!(3))
        );
        assert!(
            !others.is_empty() && others.iter().all(|it| it["role"] == other),
            "{others:?}"
        );
    }
}

#[test]
fn loops_are_found_through_templates_algorithms_and_lambdas() {
    for (compiler, copies) in [(GCC, 1), (CLANG, 2)] {
        let expected = [
            ("total_of_ints 7-8", 4),
            ("total_of_longs 7-8", 2),
            ("accumulated 15-15", 4),
            ("scale_rows 20-20", 4),
            ("unused 26-27", 2),
        ];
        let expected = expected.map(|(place, lanes)| format!("{place} {}", lanes * copies));
        assert_eq!(
            main_loops(&analyze_fixture("library.cpp", &compiler)),
            expected
        );
    }
}

#[test]
fn a_loop_that_became_a_call_says_so() {
    let project = Project::default();
    project.write(
        "a.c",
        "void f(char *x, int n) {\nfor (int i = 0; i < n; i++) x[i] = 0;\n}",
    );
    let text = String::from_utf8(project.run(&["analyze", "."]).stdout).unwrap();
    assert!(
        text.contains("a.c:2: The compiler made this loop a call of `memset`"),
        "{text}"
    );
}

#[test]
fn rust_iterators_count_on_the_users_lines() {
    let file = analyze_fixture("iterators.rs", &[]);
    let places = main_loops(&file);
    let places = Vec::from_iter(places.iter().map(|it| it.rsplit_once(' ').unwrap().0));
    let expected = ["dot 5-5", "sum 10-12", "add_rows 18-20", "count_down 27-30"];
    assert_eq!(places, expected.map(|it| format!("iterators::{it}")));
    // How far rustc unrolls depends on its release, and a sum in order costs the same anyhow.
    let sum = loops(&file)
        .iter()
        .find(|it| it["first_line"] == 10)
        .unwrap();
    assert_eq!(sum["cycles_per_element"], 3.0);
    assert!(sum["not_vectorised"].as_str().unwrap().contains("reorder"));
    assert_eq!(file["loops"][0]["lanes"], 4);
    assert_eq!(file["loops"][0]["trials"][0]["cures"], json!(["processor"]));
}

#[test]
fn fortran_has_loops_in_do_and_in_statements_on_arrays() {
    let file = analyze_fixture("arrays.f90", &[]);
    assert_eq!(
        main_loops(&file),
        ["axpy 7-9 2", "scale_columns 16-16 4", "total 23-23 4"]
    );
    let fixed = "C     A comment.\n      SUBROUTINE S(N, X)\n      REAL X(N)\n      DO 10 I = 1, N\n\
                 \x20       X(I) = X(I) * 2\n   10 CONTINUE\n      END\n";
    assert_eq!(main_loops(&analyze_text("s.F", fixed, &[])), ["s 4-6 4"]);
}

#[test]
fn a_host_program_has_figures_for_its_kernels_and_for_its_loops() {
    let kernel = "__kernel void one(__global float *x) { x[0] = 1; }";
    let c = format!("const char *source = R\"({kernel})\";\n{DOT}");
    let rust = format!(
        "pub const SOURCE: &str = r#\"{kernel}\"#;\npub fn sum(x: &[f32]) -> f32 {{\n\n\
         x.iter().sum()\n}}\n"
    );
    for (name, text) in [("host.cpp", &c), ("host.rs", &rust)] {
        let file = analyze_text(name, text, &["--gpu", "gfx90a"]);
        assert_eq!(file["kernels"][0]["name"], "one", "{file}");
        let found = &file["loops"][0];
        assert_eq!(
            (&found["first_line"], &found["cycles_per_element"]),
            (&json!(4), &json!(3.0))
        );
    }
    let needs_sdk = format!("#include <absent/cl.h>\ncl_context context;\n{c}");
    let file = analyze_text("host.c", &needs_sdk, &["--gpu", "gfx90a"]);
    assert_eq!(file["kernels"][0]["name"], "one");
    assert_eq!(file["diagnostics"], json!([]));
}

#[test]
fn each_isa_is_compiled_for_and_intrinsics_need_no_flag() {
    let file = analyze_text("dot.c", DOT, &["--cpu", "neoverse-v2", "-p", "-ffast-math"]);
    let mains = loops(&file).iter().filter(|it| it["role"] == "main");
    let mains = Vec::from_iter(mains.map(|it| format!("{} {}", it["cpu"], it["lanes"])));
    assert_eq!(mains, ["\"znver3\" 4", "\"neoverse-v2\" 4"]);

    let text = "#include <immintrin.h>\nvoid twice(float *x, long n) {\nfor (long i = 0; i < n; i += 8)\n\
                _mm256_storeu_ps(x + i, _mm256_add_ps(_mm256_loadu_ps(x + i), _mm256_set1_ps(1)));\n}\n";
    let file = analyze_text("a.c", text, &GCC);
    assert_eq!(main_loops(&file), ["twice 3-4 1"]);
    assert_eq!(
        file["loops"][0]["build_options"],
        json!(["-O3", "-march=znver3"])
    );
}

#[test]
fn a_part_of_a_split_loop_is_only_a_lower_bound() {
    let text = "void f(float *restrict a, float *restrict e, int n) {\nfor (int i = 1; i < n; i++) {\n\
                a[i] += 2;\ne[i] = e[i - 1] * e[i - 1];\n}\n}\n";
    let file = analyze_text("a.c", text, &GCC);
    assert_eq!(main_loops(&file), ["f 2-5 4", "f 2-5 1"]);
    assert_eq!(file["loops"][0]["caveats"], json!(["split-loop"]));
}

#[test]
fn a_loop_of_openmp_stands_on_its_own_lines() {
    for pragma in ["simd", "parallel for", "parallel for simd safelen(64)"] {
        let text = format!(
            "void f(float *a, long n) {{\n#pragma omp {pragma}\nfor (long i = 0; i < n; i++)\na[i] += 1;\n}}\n"
        );
        for compiler in [GCC, CLANG] {
            let file = analyze_text("a.c", &text, &[&compiler[..], &["-p", "-fopenmp"]].concat());
            let found = &file["loops"][0];
            assert_eq!(
                (&found["function"], &found["first_line"], &found["lanes"]),
                (&json!("f"), &json!(3), &json!(4)),
                "{pragma} {compiler:?}"
            );
        }
    }
    let text = "subroutine f(a, n)\nreal a(n)\n!$omp parallel do\ndo i = 1, n\na(i) = a(i) + 1\nend do\nend\n";
    assert_eq!(
        main_loops(&analyze_text("a.f90", text, &["-p", "-fopenmp"])),
        ["f 4-6 4"]
    );
}

#[test]
fn the_hint_says_when_its_loop_needs_a_stride_of_one() {
    let project = Project::default();
    project.write(
        "a.c",
        "void f(float *a, long n, long by) {\nfor (long i = 0; i < n; i++) a[i * by] += 1;\n}",
    );
    for compiler in [GCC, CLANG] {
        let output = project.run(&[&["analyze", "a.c", "--cpu=znver3"], &compiler[..]].concat());
        let text = String::from_utf8(output.stdout).unwrap();
        let hint = text.lines().nth(1).unwrap();
        assert!(
            hint.contains("4 lanes") && hint.contains("if stride is 1"),
            "{text}"
        );
    }
}

#[test]
fn the_loops_behind_one_call_are_not_taken_for_copies_of_each_other() {
    let project = Project::default();
    let helper = "static inline int sums(const int *x, long n, int by) {\nint s = 0;\n\
                  if (by == 1) for (long i = 0; i < n; i++) s = s * s + x[i];\n\
                  else for (long i = 0; i < n; i++) s = s * s - x[4 * i];\nreturn s;\n}\n";
    project.write("helper.h", helper);
    project.write(
        "a.c",
        "#include \"helper.h\"\nint f(int *x, long n, int by) { return sums(x, n, by); }\n",
    );
    let file = analyze(
        &project,
        "a.c",
        &["--set=compiler=clang", "-p", "-fno-unroll-loops"],
    );
    assert_eq!(main_loops(&file), ["f 2-2 1", "f 2-2 1"]);
}

#[test]
fn an_outer_loop_counts_its_own_iterations_once_its_inner_one_is_unrolled() {
    let project = Project::default();
    let text = "void f(float *restrict a, float *restrict b, long n) {\nfor (long i = 0; i < n; i++)\n\
                for (int j = 0; j < 32; j++)\na[32 * i + j] += b[32 * i + j] * i;\n}\n";
    project.write("a.c", text);
    assert_eq!(main_loops(&analyze(&project, "a.c", &GCC)), ["f 2-4 1"]);
    let output = project.run(&["analyze", "a.c", "--cpu=znver3", "--set=compiler=gcc"]);
    assert!(String::from_utf8_lossy(&output.stdout).contains("cy/iter, vector"));
}

#[test]
fn an_inlined_do_loop_stands_on_its_own_lines() {
    let text = "static void halve(short *p, unsigned n) {\ndo {\n*--p >>= 1;\n} while (--n);\n}\n\
                void f(short *p, unsigned n) { halve(p, n); }\n";
    for compiler in [GCC, CLANG] {
        let found = &analyze_text("a.c", text, &compiler)["loops"][0];
        assert_eq!(found["first_line"], 2, "{found}");
        assert_eq!(found["inlined_at"], 6);
    }
}
