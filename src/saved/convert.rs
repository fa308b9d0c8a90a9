//! Conversions between the plain types of a saved file and the live ones.
//!
//! The macros name every field and variant on both sides. A change to a live type thus stops the build, and never
//! changes the format unnoticed.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// The live value, or what is wrong with the file.
pub type Opened<Live> = Result<Live, String>;

/// A plain type that stands for `Live` in a file.
pub trait Stores<Live>: Sized {
    fn of(live: &Live) -> Self;
    fn open(self) -> Opened<Live>;
}

/// Declares a struct with the fields of a live one.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident: $($live:ident)::+ { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

        impl $crate::saved::convert::Stores<$($live)::+> for $name {
            fn of($($live)::+ { $($field,)* }: &$($live)::+) -> Self {
                Self { $($field: $crate::saved::convert::Stores::of($field),)* }
            }

            fn open(self) -> $crate::saved::convert::Opened<$($live)::+> {
                Ok($($live)::+ { $($field: $crate::saved::convert::Stores::open(self.$field)?,)* })
            }
        }
    };
}

/// Declares an enum with the variants of a live one.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident: $live:ty { $($(#[$variant_meta:meta])* $variant:ident $(($value:ident: $type:ty))?,)* }) => {
        #[derive(Clone, PartialEq, PartialOrd, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        $(#[$meta])*
        pub enum $name { $($(#[$variant_meta])* $variant $(($type))?,)* }

        impl $crate::saved::convert::Stores<$live> for $name {
            fn of(live: &$live) -> Self {
                type Live = $live;
                match live { $(Live::$variant $(($value))? => Self::$variant $(($value.to_owned()))?,)* }
            }

            fn open(self) -> $crate::saved::convert::Opened<$live> {
                type Live = $live;
                Ok(match self { $(Self::$variant $(($value))? => Live::$variant $(($value))?,)* })
            }
        }
    };
}

pub(super) use {choice, record};

macro_rules! as_they_are {
    ($($type:ty),*) => {$(
        impl Stores<$type> for $type {
            fn of(live: &$type) -> Self {
                live.to_owned()
            }

            fn open(self) -> Opened<$type> {
                Ok(self)
            }
        }
    )*};
}

as_they_are!(bool, u8, u16, u32, u64, usize, f64, String);

impl<Live, S: Stores<Live>> Stores<Arc<Live>> for S {
    fn of(live: &Arc<Live>) -> Self {
        Stores::<Live>::of(live)
    }

    fn open(self) -> Opened<Arc<Live>> {
        Stores::<Live>::open(self).map(Arc::new)
    }
}

impl<Live, S: Stores<Live>> Stores<Option<Live>> for Option<S> {
    fn of(live: &Option<Live>) -> Self {
        live.as_ref().map(S::of)
    }

    fn open(self) -> Opened<Option<Live>> {
        self.map(S::open).transpose()
    }
}

impl<Live, S: Stores<Live>> Stores<Vec<Live>> for Vec<S> {
    fn of(live: &Vec<Live>) -> Self {
        live.iter().map(S::of).collect()
    }

    fn open(self) -> Opened<Vec<Live>> {
        self.into_iter().map(S::open).collect()
    }
}

impl<Live: Ord, S: Stores<Live> + Ord> Stores<BTreeSet<Live>> for BTreeSet<S> {
    fn of(live: &BTreeSet<Live>) -> Self {
        live.iter().map(S::of).collect()
    }

    fn open(self) -> Opened<BTreeSet<Live>> {
        self.into_iter().map(S::open).collect()
    }
}

impl<A: Ord, B, K: Stores<A> + Ord, V: Stores<B>> Stores<BTreeMap<A, B>> for BTreeMap<K, V> {
    fn of(live: &BTreeMap<A, B>) -> Self {
        live.iter().map(|(key, value)| (K::of(key), V::of(value))).collect()
    }

    fn open(self) -> Opened<BTreeMap<A, B>> {
        self.into_iter().map(<(K, V) as Stores<(A, B)>>::open).collect()
    }
}

impl<A, B, S: Stores<A>, T: Stores<B>> Stores<(A, B)> for (S, T) {
    fn of((first, second): &(A, B)) -> Self {
        (S::of(first), T::of(second))
    }

    fn open(self) -> Opened<(A, B)> {
        Ok((self.0.open()?, self.1.open()?))
    }
}

impl<Live, S: Stores<Live>> Stores<[Live; 2]> for [S; 2] {
    fn of(live: &[Live; 2]) -> Self {
        live.each_ref().map(S::of)
    }

    fn open(self) -> Opened<[Live; 2]> {
        let [first, second] = self;
        Ok([first.open()?, second.open()?])
    }
}
