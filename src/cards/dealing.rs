//! Making deals from permutations.

use super::card::{Card, mask_of};
use super::game::{Hand, SEATS};
use crate::Error;
use crate::permute::{Backend, ByteTable, Drawn, PermuteSpec, Shuffling};
use crate::rows::{Source, Width, pack, unpack, with_width};
use crate::words::{Chance, Origin};
use crate::workspace::Workspace;

/// The rows of a valid request for deals.
pub(crate) struct Dealing {
    origin: Origin,
    hands: Vec<Hand>,
    /// A row with the given cards in place.
    template: Vec<u8>,
    open_places: Vec<usize>,
    /// The codes of the cards that are neither given nor dead.
    remaining: Vec<u8>,
    /// Indexes into the remaining cards, one for each open place. `None` if every card is given.
    draws: Option<Shuffling>,
    /// Whether a draw is already the deal: nothing is given, and each index is its card's code.
    draws_are_deals: bool,
    /// `remaining` for vectors, unless each index is its card's code or there are too many.
    codes_of_draws: Option<ByteTable>,
    max_code: u8,
    is_one_standard_deck: bool,
}

impl Dealing {
    pub(super) fn new(
        origin: &Origin,
        hands: Vec<Hand>,
        given: &[Option<Card>],
        remaining: &[Card],
        is_one_standard_deck: bool,
    ) -> Result<Self, Error> {
        let template: Vec<_> = given
            .iter()
            .map(|card| card.map_or(0, Card::code))
            .collect();
        let open_places: Vec<_> = (0..given.len())
            .filter(|&place| given[place].is_none())
            .collect();
        let remaining: Vec<_> = remaining.iter().map(|card| card.code()).collect();
        let mut draws = None;
        if !open_places.is_empty() {
            let take = Some(open_places.len() as u32);
            let spec = PermuteSpec {
                take,
                ..PermuteSpec::new(remaining.len() as u32)
            };
            draws = Some(spec.validate(origin, &mut Vec::new())?);
        }
        let codes_are_indexes = remaining
            .iter()
            .enumerate()
            .all(|(index, &code)| index == usize::from(code));
        let needs_table = !codes_are_indexes && remaining.len() <= ByteTable::MAX_LEN;
        Ok(Self {
            origin: origin.clone(),
            codes_of_draws: needs_table.then(|| ByteTable::new(remaining.clone())),
            max_code: template
                .iter()
                .chain(&remaining)
                .fold(0, |max, &code| max.max(code)),
            draws_are_deals: open_places.len() == given.len() && codes_are_indexes,
            hands,
            template,
            open_places,
            remaining,
            draws,
            is_one_standard_deck,
        })
    }

    pub fn hands(&self) -> &[Hand] {
        &self.hands
    }

    pub fn remaining(&self) -> &[u8] {
        &self.remaining
    }

    /// More than the tables of these deals take.
    #[cfg(feature = "server")]
    pub fn table_bytes(&self) -> usize {
        const PER_PLACE: usize = 32;
        const PER_HAND: usize = 256;
        PER_PLACE * self.row_len() + PER_HAND * self.hands.len() + self.remaining.len()
    }

    /// The codes of a hand's given cards, and how many more it is dealt.
    pub fn given_and_open(&self, hand: usize) -> (&[u8], usize) {
        let places = self.hands[hand].places();
        let open_before = |place| self.open_places.partition_point(|&open| open < place);
        let open = open_before(places.end) - open_before(places.start);
        (&self.template[places.start..places.end - open], open)
    }

    /// Whether no card that can be in a deal is doubled or a joker, so that a hand is a set.
    pub fn are_all_different(&self) -> bool {
        let given = (0..self.hands.len()).flat_map(|hand| self.given_and_open(hand).0);
        let codes: Vec<u8> = given.chain(&self.remaining).copied().collect();
        mask_of(&codes).count_ones() as usize == codes.len()
    }

    /// The same deals, cut short after `places`. That saves the work of dealing the rest.
    pub fn first_places(&self, places: usize) -> Result<Self, Error> {
        self.anew(&self.origin, places)
    }

    /// Deals like these, which tell nothing of the seed or key.
    pub fn sample(&self) -> Result<Self, Error> {
        self.anew(&Chance::from(0).settle(0)?, self.row_len())
    }

