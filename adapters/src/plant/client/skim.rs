//! Picks a few members out of JSON, and builds no tree of the rest. A value of another type than expected is no
//! error: it only yields nothing.
//!
//! To skim an object, implement [`Skim::next_member`]: take the [`next_key`], read the value if you want it, and
//! otherwise pass over it with `skim_value::<(), _>`. Then deserialise `Skimmed<YourType>`.

use std::{fmt, marker::PhantomData};

use compact_str::CompactString;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};

/// What is kept of a JSON value. By default, nothing.
pub(super) trait Skim: Default {
    /// Reads the next member of an object. It says whether there was one.
    fn next_member<'de, A: MapAccess<'de>>(&mut self, object: &mut A) -> Result<bool, A::Error> {
        Ok(object.next_entry::<Skipped, Skipped>()?.is_some())
    }

    /// Reads the next item of a list. It says whether there was one.
    fn next_item<'de, A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<bool, A::Error> {
        Ok(list.next_element::<Skipped>()?.is_some())
    }
}

impl Skim for () {}

/// Deserialises any JSON value into what `T` keeps of it.
pub(super) struct Skimmed<T>(pub T);

/// Unlike `IgnoredAny`, it meets serde_json's limits on depth, numbers and escapes. So a reply that passes here
/// passes on every transport.
type Skipped = Skimmed<()>;

pub(super) fn next_key<'de, A: MapAccess<'de>>(object: &mut A) -> Result<Option<CompactString>, A::Error> {
    object.next_key()
}

/// What `T` keeps of the value that follows a key.
pub(super) fn skim_value<'de, T: Skim, A: MapAccess<'de>>(object: &mut A) -> Result<T, A::Error> {
    let Skimmed(kept) = object.next_value()?;
    Ok(kept)
}

impl<'de, T: Skim> Deserialize<'de> for Skimmed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SkimVisitor(PhantomData)).map(Self)
    }
}

struct SkimVisitor<T>(PhantomData<T>);

impl<'de, T: Skim> Visitor<'de> for SkimVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<T, A::Error> {
        let mut kept = T::default();
        while kept.next_member(&mut object)? {}
        Ok(kept)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<T, A::Error> {
        let mut kept = T::default();
        while kept.next_item(&mut list)? {}
        Ok(kept)
    }

    fn visit_unit<E>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_bool<E>(self, _: bool) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_i64<E>(self, _: i64) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_u64<E>(self, _: u64) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_f64<E>(self, _: f64) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_str<E>(self, _: &str) -> Result<T, E> {
        Ok(T::default())
    }
}
