//! A request from the dict that a table keeps and pickles.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use yates::request::{DealSpec, PermuteSpec, Request, Subject};

use crate::key::Key;

/// A request's fields by their names in the proto file.
#[derive(FromPyObject)]
pub struct Fields<'py>(Bound<'py, PyDict>);

impl<'py> Fields<'py> {
    /// A field that is missing has its default, so that the pickles of earlier releases stay valid.
    fn get<T: FromPyObjectOwned<'py> + Default>(&self, name: &str) -> PyResult<T> {
        match self.0.get_item(name)? {
            Some(value) => value.extract().map_err(Into::into),
            None => Ok(T::default()),
        }
    }

    pub fn permutations(&self) -> PyResult<Request> {
        let mut spec = PermuteSpec::new(self.get("size")?);
        spec.take = self.get("take")?;
        spec.first = self.get("first")?;
        spec.strata = self.get("strata")?;
        self.request(spec.into())
    }

    pub fn deals(&self) -> PyResult<Request> {
        let mut spec = DealSpec::new(self.get::<String>("game")?);
        spec.players = self.get("players")?;
        spec.hands = self.get("hands")?;
        spec.cards = self.get("cards")?;
        spec.deck = self.get("deck")?;
        spec.decks = self.get("decks")?;
        spec.jokers = self.get("jokers")?;
        spec.give = self.get("give")?;
        spec.dead = self.get("dead")?;
        spec.ranges = self.get("ranges")?;
        spec.condition = Some(self.get::<String>("condition")?).filter(|text| !text.is_empty());
        self.request(spec.into())
    }

    fn request(&self, subject: Subject) -> PyResult<Request> {
        let mut request = Request::new(subject);
        if let Some(key) = self.0.get_item("key")? {
            request.chance = key.cast::<Key>()?.get().0.clone().into();
        }
        request.chance.seed = self.get("seed")?;
        request.chance.stream = self.get("stream")?;
        request.chance.salt = self.get("salt")?;
        request.literal = self.get("literal")?;
        Ok(request)
    }
}
