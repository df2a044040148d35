//! What is doubtful in a request. A mistake is refused, unless the request is literal.

use crate::Error;

pub(crate) struct Warnings<T = String> {
    pub is_literal: bool,
    pub list: Vec<T>,
}

impl<T> Warnings<T> {
    pub fn new(is_literal: bool) -> Self {
        Self {
            is_literal,
            list: Vec::new(),
        }
    }

    /// Only a literal request goes on after a mistake, and is warned of it.
    pub fn mistake(&mut self, mistake: T) -> Result<(), T> {
        if !self.is_literal {
            return Err(mistake);
        }
        self.list.push(mistake);
        Ok(())
    }
}

impl Warnings {
    /// Like [`mistake`](Self::mistake), with an error that is about `field`.
    pub fn mistake_in(&mut self, field: &'static str, cause: String) -> Result<(), Error> {
        self.mistake(cause)
            .map_err(|cause| Error::invalid(field, cause))
    }
}
