//! Each reader on a small profile whose sums are known, and on any input.

use std::io::{Cursor, Write};
use std::path::Path;

use super::problem::Result;
use super::*;

const CALLGRIND: &str = "# callgrind format
creator: callgrind-3.19.0
positions: instr line
events: Ir D1mr
summary: 60 9

ob=(1) /bin/a
fl=(1) /src/a.c
fn=(1) main
0x10 5 30
+4 +1 20 9
cfi=(2) /src/b.h
cfn=(2) dot
calls=3 0x80 40
* * 900
jcnd=1/2 -4 -1
* *
* * 1
fi=(2)
+2 40 7
fn=(2)
0x80 5 2
totals: 60 9
";

const NSIGHT: &str = r##"==PROF== Connected
"File Path","C:\src\k.cu"
"Function Name","k(float *)"
"Line No","Source","Address","Source","Instructions Executed","# Samples","Avg. Threads Executed","stall_long_sb"
"12","y[i] = x[i];","-","-","1,064","90","576","80"
"","","0x50","      LDG.E R2, [R2.64]","64","90","32","80"
"","","...","...","-","-","-","-"
"13","puts("a","b");","-","-","64","10","32",""
"##;

const SAMPLES: &str = r#""Sample_Timestamp","Exec_Mask","Instruction","Instruction_Comment","Wave_Issued_Instruction","Stall_Reason"
1000,18446744073709551615,"s_waitcnt lgkmcnt(0)","/src/k.hip:12",0,"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT"
1001,1,"s_waitcnt lgkmcnt(0)","/src/k.hip:12",0,"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT"
1003,1,"v_add_f32 v0, v1, v2","/src/k.hip:13",1,"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_BARRIER_WAIT"
1003,1,"s_endpgm","",1,""
"#;

const TRACE: &str = r#"CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source
1,4096,"; _Z1kPf",0,0,0,0,"k(float*)"
1,4096,"s_barrier",8,400,360,0,"/inc/hip.h:70 -> /inc/hip.h:80 -> /src/k.hip:12"
1,4100,"v_mov_b32 v0, 0",8,100,0,3,"/src/k.hip:13"
"#;

const SAMPLES_AS_JSON: &str = r#"{"rocprofiler-sdk-tool":[{"buffer_records":{"pc_sample_host_trap":[
{"record":{"timestamp":5},"inst_index":0},{"record":{"timestamp":6},"inst_index":0},{"record":{},"inst_index":-1}],
"pc_sample_stochastic":[{"record":{"wave_issued":0,"snapshot":{"stall_reason":"ALU_DEPENDENCY"}},"inst_index":1}]},
"strings":{"pc_sample_instructions":["s_waitcnt vmcnt(0)","v_exp_f32 v0, v0"],"pc_sample_comments":["k.hip:9","k.hip:10"]}}]}"#;

const STATISTICS: &str = "kernel line : count latency dram_traffic smem_bk_conflicts smem_warp \
gmem_access_generated gmem_warp exposed_latency warp_divergence
my k.ptx 7 : 64 100 0 16 2 0 0 0 0 
my k.ptx 4 : 64 300 4 0 0 64 2 0 0 
";

const LOG: &str = "CFLog00: 4 64 7 32 \nCFLog01: 0 0 \nglobalcyclecount: 500\n\
cflog00: 7 32 \nCFLog01: 7 32 \nglobalcyclecount: 500\n";

const PTX: &str = ".file 1 \"/ci/k.cu\"\n.loc 1 12 5\n\nld.global.f32 %f1, [%rd1];\n.loc 1 13 1\n\
.loc 2 70 3, function_name $L__info_string0, inlined_at 1 13 1\nld.shared.f32 %f2, [%r1];\n.file 2 \"cuda.h\"\n";

const ANNOTATED: &str =
    " Percent |\tSource code & Disassembly of a for cycles:u (200 samples, percent: local period)
         : 5    0000000000001180 <dot>:
   25.00 :   1184:   movss  (%rsi),%xmm1 // a.c:5
   75.00 :   1188:   jne    1184 <dot+0x4>
";

const REPORT: &str = "# Samples: 1K of event 'cycles'\n# Overhead  Samples  Source:Line\n\
51.52%  34  dot.c:5\n48.48%  32  ??:0\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<Profile> {
    format::read(Cursor::new(bytes), Path::new("/nowhere/profile"))
}

