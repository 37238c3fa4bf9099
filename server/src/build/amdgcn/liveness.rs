//! Live VGPRs by source line, from LLVM's machine IR before registers are allocated. There the
//! demand shows even where it passes the budget, which the final code cannot tell.
//!
//! LLVM's `amdgpu-print-rp` pass gives the same figures, but takes ten times as long as the compile.

use std::collections::{BTreeMap, HashMap};

use rustc_hash::FxHashMap;

use crate::build::clang::Locator;
use crate::source::Line;

/// A bit for each 32-bit part of a virtual register.
type Lanes = u64;
type Live = FxHashMap<u32, Lanes>;

/// Far more than real code inlines; it ends a chain that a broken file closes into a ring.
const MOST_INLINED_CALLS: usize = 1000;

#[derive(Default)]
struct Block {
    number: u32,
    successors: Vec<u32>,
    instructions: Vec<Instruction>,
    /// The lanes that it leaves with no value, whatever later code reads.
    left_empty: Live,
}

struct Instruction {
    operands: Vec<Operand>,
    line: Option<Line>,
}

struct Operand {
    register: u32,
    reads: Lanes,
    writes: Lanes,
    /// The lanes that hold no value before it.
    starts: Lanes,
}

/// The module's `!DILocation` nodes by number.
struct Locations<'a> {
    nodes: HashMap<&'a str, &'a str>,
    locator: &'a Locator,
}

/// By function and line.
pub(super) fn live_vgprs(module: &str, locator: &Locator) -> HashMap<String, BTreeMap<Line, u32>> {
    let mut documents = module.split("\n---\nname:");
    let nodes = documents.next().unwrap_or_default().lines();
    let nodes = nodes.filter_map(|line| line.trim_start().split_once(" = "));
    let nodes = nodes
        .filter(|(_, node)| node.contains("!DILocation("))
        .collect();
    let locations = Locations { nodes, locator };
    let function = |document: &str| {
        let (head, body) = document.split_once("\nbody:")?;
        let symbol = head.lines().next()?.trim().trim_matches(['"', '\'']);
        // Without optimisation there is no scheduler to stop after, and registers are allocated.
        let registers = Some(vector_registers(head)).filter(|_| head.contains(", class: "))?;
        let mut blocks = blocks(body, &registers, &locations);
        ignore_empty_lanes(&mut blocks);
        Some((symbol.to_owned(), most_by_line(&blocks)))
    };
    documents.filter_map(function).collect()
}

/// An instruction may read a whole register of which only a part has a value.
fn ignore_empty_lanes(blocks: &mut [Block]) {
    let mut written = Live::default();
    let instructions = blocks.iter().flat_map(|block| &block.instructions);
    for operand in instructions.flat_map(|instruction| &instruction.operands) {
        *written.entry(operand.register).or_default() |= operand.writes;
    }
    for block in blocks {
        for instruction in &mut block.instructions {
            // Results stand first, and are written last.
            for operand in instruction.operands.iter_mut().rev() {
                let empty = block.left_empty.entry(operand.register).or_default();
                operand.reads &= written[&operand.register] & !*empty;
                *empty = (*empty | operand.starts) & !operand.writes;
            }
        }
    }
}

fn most_by_line(blocks: &[Block]) -> BTreeMap<Line, u32> {
    let mut live_in: FxHashMap<u32, Live> = FxHashMap::default();
    loop {
        let (mut lines, mut has_changed) = (BTreeMap::new(), false);
        for block in blocks.iter().rev() {
            let mut live = Live::default();
            for (&register, &lanes) in block
                .successors
                .iter()
                .flat_map(|next| live_in.get(next))
                .flatten()
            {
                let empty = block.left_empty.get(&register).unwrap_or(&0);
                *live.entry(register).or_default() |= lanes & !empty;
            }
            walk_back(block, &mut live, &mut lines);
            // Lanes are only ever added, so this ends whatever the text.
            let known = live_in.entry(block.number).or_default();
            for (register, lanes) in live {
                let known = known.entry(register).or_default();
                has_changed |= lanes & !*known != 0;
                *known |= lanes;
            }
        }
        if !has_changed {
            return lines;
        }
    }
}

