//! NVIDIA's machine code, as nvdisasm prints it. Each instruction names the line of PTX that it
//! comes from, and that line's place in the source is known whoever wrote the PTX.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::clang::{self, arguments};
use crate::gpu::{Class, Details, Listing, Location, Row};
use crate::source::Line;
use crate::toolchain::{Run, RunError};

/// In relocatable code a number follows this name.
const PTX_FILE: &str = "//## File \".nv_debug_ptx_txt";

/// The line of the program's file, and the places in inlined functions, as a `Row` has them.
pub(super) type Place = (Option<Line>, Arc<[Location]>);

/// What a compile keeps so that its machine code can be read later, as totals do not wait for that.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Cubin {
    pub image: Vec<u8>,
    pub(super) nvdisasm: PathBuf,
    /// Each place with the line of PTX from which it holds. `None` if the source is the PTX.
    pub(super) places: Option<Vec<(Line, Place)>>,
}

impl Cubin {
    /// nvdisasm prints lines and live registers only in separate runs.
    pub fn disassemble(&self, run: &Run) -> Result<Details, RunError> {
        run.write("module.cubin", &self.image)?;
        let print = |flags: &[&str]| {
            let words = [
                arguments(["--print-code", "module.cubin"]),
                arguments(flags),
            ]
            .concat();
            let output = run.output(&self.nvdisasm, &words)?;
            match output.success {
                true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
                false => Err(clang::unusable(&self.nvdisasm, &output.stderr)),
            }
        };
        let code = print(&["--print-line-info-ptx"])?;
        let live = print(&["--print-life-ranges", "--life-range-mode", "count"])?;
        Ok(parse(&code, &live, self))
    }

    fn place_of(&self, ptx_line: Line) -> Place {
        let Some(places) = &self.places else {
            return (Some(ptx_line), Arc::default());
        };
        let earlier = &places[..places.partition_point(|it| it.0 <= ptx_line)];
        earlier.last().map(|it| it.1.clone()).unwrap_or_default()
    }
}

fn parse(code: &str, live: &str, cubin: &Cubin) -> Details {
    let live: HashMap<&str, &str> = functions(live).collect();
    let (mut listings, mut live_vgprs) = (HashMap::new(), HashMap::new());
    for (symbol, body) in functions(code) {
        let registers = live_registers(live.get(symbol).unwrap_or(&""));
        let (mut listing, mut most_live) = (Listing::default(), BTreeMap::new());
        let mut place = (None, Arc::default());
        for text in body.lines().map(str::trim) {
            if let Some(rest) = text.strip_prefix(PTX_FILE) {
                let number = rest.split(' ').nth(2).and_then(|it| it.parse().ok());
                let line = number.and_then(Line::from_number);
                place = line.map(|line| cubin.place_of(line)).unwrap_or_default();
            } else if let Some((offset, statement)) = instruction(text) {
                if let Some((line, &count)) = place.0.zip(registers.get(offset)) {
                    let most = most_live.entry(line).or_default();
                    *most = count.max(*most);
                }
                listing
                    .rows
                    .push(row(statement, Some(class(statement)), &place));
            } else if text.ends_with(':') && text.starts_with(['.', '$']) {
                // A callee follows its kernel, and those that ptxas supplies name no line.
                if text.starts_with('$') {
                    place = Default::default();
                }
                listing.rows.push(row(text, None, &place));
            }
        }
        drop_padding(&mut listing.rows);
        // Code with no lines tells less than the PTX that it would replace.
        if listing.rows.iter().all(|row| row.line.is_none()) {
            continue;
        }
        live_vgprs.insert(symbol.to_owned(), most_live);
        listings.insert(symbol.to_owned(), listing);
    }
    Details {
        live_vgprs,
        machine_code: Arc::new(listings),
        ..Details::default()
    }
}

/// The symbol and the text of each section of code.
fn functions(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = text.split("\n.text.").skip(1);
    parts.filter_map(|part| part.split_once(':'))
}

/// The offset and the text of `/*0040*/ @P0 EXIT ;`.
fn instruction(line: &str) -> Option<(&str, &str)> {
    let (offset, rest) = line.trim_start().strip_prefix("/*")?.split_once("*/")?;
    // Before Volta, braces hold the instructions that issue together.
    let statement = rest
        .split([';', '}'])
        .next()?
        .trim_matches([' ', '\t', '{']);
    (!statement.is_empty()).then_some((offset, statement))
}

