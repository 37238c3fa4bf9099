//! What an AArch64 processor says that it is. Only the kernel may read that.

/// The implementer and the part number. macOS hides them, but names the chip.
#[cfg(target_os = "macos")]
pub(crate) fn arm_processor() -> Option<(u32, u32)> {
    const APPLE: u32 = 0x61;
    let (mut brand, mut length) = ([0u8; 64], 64);
    // SAFETY: the name ends in a zero, and the buffer is as long as `length` says.
    unsafe {
        let name = c"machdep.cpu.brand_string".as_ptr();
        libc::sysctlbyname(
            name,
            brand.as_mut_ptr().cast(),
            &mut length,
            std::ptr::null_mut(),
            0,
        );
    }
    let part = match brand.strip_prefix(b"Apple M") {
        Some([b'1', b' ' | 0, ..]) => 0x23,
        Some([b'2', b' ' | 0, ..]) => 0x33,
        Some([b'3', b' ' | 0, ..]) => 0x43,
        Some([b'4', b' ' | 0, ..]) => 0x53,
        _ => 0,
    };
    Some((APPLE, part))
}

/// The implementer and the part number. A hybrid chip lists its small cores first, so the one with the
/// highest capacity is looked for.
#[cfg(not(target_os = "macos"))]
pub(crate) fn arm_processor() -> Option<(u32, u32)> {
    let read = |cpu: usize, file| {
        std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu{cpu}/{file}")).ok()
    };
    let capacity = |cpu| read(cpu, "cpu_capacity")?.trim().parse::<u32>().ok();
    let capacities = (0..).map_while(|cpu| Some((capacity(cpu)?, cpu)));
    let fastest = capacities.max().map_or(0, |(_, cpu)| cpu);
    let midr = read(fastest, "regs/identification/midr_el1")?;
    let midr = u64::from_str_radix(midr.trim().trim_start_matches("0x"), 16).ok()? as u32;
    Some((midr >> 24, midr >> 4 & 0xfff))
}
