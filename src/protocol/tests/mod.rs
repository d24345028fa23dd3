//! Tests of the three protocols, through the public API.
