//! The stream format as a type, so that only a seeded request has a seed, and only a keyed one a commitment.

/// [`Seeded`] or [`Keyed`].
pub trait Format: sealed::Marker {}

/// Stream format 1, the default: a seed fixes the rows, which are predictable.
#[derive(Debug, Clone, Copy)]
pub enum Seeded {}

/// Stream format 2: a [`Key`](crate::Key) and a salt fix the rows, which are secret.
#[derive(Debug, Clone, Copy)]
pub enum Keyed {}

impl Format for Seeded {}
impl Format for Keyed {}

mod sealed {
    pub trait Marker: std::fmt::Debug + Copy + Send + Sync + 'static {}

    impl Marker for super::Seeded {}
    impl Marker for super::Keyed {}
}