/// Each line of the file as `LINE=COUNT/PERCENT`, with its main cause.
fn lines(profile: &Profile, path_end: &str) -> String {
    let file = profile
        .files
        .iter()
        .find(|file| file.path.ends_with(path_end))
        .unwrap();
    let line = |(line, counts)| {
        let cause = profile
            .causes(counts)
            .first()
            .map(|cause| format!(" {cause:.2?}"));
        let percent = 100.0 * profile.share(counts);
        format!(
            "{line}={}/{percent:.0}{}",
            profile.main_count(counts),
            cause.unwrap_or_default()
        )
    };
    Vec::from_iter(file.lines.iter().map(line)).join(", ")
}

fn gzip_members(text: &str) -> Vec<u8> {
    let member = |line: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(line.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    text.split_inclusive('\n').flat_map(member).collect()
}

#[test]
fn each_format_gives_its_sums_however_it_was_saved() {
    for (text, file, expected) in [
        (CALLGRIND, "a.c", "5=32/53, 6=21/35 FirstLevelMisses"),
        (CALLGRIND, "b.h", "40=7/12"),
        (NSIGHT, "k.cu", "12=90/90 Stall(Memory, 0.89), 13=10/10"),
        (
            SAMPLES,
            "k.hip",
            "12=2/50 Stall(SharedOrScalarMemory, 1.00), 13=1/25",
        ),
        (TRACE, "k.hip", "12=400/80 Stall(Barrier, 1.00), 13=100/20"),
        // Line 80 only inlines line 70.
        (TRACE, "hip.h", "70=400/80 Stall(Barrier, 1.00), 80=0/0"),
        (
            SAMPLES_AS_JSON,
            "k.hip",
            "9=2/50 Stall(Memory, 1.00), 10=1/25 Stall(Dependency, 1.00)",
        ),
        (
            STATISTICS,
            "my k.ptx",
            "4=300/75 ScatteredRequests(32.00), 7=100/25 BankConflict(8.00)",
        ),
        (LOG, "", "4=64/40, 7=96/60"),
        (ANNOTATED, "a.c", "5=200/100"),
        (ANNOTATED, "profile", "3=50/25, 4=150/75"),
        (
            &format!("{ANNOTATED}Sorted summary for file a\n   50.00 a.c:5\n"),
            "a.c",
            "5=200/100",
        ),
        (REPORT, "dot.c", "5=34/52"),
    ] {
        let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf_16 = from_windows
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [
            Vec::from(text),
            text.trim_end().into(),
            from_windows.into(),
            utf_16,
            gzip_members(text),
        ] {
            assert_eq!(lines(&read(bytes).unwrap(), file), expected);
        }
    }
}

#[test]
fn samples_keep_their_times() {
    let profile = read(LOG).unwrap();
    let over_time = profile.files[0]
        .lines
        .values()
        .map(|counts| profile.shares_over_time(counts));
    assert_eq!(
        Vec::from_iter(over_time),
        [[64.0 / 96.0, 0.0], [32.0 / 96.0, 1.0]]
    );
}

#[test]
fn a_simulators_counts_go_through_the_line_table_of_its_ptx() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("gpgpu_inst_stats.txt");
    let folded =
        |text| with_source_lines(&read(text).unwrap(), &path, Path::new("/nowhere/k.cu")).unwrap();
    assert_eq!(
        folded(STATISTICS).gap,
        Some(Gap::MissingPtx(Some("my k.ptx".into())))
    );
    for name in ["my k.ptx", "other.ptx"] {
        std::fs::write(folder.path().join(name), PTX).unwrap();
    }
    assert_eq!(
        lines(&folded(STATISTICS), "k.cu"),
        "12=300/75 ScatteredRequests(32.00), 13=100/25 BankConflict(8.00)"
    );
    assert_eq!(folded(LOG).gap, Some(Gap::SeveralPtxFiles));
    std::fs::write(&path, STATISTICS).unwrap();
    assert_eq!(lines(&folded(LOG), "k.cu"), "12=64/40, 13=96/60");
    assert_eq!(lines(&folded(LOG), "cuda.h"), "70=96/60");
}

