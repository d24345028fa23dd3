//! Imports of other tools’ formats.
