//! The two shapes that models take: records and keywords.

/// Declares types that cross the wire.
macro_rules! records {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $item
    )*};
}

/// Declares the inputs of operations. A misspelt field is an error, never a silent default.
macro_rules! inputs {
    ($($item:item)*) => {
        records! {$( #[serde(deny_unknown_fields)] $item )*}
    };
}

/// Declares a [`Keyword`](crate::Keyword) enum: `Variant = "spelling", "Label";`.
macro_rules! keywords {
    ($(#[$meta:meta])* pub enum $name:ident as $noun:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal, $label:literal;)+
    }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)+
        }

        impl $crate::Keyword for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }

            fn label(self) -> &'static str {
                match self { $(Self::$variant => $label,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str($crate::Keyword::as_str(*self))
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                $crate::macros::parse_keyword(text, $noun)
            }
        }
    };
}

/// Makes a type cross the wire as the string that its `Display` and `FromStr` agree on.
macro_rules! as_string {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    };
}

pub(crate) fn parse_keyword<K: crate::Keyword>(text: &str, noun: &str) -> crate::Result<K> {
    let found = K::ALL.iter().find(|keyword| keyword.as_str().eq_ignore_ascii_case(text.trim()));
    found.copied().ok_or_else(|| {
        let choices: Vec<&str> = K::ALL.iter().map(|keyword| keyword.as_str()).collect();
        crate::Error::invalid(format!("`{text}` is not a known {noun}; use one of: {}", choices.join(", ")))
    })
}
