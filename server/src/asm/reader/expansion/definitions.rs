//! A table of names that remembers what it held at each barrier, so that reading can go on from one.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::source::Line;

/// For each name, the values that it took, each with the value of `since` at that time.
type History<V> = FxHashMap<Box<str>, SmallVec<[(Line, Option<V>); 1]>>;

pub(super) struct Definitions<V> {
    own: Arc<History<V>>,
    /// When reading goes on from a barrier, this is what the whole file defined.
    of_whole_file: Option<Arc<History<V>>>,
    /// The last line that may be a barrier.
    pub since: Line,
}

impl<V> Default for Definitions<V> {
    fn default() -> Self {
        Definitions {
            own: Arc::default(),
            of_whole_file: None,
            since: Line::FIRST,
        }
    }
}

/// Two readings from one barrier are equal if they leave the same definitions behind.
impl<V: PartialEq> PartialEq for Definitions<V> {
    fn eq(&self, other: &Self) -> bool {
        self.own == other.own
    }
}

impl<V: Clone> Definitions<V> {
    /// Gives the table of a whole file as it was just above a barrier.
    pub fn resumed_at(&self, barrier: Line) -> Self {
        Definitions {
            own: Arc::default(),
            of_whole_file: Some(self.own.clone()),
            since: barrier,
        }
    }

    pub fn is_resumed(&self) -> bool {
        self.of_whole_file.is_some()
    }

    /// It may say `false` although all names were removed.
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.of_whole_file.as_ref().is_none_or(|it| it.is_empty())
    }

    pub fn get(&self, name: &str) -> Option<&V> {
        Some(self.get_with_name(name)?.1)
    }

    pub fn get_with_name(&self, name: &str) -> Option<(&str, &V)> {
        let (name, values) = match self.own.get_key_value(name) {
            Some((name, values)) => (name, &values[..]),
            None => {
                let (name, values) = self.of_whole_file.as_ref()?.get_key_value(name)?;
                let earlier = values.partition_point(|(since, _)| *since < self.since);
                (name, &values[..earlier])
            }
        };
        Some((name, values.last()?.1.as_ref()?))
    }

    pub fn insert(&mut self, name: &str, value: V) {
        self.set(name, Some(value));
    }

    pub fn remove(&mut self, name: &str) {
        if self.get(name).is_some() {
            self.set(name, None);
        }
    }

    fn set(&mut self, name: &str, value: Option<V>) {
        let values = Arc::make_mut(&mut self.own).entry(name.into()).or_default();
        match values.last_mut() {
            Some((since, last)) if *since == self.since => *last = value,
            _ => values.push((self.since, value)),
        }
    }
}
