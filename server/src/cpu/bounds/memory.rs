//! Which loads read what an earlier store wrote.
//!
//! The body is run for some iterations on symbolic values. An address is a sum of unknowns and a
//! constant, and two addresses meet only when their unknowns are the same: pointers that are not
//! known to alias are taken as distinct.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::symbolic::{Value, unknown};
use crate::asm::instruction::{Instruction, Memory, Register, RegisterMap, Role, Sum};
use crate::cpu::{Body, InstructionCost};

/// A chain that spans more iterations than this is too loose to limit a loop.
const MAX_DISTANCE: usize = 32;
/// Long bodies are run fewer times, as a chain through them is loose after fewer iterations.
const INSTRUCTION_BUDGET: usize = 1024;
const WIDEST_ACCESS: i64 = 256;

pub(super) struct Forward {
    pub store: usize,
    pub load: usize,
    pub iterations: u32,
    /// The store holds all the bytes, so they can come from the store buffer.
    pub whole: bool,
}

/// Where an access falls: at an offset from an unknown base.
pub(super) struct Place {
    pub index: usize,
    pub base: u64,
    pub offset: i64,
    pub bytes: i64,
    pub loads: bool,
    pub stores: bool,
}

#[derive(Default)]
pub(super) struct Traffic {
    /// The accesses of one iteration, in order.
    pub places: Vec<Place>,
    /// In the order of their loads.
    pub forwards: Vec<Forward>,
    /// Some load and some store have addresses that cannot be compared.
    pub has_unrelated_pointers: bool,
}

/// (iteration, place in the body).
type Time = (usize, usize);

#[derive(Clone, Copy)]
struct Store {
    time: Time,
    offset: i64,
    bytes: i64,
    data: Value,
}

struct Access<'a> {
    memory: &'a Memory,
    address: Value,
    bytes: i64,
    /// The store that a load reads from.
    source: Option<Store>,
}

struct Machine {
    /// A register that was not written yet has an unknown value of its own.
    registers: RegisterMap<Value>,
    stores: BTreeMap<(u64, i64), Store>,
    widest_store: i64,
}

/// `lead_in` runs once before the loop. It tells which pointers are at known distances.
pub(super) fn trace_loop(lead_in: &[&InstructionCost], body: &Body) -> Traffic {
    let instructions = || body.iter().flatten().map(|cost| &cost.instruction);
    let can_forward =
        instructions().any(Instruction::loads) && instructions().any(Instruction::stores);
    if !can_forward {
        return trace_block(body);
    }
    let mut machine = Machine::new();
    if !lead_in.is_empty() {
        machine.enter(lead_in, body);
    }
    let last = (INSTRUCTION_BUDGET / body.len()).clamp(2, MAX_DISTANCE);
    machine.run(body, 0, |_, _| {});
    let before = machine.record(body, 1);
    let mut traffic = machine.record(body, 2);
    if last > 2 && !stores_stay_behind(&before.places, &traffic.places) {
        (3..last).for_each(|iteration| machine.run(body, iteration, |_, _| {}));
        traffic = machine.record(body, last);
    }
    traffic.has_unrelated_pointers = traffic.places.windows(2).any(|it| it[0].base != it[1].base);
    traffic
}

/// Whether two iterations in a row show that no load will meet a store of an earlier one, as in most
/// loops over arrays: each access keeps its base, and loads move ahead of the stores that share theirs.
fn stores_stay_behind(before: &[Place], after: &[Place]) -> bool {
    let moves = || before.iter().zip(after);
    let stride = |(old, new): (&Place, &Place)| new.offset.wrapping_sub(old.offset);
    let end = |place: &Place| place.offset.saturating_add(place.bytes);
    let is_behind = |store: (&Place, &Place), load: (&Place, &Place)| {
        let is_clear = match stride(store) {
            0.. => end(store.0) <= load.1.offset,
            _ => store.0.offset >= end(load.1),
        };
        store.1.base != load.1.base || stride(store) == stride(load) && is_clear
    };
    let loads = || moves().filter(|(_, place)| place.loads);
    let mut stores = moves().filter(|(_, place)| place.stores);
    moves().all(|(old, new)| old.base == new.base)
        && stores.all(|store| loads().all(|load| is_behind(store, load)))
}

/// The body run once.
pub(super) fn trace_block(body: &Body) -> Traffic {
    if body
        .iter()
        .flatten()
        .all(|it| it.instruction.memory.is_empty())
    {
        return Traffic::default();
    }
    Machine::new().record(body, 0)
}

