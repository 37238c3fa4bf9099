//! Any text, read as uops.info's XML and as a model file, gives a core that can cost a loop.

use super::model::Model;
use super::{Spread, import, known, user};
use crate::asm::{self, Isa, Syntax};

const SEEDS: [&str; 4] = [
    r#"<root><instruction asm="ADD" string="ADD (R64, M64)">
<operand idx="1" type="reg" r="1" w="1" width="64">RAX,RCX</operand>
<operand idx="2" type="mem" r="1" width="64"/><operand idx="3" type="flags" suppressed="1"/>
<architecture name="SKX"><IACA uops="1" ports="1*p1" latency="9"/>
<measurement TP_loop="2.00" uops="2" uops_retire_slots_indexed="3" ports="1*p0156+1*p23">
<latency start_op="1" target_op="1" cycles="2" cycles_same_reg="0"/>
<latency start_op="2" target_op="3" cycles_addr="8" cycles_addr_is_upper_bound="1"/>
</measurement></architecture></instruction></root>"#,
    r#"<root><instruction asm="VDIVPD" string="VDIVPD (ZMM, K, ZMM, ZMM)" mask="1" zeroing="0">
<operand idx="1" type="reg" width="512"/><operand idx="2" type="reg" opmask="1">K1,K2</operand>
<operand idx="3" type="reg" width="512"/><operand idx="4" type="reg" width="512"/>
<architecture name="SKX"><measurement uops="3" ports="2*p0+1*p05" div_cycles="16">
<latency start_op="3" target_op="1" max_cycles="23"/></measurement></architecture>
</instruction></root>"#,
    "kernel-lens model 1\ncores skx zen4\nsource my timing\nports Extra\n\
     set issue-width=4 window=224 schedulers=p0+p1:32,p5:16 store-commit=Extra split-load=1\n\
     vdivpd {y|z}mm,* +masked : ports=p0,Extra:5 latency=13,flags:1 waits=0 wide=yes\n\
     add r64,* -stores !adc : slots+=1 ports+=p1:0.5 pair=1>0:2,flags>0:none leads=logic\n\
     vaddp? : beside-wide=p1>p5 load=7 reload=4 memory=p2+p3 alone=yes\n",
    "kernel-lens model 1\n# In order.\ncores aarch64\nset window=0 fetch-width=2 taken-branch=2\n\
     fmla v.2d,* : latency=4 late=0:2@fma group=fma associative=yes\n\
     ld1 {v.{4s|2d}},* : result=address:1 ports=? estimate=yes breaks=no\n",
];

const X86_LOOP: &str = "add rax, [rsi]; vdivpd zmm0{k1}, zmm0, zmm1; vaddpd ymm2, ymm2, [rsi+8]; \
                        vmovupd [rsi+32], ymm2; push rax; add rsp, 8; cmp rsi, rdi; jne top";
const ARM_LOOP: &str = "ld1 {v1.2d}, [x0], #16; fmla v0.2d, v1.2d, v2.2d; str q0, [x0]; \
                        subs x1, x1, #1; b.ne top";

#[test]
fn fuzz_models() {
    crate::fuzzing::check(&SEEDS, |text| {
        match import::convert(|| Ok(text.as_bytes()), Some("skx"), None) {
            Ok(import) => assert_eq!(cost_a_loop(import.core, &import.text), [""; 0]),
            Err(_) if text.contains("aarch64") => drop(cost_a_loop("n1", text)),
            Err(_) if text.contains("cores") => drop(cost_a_loop("skx", text)),
            Err(_) => {}
        }
    });
}

#[test]
fn the_slowest_model_still_gives_sound_figures() {
    let work = "p0+p1:1000000,".repeat(500);
    for fields in ["latency=1000000 slots=65535", &format!("ports={work}p5")] {
        let text = format!(
            "kernel-lens model 1\ncores skx\nset window=65535 schedulers=p6:1\n* : {fields}"
        );
        assert_eq!(cost_a_loop("skx", &text), [""; 0]);
    }
}

/// Asserts that the figures are sound, and gives the problems of the file.
fn cost_a_loop(cpu: &str, model_file: &str) -> Vec<String> {
    let files = [user::File {
        name: "any.model".into(),
        text: Ok(model_file.into()),
    }];
    let model = Model::new(&known()[known::position(cpu).unwrap()], &files);
    let (body, syntax) = match model.isa {
        Isa::X86 => (X86_LOOP, Syntax::Intel),
        _ => (ARM_LOOP, Syntax::Aarch64),
    };
    let cost = |text| model.cost(&asm::parse(text, syntax).unwrap()).unwrap();
    let costs: Vec<_> = body.split("; ").map(cost).collect();
    let body: Vec<_> = costs.iter().map(Some).collect();
    let found = model.loop_cost(&[], &body, Spread::Optimal);
    let bounds = found.bounds;
    for bound in [bounds.ports, bounds.latency, bounds.front_end] {
        assert!((0.0..=found.cycles).contains(&bound), "{bounds:?}");
    }
    let alone = costs.iter().flat_map(|it| [it.throughput, it.latency]);
    let totals = [found.cycles, found.critical_path.cycles];
    for figure in alone.flatten().chain(totals).chain(found.port_totals) {
        assert!(figure.is_finite() && figure > -1e-6, "{figure}");
    }
    model.problems
}