/// By offset. The first column of the table in the comments is that of the general registers.
fn live_registers(body: &str) -> HashMap<&str, u32> {
    let count = |line| {
        let (offset, _) = instruction(line)?;
        let cell = line.rsplit_once("// |")?.1.split('|').next()?;
        Some((offset, cell.trim().parse().unwrap_or(0)))
    };
    body.lines().filter_map(count).collect()
}

fn row(text: &str, class: Option<Class>, place: &Place) -> Row {
    Row {
        text: text.into(),
        class,
        line: place.0,
        inlined: place.1.clone(),
    }
}

/// A section is filled up with a jump to itself and with `NOP`s, which never run.
fn drop_padding(rows: &mut Vec<Row>) {
    while rows
        .last()
        .is_some_and(|it| it.class.is_none() || &*it.text == "NOP")
    {
        rows.pop();
    }
    if let [.., label, jump] = &rows[..]
        && *jump.text == format!("BRA `({})", label.text.trim_end_matches(':'))
    {
        rows.truncate(rows.len() - 2);
    }
}

fn class(statement: &str) -> Class {
    let opcode = statement.split(' ').find(|word| !word.starts_with('@'));
    match opcode
        .and_then(|it| it.split('.').next())
        .unwrap_or_default()
    {
        "LDS" | "STS" | "ATOMS" | "LDSM" | "STSM" | "STAS" => Class::Lds,
        "LD" | "LDG" | "LDL" | "LDC" | "LDCU" | "ULDC" | "LDGSTS" | "ST" | "STG" | "STL"
        | "ATOM" | "ATOMG" | "RED" | "REDG" | "CCTL" | "TEX" | "TLD" | "TLD4" | "TXD" | "TXQ"
        | "SULD" | "SUST" | "SUATOM" | "SURED" | "UTMALDG" | "UTMASTG" | "UBLKCP" => Class::Memory,
        "BAR" | "DEPBAR" | "LDGDEPBAR" | "MEMBAR" | "ERRBAR" | "FENCE" | "SYNCS" | "WARPSYNC"
        | "WARPGROUP" | "NANOSLEEP" | "NOP" => Class::Wait,
        "BRA" | "BRX" | "JMP" | "JMX" | "CALL" | "CAL" | "RET" | "EXIT" | "BPT" | "BSSY"
        | "BSYNC" | "BREAK" | "SSY" | "SYNC" | "YIELD" => Class::Scalar,
        _ => Class::Vector,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "k:\n.text.k:\n\t//## File \".nv_debug_ptx_txt\", line 12\n\
        /*0000*/ LDS R1, [R0] ;\n.L_x_0:\n\t//## File \".nv_debug_ptx_txt.7\", line 21\n\
        /*0010*/ @P0 BRA `(.L_x_0) ;\n/*0020*/ EXIT ;\n$__internal_0:\n/*0030*/ RET.REL R2 ;\n\
        .L_x_1:\n/*0040*/ BRA `(.L_x_1);\n/*0050*/ NOP;\n.L_x_2:\n";
    const LIVE: &str = "k:\n.text.k: // | | |\n/*0000*/ LDS R1, [R0] ; // |  2 | |\n\
        /*0010*/ @P0 BRA `(.L_x_0) ; // |  7 | 1 |\n/*0020*/ EXIT ; // |    | |\n";

    fn line(number: u32) -> Line {
        Line::from_number(number).unwrap()
    }

    fn cubin() -> Cubin {
        let place = |(ptx, source)| (line(ptx), (Some(line(source)), Arc::default()));
        Cubin {
            image: Vec::new(),
            nvdisasm: PathBuf::new(),
            places: Some([(10, 3), (20, 4)].map(place).into()),
        }
    }

    #[test]
    fn instructions_get_their_lines_and_padding_is_left_out() {
        let details = parse(CODE, LIVE, &cubin());
        let rows = details.machine_code["k"].rows.iter();
        let rows = Vec::from_iter(rows.filter_map(|row| Some((row.class?, row.line))));
        let expected = [
            (Class::Lds, Some(line(3))),
            (Class::Scalar, Some(line(4))),
            (Class::Scalar, Some(line(4))),
            (Class::Scalar, None),
        ];
        assert_eq!(rows, expected);
        assert_eq!(details.live_vgprs["k"], [(line(3), 2), (line(4), 7)].into());
    }

    #[test]
    fn fuzz_listings() {
        crate::fuzzing::check(&[CODE, LIVE], |text| drop(parse(text, text, &cubin())));
    }
}
