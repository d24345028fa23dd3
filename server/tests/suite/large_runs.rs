//! Runs with many messages and images.