impl Machine {
    fn new() -> Machine {
        Machine {
            registers: RegisterMap::new(),
            stores: BTreeMap::new(),
            widest_store: 1,
        }
    }

    /// Runs the lead-in, and leaps an unknown number of iterations into the loop. Only pointers that
    /// move alike then keep their distance: one that passes a fixed address makes no chain.
    fn enter(&mut self, lead_in: &[&InstructionCost], body: &Body) {
        for (index, cost) in (body.len()..).zip(lead_in) {
            self.execute(&cost.instruction, (0, index));
        }
        self.run(body, 0, |_, _| {});
        let before = self.registers.clone();
        self.run(body, 1, |_, _| {});
        let iterations = unknown("iterations");
        for (register, value) in self.registers.iter_mut() {
            let before = before.get(register).unwrap_or(*value);
            let step = value.plus_multiple((before, -1));
            *value = value.plus_multiple((step.times(iterations), 1));
        }
        self.stores.clear();
    }

    /// Runs one iteration, and hands over each access with its instruction's place.
    fn run(&mut self, body: &Body, iteration: usize, mut visit: impl FnMut(usize, Access)) {
        for (index, cost) in body.iter().enumerate() {
            let Some(cost) = cost else { continue };
            for access in self.execute(&cost.instruction, (iteration, index)) {
                visit(index, access);
            }
        }
    }

    fn record(&mut self, body: &Body, iteration: usize) -> Traffic {
        let mut traffic = Traffic::default();
        self.run(body, iteration, |index, access| {
            let (offset, bytes) = (access.address.constant, access.bytes);
            traffic.places.push(Place {
                index,
                base: access.address.unknowns,
                offset,
                bytes,
                loads: access.memory.loads,
                stores: access.memory.stores,
            });
            traffic.forwards.extend(access.source.map(|store| Forward {
                store: store.time.1,
                load: index,
                iterations: (iteration - store.time.0) as u32,
                whole: store.offset <= offset && offset.saturating_add(bytes) <= store.end(),
            }));
        });
        traffic
    }

    fn evaluate(&self, sum: &Sum) -> Value {
        let value = |register: Register| self.get(register);
        let start = Value {
            unknowns: sum.symbol,
            constant: sum.constant,
        };
        let terms = sum.terms.iter().map(|&(it, factor)| (value(it), factor));
        let product =
            (sum.product).map(|(left, right, sign)| (value(left).times(value(right)), sign.into()));
        terms.chain(product).fold(start, Value::plus_multiple)
    }

    fn access<'a>(&self, memory: &'a Memory, time: Time) -> Access<'a> {
        let address = memory
            .address
            .as_ref()
            .map_or_else(|| unknown(time), |sum| self.evaluate(sum));
        let bytes = i64::from(memory.bytes).clamp(1, WIDEST_ACCESS);
        let source = memory
            .loads
            .then(|| self.last_store(address, bytes))
            .flatten();
        Access {
            memory,
            address,
            bytes,
            source,
        }
    }

    /// The latest store to any of the bytes.
    fn last_store(&self, Value { unknowns, constant }: Value, bytes: i64) -> Option<Store> {
        let first = (unknowns, constant.saturating_sub(self.widest_store - 1));
        let nearby = self
            .stores
            .range(first..(unknowns, constant.saturating_add(bytes)));
        let overlapping = nearby
            .map(|(_, store)| *store)
            .filter(|store| store.end() > constant);
        overlapping.max_by_key(|store| store.time)
    }

    /// A result that is no sum is a new unknown, but the same one whenever the inputs are the same.
    /// That keeps a pointer which the loop recomputes comparable with itself.
    fn execute<'a>(
        &mut self,
        instruction: &'a Instruction,
        time: Time,
    ) -> SmallVec<[Access<'a>; 2]> {
        let accesses = instruction.memory.iter().map(|it| self.access(it, time));
        let accesses: SmallVec<[Access; 2]> = accesses.collect();
        let data = accesses
            .iter()
            .find(|access| access.memory.loads)
            .map(Access::data);
        self.set(Register::DATA, data.unwrap_or_default());
        let inputs = instruction
            .reads
            .iter()
            .filter(|read| read.role != Role::Address);
        let inputs = inputs.fold(unknown((time.1, data)), |hash, read| {
            unknown((hash, self.get(read.register)))
        });
        let sums = instruction
            .sums
            .iter()
            .map(|(register, sum)| (*register, self.evaluate(sum)));
        let sums: SmallVec<[_; 2]> = sums.collect();

        self.set(Register::DATA, inputs);
        for write in &instruction.writes {
            self.set(write.register, unknown((inputs, write.register)));
        }
        sums.into_iter()
            .for_each(|(register, value)| self.set(register, value));
        for &Access { address, bytes, .. } in accesses.iter().filter(|access| access.memory.stores)
        {
            let data = self.get(Register::DATA);
            let store = Store {
                time,
                offset: address.constant,
                bytes,
                data,
            };
            self.stores
                .insert((address.unknowns, address.constant), store);
            self.widest_store = self.widest_store.max(bytes);
        }
        accesses
    }

    fn get(&self, register: Register) -> Value {
        (self.registers.get(register)).unwrap_or_else(|| unknown(register.0))
    }

    fn set(&mut self, register: Register, value: Value) {
        self.registers.set(register, value);
    }
}

