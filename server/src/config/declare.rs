//! The macro that turns the rows of `table.rs` into the `Settings` struct, its defaults, its cache
//! key and the list that the parsers read.

/// A row is `READER FIELD: TYPE = DEFAULT, KEY, KIND, HELP;`.
///
/// The reader is `tool` if the setting can change what a compiler or assembler gives, which puts
/// it in `Settings::key_for_tools`. It is `report` if only our own code reads it.
macro_rules! declare_settings {
    (
        $(#[$documentation:meta])*
        struct Settings { $($reader:ident $field:ident: $type:ty = $default:expr,
            $key:literal, $kind:expr, $help:literal;)* }
        $(
            $(#[$group_documentation:meta])*
            $group:ident: struct $Group:ident {
                $($member_reader:ident $member:ident: $member_type:ty = $member_default:expr,
                    $member_key:literal, $member_kind:expr, $member_help:literal;)*
            }
        )*
        // These fields have no key: the layers work them out from other settings.
        @derived { $($(#[$derived_documentation:meta])* $derived:ident: $derived_type:ty,)* }
    ) => {
        $(#[$documentation])*
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) struct Settings {
            $(#[doc = $help] pub $field: $type,)*
            $(pub $group: $Group,)*
            $($(#[$derived_documentation])* pub $derived: $derived_type,)*
        }

        impl Default for Settings {
            fn default() -> Settings {
                Settings {
                    $($field: $default,)*
                    $($group: $Group::default(),)*
                    $($derived: Default::default(),)*
                }
            }
        }

        $(
            $(#[$group_documentation])*
            #[derive(Clone, Debug, PartialEq)]
            pub(crate) struct $Group {
                $(#[doc = $member_help] pub $member: $member_type,)*
            }

            impl Default for $Group {
                fn default() -> $Group {
                    $Group { $($member: $member_default,)* }
                }
            }
        )*

        impl Settings {
            /// A hash of every setting that can change what a compiler or assembler gives.
            pub fn key_for_tools(&self) -> u64 {
                let mut hasher = std::hash::DefaultHasher::new();
                $(declare_settings!(@hash $reader self.$field, hasher);)*
                $($(declare_settings!(@hash $member_reader self.$group.$member, hasher);)*)*
                std::hash::Hasher::finish(&hasher)
            }
        }

        pub(super) const SETTINGS: &[Setting] = &[
            $(Setting { key: $key, kind: $kind, help: $help },)*
            $($(Setting { key: $member_key, kind: $member_kind, help: $member_help },)*)*
        ];

        /// The default of each row, for the generated files.
        #[cfg(test)]
        pub(super) fn defaults_as_json() -> Vec<serde_json::Value> {
            let settings = Settings::default();
            vec![
                $(serde_json::json!(settings.$field),)*
                $($(serde_json::json!(settings.$group.$member),)*)*
            ]
        }
    };
    (@hash tool $value:expr, $hasher:ident) => { std::hash::Hash::hash(&$value, &mut $hasher) };
    (@hash report $value:expr, $hasher:ident) => {};
}

pub(super) use declare_settings;
