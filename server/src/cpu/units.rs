//! What all of a model is counted in: cycles, and sets of ports.

pub(crate) type Cycles = f64;

/// A set of a core's ports, a bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PortSet(pub u64);

impl PortSet {
    pub const CAPACITY: usize = u64::BITS as usize;

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let without_lowest = |&bits: &u64| Some(bits & bits.wrapping_sub(1));
        let remaining = std::iter::successors(Some(self.0), without_lowest);
        remaining
            .take_while(|&bits| bits != 0)
            .map(|bits| bits.trailing_zeros() as usize)
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn contains(self, port: usize) -> bool {
        self.0 >> port & 1 == 1
    }

    /// Such as `p0+p1`, given the core's ports.
    pub fn names(self, ports: &[String]) -> String {
        Vec::from_iter(self.iter().map(|port| ports[port].as_str())).join("+")
    }

    pub fn is_within(self, other: PortSet) -> bool {
        self.0 & !other.0 == 0
    }
}