/// Turns what is live after a block into what is live before it.
fn walk_back(block: &Block, live: &mut Live, lines: &mut BTreeMap<Line, u32>) {
    let mut count: u32 = live.values().map(|lanes| lanes.count_ones()).sum();
    for instruction in block.instructions.iter().rev() {
        let mut change = |change: fn(Lanes, &Operand) -> Lanes| {
            for operand in &instruction.operands {
                let lanes = live.entry(operand.register).or_default();
                count -= lanes.count_ones();
                *lanes = change(*lanes, operand);
                count += lanes.count_ones();
            }
            count
        };
        let after = change(|lanes, operand| lanes | operand.writes);
        change(|lanes, operand| lanes & !operand.starts);
        let before = change(|lanes, operand| lanes | operand.reads);
        if let Some(line) = instruction.line {
            let most = lines.entry(line).or_default();
            *most = before.max(after).max(*most);
        }
    }
    live.retain(|_, lanes| *lanes != 0);
}

/// The lanes of each register in `- { id: 4, class: vreg_64_align2, …`.
fn vector_registers(head: &str) -> FxHashMap<u32, Lanes> {
    let register = |line: &str| {
        let (id, rest) = line.strip_prefix("  - { id: ")?.split_once(", class: ")?;
        let mut words = rest.split(['_', ',']);
        words
            .next()
            .filter(|bank| matches!(*bank, "vgpr" | "vreg" | "av"))?;
        let lanes = words.next()?.parse::<u32>().ok()?.div_ceil(32).clamp(1, 32);
        Some((id.parse().ok()?, (1 << lanes) - 1))
    };
    head.lines().filter_map(register).collect()
}

fn blocks(body: &str, registers: &FxHashMap<u32, Lanes>, locations: &Locations) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for line in body.lines().map(str::trim) {
        if let Some(number) = line.strip_prefix("bb.").and_then(leading_number) {
            blocks.push(Block {
                number,
                ..Block::default()
            });
        } else if let Some(block) = blocks.last_mut() {
            match line.strip_prefix("successors:") {
                Some(list) => block
                    .successors
                    .extend(list.split("%bb.").filter_map(leading_number)),
                None => block
                    .instructions
                    .push(instruction(line, registers, locations)),
            }
        }
    }
    blocks
}

/// Reads `undef %3.sub0:vreg_64 = OPCODE %1, %2.sub1, debug-location !7 :: (memory)`.
fn instruction(
    line: &str,
    registers: &FxHashMap<u32, Lanes>,
    locations: &Locations,
) -> Instruction {
    let code = line.split(" :: (").next().unwrap_or(line);
    let (code, place) = code.split_once("debug-location ").unwrap_or((code, ""));
    // The text of inline assembly is the only string, and may hold anything.
    let code = code.rsplit('"').next().unwrap_or(code);
    let (results, arguments) = code.split_once(" = ").unwrap_or(("", code));
    let results = results
        .split(',')
        .map(|text| operand(text, true, registers));
    let arguments = arguments
        .split(',')
        .map(|text| operand(text, false, registers));
    Instruction {
        operands: results.chain(arguments).flatten().collect(),
        line: locations.line(place),
    }
}

fn operand(text: &str, is_result: bool, registers: &FxHashMap<u32, Lanes>) -> Option<Operand> {
    let (flags, name) = text.split_once('%')?;
    let register = leading_number(name)?;
    let whole = *registers.get(&register)?;
    let part = name
        .split([':', '('])
        .next()?
        .split_once('.')
        .map_or("", |(_, part)| part);
    let named = part
        .split("sub")
        .filter_map(leading_number)
        .fold(0, |lanes, lane| lanes | 1 << lane.min(63));
    let is_half = part.ends_with("lo16") || part.ends_with("hi16");
    let lanes = match named {
        0 if is_half => 1,
        0 => whole,
        _ => named,
    };
    let has = |flag| flags.split(' ').any(|word| word == flag);
    let (reads, writes, starts) =
        match (is_result || has("def") || has("implicit-def"), has("undef")) {
            (true, true) => (0, lanes, whole),
            (true, false) => (0, lanes, if is_half { 0 } else { lanes }),
            (false, true) => return None,
            (false, false) => (lanes, 0, 0),
        };
    Some(Operand {
        register,
        reads,
        writes,
        starts,
    })
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|character: char| !character.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

impl Locations<'_> {
    /// For a node, or its number.
    fn line(&self, place: &str) -> Option<Line> {
        let node = |text| match str::split_once(text, "!DILocation(") {
            Some(_) => Some(text),
            None => self.nodes.get(text.split([',', ')', ' ']).next()?).copied(),
        };
        let chain = std::iter::successors(node(place), |inner| {
            node(inner.split_once("inlinedAt: ")?.1)
        });
        let lines = chain
            .take(MOST_INLINED_CALLS)
            .map(|node| leading_number(node.split_once("line: ")?.1));
        let lines: Vec<u32> = lines.collect::<Option<_>>()?;
        Line::from_number(*self.locator.own_frame(&lines, true)?)
    }
}
