//! The engine's one integration binary. `ASSAY_TEST_DATA` names a folder of recorded data; without it, these skip.

#[cfg(test)]
mod captures;