impl Store {
    fn end(&self) -> i64 {
        self.offset.saturating_add(self.bytes)
    }
}

impl Access<'_> {
    /// What a load gives: the value last stored just there, so that an index or a pointer which
    /// lives on the stack is followed too.
    fn data(&self) -> Value {
        match self.source {
            Some(store) if (store.offset, store.bytes) == (self.address.constant, self.bytes) => {
                store.data
            }
            source => unknown((self.address, source.map(|store| store.time))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asm::{self, Syntax};

    /// For each load that reads a store, how many iterations lie between them.
    fn distances(lead_in: &str, body: &str, syntax: Syntax) -> Vec<u32> {
        let core = crate::cpu::find(if syntax == Syntax::Aarch64 {
            "v2"
        } else {
            "zen3"
        })
        .unwrap();
        let cost = |text| core.cost(&asm::parse(text, syntax).unwrap()).unwrap();
        let [lead_in, body] =
            [lead_in, body].map(|it| Vec::from_iter(it.split_terminator(';').map(cost)));
        let body = Vec::from_iter(body.iter().map(Some));
        let forwards = trace_loop(&Vec::from_iter(&lead_in), &body).forwards;
        forwards.iter().map(|forward| forward.iterations).collect()
    }

    #[test]
    fn the_lead_in_tells_how_far_apart_pointers_are() {
        let body = "mov rbx, [rax]; mov [rax+rsi*8], rbx; add rax, r8";
        assert_eq!(distances("", body, Syntax::Intel), [0; 0]);
        assert_eq!(distances("lea r8, [rsi*8]", body, Syntax::Intel), [1]);
        let body = "ldr s0, [x4, x3, lsl 2]; str s0, [x0, x3, lsl 2]; add x3, x3, 1";
        assert_eq!(
            distances("sub x4, x0, 8; mov w3, 2", body, Syntax::Aarch64),
            [2]
        );
    }

    #[test]
    fn a_load_far_behind_its_store_is_found_in_either_direction() {
        let of = |body| distances("", body, Syntax::Intel);
        assert_eq!(of("mov rbx, [rax-160]; mov [rax], rbx; add rax, 8"), [20]);
        assert_eq!(of("mov rbx, [rax+160]; mov [rax], rbx; sub rax, 8"), [20]);
        assert_eq!(of("mov rbx, [rax+160]; mov [rax], rbx; add rax, 8"), [0; 0]);
        assert_eq!(of("add [rax], rbx; add rax, 8"), [0; 0]);
        assert_eq!(of("add [rax], rbx; add rax, 4"), [1]);
    }

    #[test]
    fn a_store_that_passed_a_fixed_address_makes_no_chain() {
        let body = "imul rbx, [rdi]; mov [rdi+rax*8], rbx; inc rax";
        assert_eq!(distances("xor eax, eax", body, Syntax::Intel), [0; 0]);
    }

    #[test]
    fn the_index_of_a_ring_buffer_is_followed() {
        let ring = |cut: &str| {
            let body = format!(
                "lea rdx, [rax-2]; {cut}; mov rbx, [rdi+rdx*8]; mov rdx, rax; {cut}; \
                                mov [rdi+rdx*8], rbx; inc rax"
            );
            distances("", &body, Syntax::Intel)
        };
        assert_eq!(["movzx edx, dl", "and edx, 1023"].map(ring), [[2], [2]]);
        assert_eq!(["movzx edx, dh", "and edx, 1022"].map(ring), [[0; 0]; 2]);
        let body = "ubfiz x3, x2, 3, 8; ldr d0, [x0, x3]; add x2, x2, 1; and x4, x2, 255; \
                    str d0, [x0, x4, lsl 3]";
        assert_eq!(distances("", body, Syntax::Aarch64), [1]);
    }
}