#[test]
fn a_bad_file_is_named_for_what_it_is() {
    let problem = |bytes: &[u8]| read(bytes).unwrap_err();
    for (text, cut_before) in [
        (CALLGRIND, "totals"),
        (NSIGHT, "64\",\"10"),
        (SAMPLES, ",1,\"s_endpgm"),
        (TRACE, "k.hip:13"),
        (SAMPLES_AS_JSON, "\"strings"),
        (STATISTICS, "64 2"),
        (ANNOTATED, "\n   75"),
    ] {
        assert_eq!(
            problem(&text.as_bytes()[..text.find(cut_before).unwrap()]),
            Problem::CutOff,
            "{text}"
        );
    }
    let log = gzip_members(LOG);
    assert_eq!(problem(&log[..log.len() - 12]), Problem::CutOff);
    assert_eq!(
        problem(CALLGRIND.replace("+4 +1", "+4 x").as_bytes()),
        Problem::Damaged { line: Some(11) }
    );
    let browsed = "Percent\n      0000000000001180 <dot>:\n 100.00    nop\n".repeat(2);
    assert_eq!(
        problem(browsed.as_bytes()),
        Problem::PercentagesOfEachFunction
    );
    assert_eq!(
        lines(&read_listing(&browsed, Path::new("own")).unwrap(), "own"),
        "3=100/100, 6=100/100"
    );
    assert_eq!(problem(b"name,time\nk,1\n"), Problem::UnknownFormat);
    assert_eq!(
        problem(b"\"Kernel Name\",\"k\",\n\"Address\",\"Source\"\n"),
        Problem::WrongNsightExport
    );
    assert_eq!(
        problem(STATISTICS.lines().next().unwrap().as_bytes()),
        Problem::NoCounts
    );
}

/// No line has more than the whole, and nothing that is shown of it fails.
fn holds_together(bytes: &[u8]) {
    let Ok(profile) = read(bytes) else { return };
    for counts in profile.files.iter().flat_map(|file| file.lines.values()) {
        assert!((0.0..=1.0 + 1e-9).contains(&profile.share(counts)));
        assert!(
            profile
                .shares_over_time(counts)
                .iter()
                .all(|share| (0.0..=1.0 + 1e-9).contains(share))
        );
        assert!(profile.causes(counts).len() <= 20);
        assert!(profile.events(counts).next().is_some() || !counts.inlined.is_empty());
    }
}

#[test]
fn fuzz_text_profiles() {
    let seeds = [
        CALLGRIND,
        NSIGHT,
        SAMPLES,
        TRACE,
        SAMPLES_AS_JSON,
        STATISTICS,
        LOG,
        ANNOTATED,
        REPORT,
    ];
    crate::fuzzing::check(&seeds, |text| holds_together(text.as_bytes()));
}

/// A recording of one event with an address, a process, a time and a period, as a file or a pipe has it.
fn perf_data(is_piped: bool) -> Vec<u8> {
    let words = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let record =
        |kind: u64, body: Vec<u8>| [words(&[kind | (8 + body.len() as u64) << 48]), body].concat();
    let attribute = words(&[1 | 64 << 32, 0, 1000, 0x107, 0, 0, 0, 0]);
    let records = [
        record(9, words(&[0x1010, 7 | 7 << 32, 50, 300])),
        record(
            1,
            [
                words(&[7 | 7 << 32, 0x1000, 0x100, 0]),
                b"/nowhere/a\0\0\0\0\0\0".into(),
            ]
            .concat(),
        ),
        record(7, words(&[8 | 7 << 32, 8 | 7 << 32, 55])),
        record(9, words(&[0x1020, 8 | 8 << 32, 60, 100])),
    ]
    .concat();
    let header = match is_piped {
        true => [words(&[16]), record(64, attribute)].concat(),
        false => [
            words(&[
                104,
                80,
                104,
                80,
                184,
                records.len() as u64,
                0,
                0,
                0,
                0,
                0,
                0,
            ]),
            attribute,
            words(&[0, 0]),
        ]
        .concat(),
    };
    [b"PERFILE2".into(), header, records].concat()
}

#[test]
fn perf_data_is_read_whole_or_not_at_all() {
    for bytes in [perf_data(false), perf_data(true)] {
        let profile = read(&bytes).unwrap();
        let totals = Vec::from_iter(profile.events(&profile.total).map(|(_, _, count)| count));
        assert_eq!(totals, [2.0, 400.0]);
        assert_eq!(profile.gap, Some(Gap::MissingProgram("/nowhere/a".into())));
        assert_eq!(
            read(&bytes[..bytes.len() - 9]).unwrap_err(),
            Problem::CutOff
        );
    }
}

#[test]
fn fuzz_binary_profiles() {
    crate::fuzzing::check_bytes(
        &[perf_data(false), perf_data(true), gzip_members(LOG)],
        holds_together,
    );
}

#[test]
fn a_mapping_with_too_long_a_build_id_is_damage() {
    let header = 10u64 | 1 << (32 + 14) | 80 << 48;
    let mut record = [&header.to_le_bytes()[..], &[0; 72]].concat();
    record[8 + 32] = 21;
    let problem = read([perf_data(true), record].concat()).unwrap_err();
    assert_eq!(problem, super::problem::DAMAGED);
}