    fn anew(&self, origin: &Origin, places: usize) -> Result<Self, Error> {
        let is_open = |place| self.position_of(place).is_some();
        let given = |place| Card::from_code(self.template[place]).filter(|_| !is_open(place));
        let row: Vec<_> = (0..places.max(1)).map(given).collect();
        let remaining: Vec<_> = self
            .remaining
            .iter()
            .copied()
            .filter_map(Card::from_code)
            .collect();
        Self::new(origin, Vec::new(), &row, &remaining, false)
    }

    /// Whether the four seats get 13 cards each from one standard deck.
    pub fn is_bridge(&self) -> bool {
        let hands = self
            .hands
            .iter()
            .map(|hand| (hand.name(), hand.places().len()));
        self.is_one_standard_deck && hands.eq(SEATS.map(|seat| (seat, 13)))
    }

    /// Which of the draws fills a place. `None` if its card is given.
    pub fn position_of(&self, place: usize) -> Option<usize> {
        self.open_places.binary_search(&place).ok()
    }

    pub(super) fn given_at(&self, place: usize) -> u8 {
        self.template[place]
    }

    pub(super) fn codes_of_draws(&self) -> Option<&ByteTable> {
        self.codes_of_draws.as_ref()
    }

    /// The draws of some deals, not yet made. `None` if vectors don't suit them.
    pub(super) fn draw<'a>(
        &'a self,
        start: u64,
        count: usize,
        backend: Backend,
        workspace: Workspace<'a>,
    ) -> Option<Result<Drawn<'a>, Error>> {
        let is_small = self.remaining.len() <= ByteTable::MAX_LEN;
        let draws = self.draws.as_ref().filter(|_| is_small)?;
        draws.draw(start, count, backend, workspace)
    }

    /// Fills `out` with the packed deals of `draws`.
    pub(super) fn write_drawn(
        &self,
        draws: &Drawn,
        out: &mut [u8],
        workspace: Workspace,
    ) -> Result<(), Error> {
        if self.draws_are_deals {
            draws.write(out);
        } else {
            let mut drawn =
                workspace.borrow(out.len() / self.row_len() * self.open_places.len())?;
            draws.write(&mut drawn);
            self.place_cards::<1, 1>(&drawn, out);
        }
        Ok(())
    }

    fn place_cards<const DRAW: usize, const N: usize>(&self, draws: &[u8], out: &mut [u8]) {
        let template: Vec<_> = self
            .template
            .iter()
            .map(|&code| pack::<N>(code.into()))
            .collect();
        let draws = draws.as_chunks::<DRAW>().0;
        let open = self.open_places.len();
        for (number, row) in out
            .as_chunks_mut()
            .0
            .chunks_exact_mut(template.len())
            .enumerate()
        {
            row.copy_from_slice(&template);
            for (&place, &index) in self.open_places.iter().zip(&draws[number * open..]) {
                row[place] = pack(self.remaining[unpack(index) as usize].into());
            }
        }
    }
}

impl Source for Dealing {
    fn row_len(&self) -> usize {
        self.template.len()
    }

    fn max_value(&self) -> u32 {
        self.max_code.into()
    }

    fn block_rows(&self) -> usize {
        self.draws.as_ref().map_or(1, Source::block_rows)
    }

    fn row_work(&self) -> usize {
        self.draws
            .as_ref()
            .map_or(0, Source::row_work)
            .max(self.row_len())
    }

    fn write(
        &self,
        start: u64,
        width: Width,
        out: &mut [u8],
        workspace: Workspace,
    ) -> Result<(), Error> {
        let Some(draws) = &self.draws else {
            with_width!(width, N => self.place_cards::<1, N>(&[], out));
            return Ok(());
        };
        if self.draws_are_deals {
            return draws.write(start, width, out, workspace);
        }
        let rows = out.len() / width.bytes() / self.row_len();
        let mut drawn = workspace.borrow(rows * draws.packed_row_bytes())?;
        draws.write(start, draws.packed_width(), &mut drawn, workspace)?;
        with_width!(draws.packed_width(), DRAW => {
            with_width!(width, N => self.place_cards::<DRAW, N>(&drawn, out))
        });
        Ok(())
    }
}
