//! Making deals from permutations.

use std::marker::PhantomData;
use std::sync::Arc;

use super::game::SEATS;
use super::{Card, Hand, mask_of};
use crate::permute::PermuteSpec;
use crate::rows::{Source, Width, pack, unpack, with_width};
use crate::words::{Format, Keyed, Origin, Seeded};
use crate::workspace::{Scratch, Workspace};
use crate::{Error, Permutations};

/// An endless table of card deals, in which deal `i` depends on the request and `i` alone.
///
/// A deal is a row of cards, hand after hand. Cloning is cheap. Deals from a seed are predictable: for
/// cards that people play, give the builder a [`Key`](crate::Key).
///
/// ```
/// let deals = yates::Deals::builder("holdem").players(3).give("p1", "AhAd").seed(3).build()?;
/// let deal = deals.deal(0);
/// let p1 = &deals.hands()[0];
/// assert_eq!(format!("{} {:?}", p1.name(), &deal[p1.places()]), "p1 [Ah, Ad]");
/// # Ok::<(), yates::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Deals<F: Format = Seeded> {
    origin: Origin,
    /// Indexes into the remaining cards, one for each open place. `None` if every card is given.
    draws: Option<Permutations>,
    table: Arc<Table>,
    format: PhantomData<F>,
}

#[derive(Debug)]
struct Table {
    hands: Vec<Hand>,
    /// A row with the given cards in place.
    template: Vec<u8>,
    open_places: Vec<usize>,
    remaining: Vec<u8>,
    max_code: u8,
    one_standard_deck: bool,
    /// Whether a draw is already the deal: nothing is given, and each index is its card's code.
    draws_are_deals: bool,
    warnings: Vec<String>,
}

impl Deals {
    pub(super) fn new(
        origin: Origin,
        hands: Vec<Hand>,
        given: &[Option<Card>],
        remaining: &[Card],
        one_standard_deck: bool,
    ) -> Result<Self, Error> {
        let template: Vec<_> = given.iter().map(|card| card.map_or(0, Card::code)).collect();
        let open_places: Vec<_> = (0..given.len()).filter(|&place| given[place].is_none()).collect();
        let remaining: Vec<_> = remaining.iter().map(|card| card.code()).collect();
        let (size, take) = (remaining.len() as u32, Some(open_places.len() as u32));
        let draws = PermuteSpec { size, take, chance: origin.chance(), ..Default::default() };
        let draws = if open_places.is_empty() { None } else { Some(draws.validate()?) };
        let mut warnings = Vec::new();
        if open_places.is_empty() {
            warnings.push("every card of the hands is given, so all deals are the same".into());
        } else if remaining.first() == remaining.last() {
            let card = Card::name(remaining[0]);
            warnings.push(format!("only {card} is left to deal, so all deals are the same"));
        }
        let table = Table {
            warnings,
            max_code: template.iter().chain(&remaining).fold(0, |max, &code| max.max(code)),
            draws_are_deals: open_places.len() == given.len()
                && remaining.iter().enumerate().all(|(index, &code)| index == usize::from(code)),
            hands,
            template,
            open_places,
            remaining,
            one_standard_deck,
        };
        Ok(Self { origin, draws, table: Arc::new(table), format: PhantomData })
    }

    /// The seed, given or drawn. With it, the same request gives the same deals in every release.
    pub fn seed(&self) -> u64 {
        self.origin.seed().expect("a builder with a key gives the type parameter Keyed")
    }
}

impl Deals<Keyed> {
    /// The [commitment](crate::Key::commitment) of the key.
    pub fn commitment(&self) -> &str {
        self.origin.commitment().expect("only a builder with a key gives the type parameter Keyed")
    }
}

impl<F: Format> Deals<F> {
    /// Inside the crate, the default type parameter stands for either format.
    pub(crate) fn cast<To: Format>(self) -> Deals<To> {
        let Self { origin, draws, table, .. } = self;
        Deals { origin, draws, table, format: PhantomData }
    }

    /// The hands, in the order in which they stand in a deal.
    pub fn hands(&self) -> &[Hand] {
        &self.table.hands
    }

    /// The number of cards in a deal.
    pub fn row_len(&self) -> usize {
        self.table.template.len()
    }

    /// Deal `index`. For many deals, [`fill`](Self::fill) is far faster.
    pub fn deal(&self, index: u64) -> Vec<Card> {
        let mut codes = vec![0; self.row_len()];
        self.write(index, Width::One, &mut codes, Scratch::default().workspace())
            .expect("a deal needs little memory");
        codes.into_iter().map(|code| Card::from_code(code).expect("only cards are dealt")).collect()
    }

    /// What is valid in the request, but can hardly be meant. Show these to whoever made it.
    pub fn warnings(&self) -> &[String] {
        &self.table.warnings
    }

    /// More than the tables of these deals take.
    pub(crate) fn table_bytes(&self) -> usize {
        const PER_PLACE: usize = 32;
        const PER_HAND: usize = 256;
        PER_PLACE * self.row_len() + PER_HAND * self.hands().len() + self.table.remaining.len()
    }

    /// The codes of a hand's given cards, and how many more it is dealt.
    pub(super) fn given_and_open(&self, hand: usize) -> (&[u8], usize) {
        let places = self.hands()[hand].places();
        let open_before = |place| self.table.open_places.partition_point(|&open| open < place);
        let open = open_before(places.end) - open_before(places.start);
        (&self.table.template[places.start..places.end - open], open)
    }

    /// The codes of the cards that are neither given nor dead.
    pub(super) fn remaining(&self) -> &[u8] {
        &self.table.remaining
    }

    /// Whether no card that can be in a deal is doubled or a joker, so that a hand is a set.
    pub(super) fn are_all_different(&self) -> bool {
        let given = (0..self.hands().len()).flat_map(|hand| self.given_and_open(hand).0);
        let codes: Vec<u8> = given.chain(self.remaining()).copied().collect();
        mask_of(&codes).count_ones() as usize == codes.len()
    }

    /// The same deals, cut short after `places`. That saves the work of dealing the rest.
    pub(super) fn first_places(&self, places: usize) -> Result<Deals, Error> {
        let is_open = |place| self.table.open_places.binary_search(&place).is_ok();
        let given = |place| Card::from_code(self.table.template[place]).filter(|_| !is_open(place));
        let row: Vec<_> = (0..places.max(1)).map(given).collect();
        let remaining: Vec<_> = self.remaining().iter().copied().filter_map(Card::from_code).collect();
        Deals::new(self.origin.clone(), Vec::new(), &row, &remaining, false)
    }

    /// Whether the four seats get 13 cards each from one standard deck.
    pub(crate) fn is_bridge(&self) -> bool {
        let hands = self.hands().iter().map(|hand| (hand.name(), hand.places().len()));
        self.table.one_standard_deck && hands.eq(SEATS.map(|seat| (seat, 13)))
    }
}

impl Table {
    fn write(
        &self,
        draws: Option<&Permutations>,
        start: u64,
        width: Width,
        out: &mut [u8],
        workspace: Workspace,
    ) -> Result<(), Error> {
        let (draw_width, draws) = match draws {
            Some(draws) if self.draws_are_deals => return draws.write(start, width, out, workspace),
            Some(draws) => {
                let rows = out.len() / width.bytes() / self.template.len();
                let mut packed = workspace.borrow(rows * draws.packed_row_bytes())?;
                draws.write(start, draws.packed_width(), &mut packed, workspace)?;
                (draws.packed_width(), packed)
            }
            None => (Width::One, workspace.borrow(0)?),
        };
        with_width!(draw_width, DRAW => with_width!(width, N => self.place_cards::<DRAW, N>(&draws, out)));
        Ok(())
    }

    fn place_cards<const DRAW: usize, const N: usize>(&self, draws: &[u8], out: &mut [u8]) {
        let template: Vec<_> = self.template.iter().map(|&code| pack::<N>(code.into())).collect();
        let (draws, open) = (draws.as_chunks::<DRAW>().0, self.open_places.len());
        for (number, row) in out.as_chunks_mut().0.chunks_exact_mut(template.len()).enumerate() {
            row.copy_from_slice(&template);
            for (&place, &index) in self.open_places.iter().zip(&draws[number * open..]) {
                row[place] = pack(self.remaining[unpack(index) as usize].into());
            }
        }
    }
}

impl<F: Format> Source for Deals<F> {
    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn row_len(&self) -> usize {
        self.row_len()
    }

    fn max_value(&self) -> u32 {
        self.table.max_code.into()
    }

    fn block_rows(&self) -> usize {
        self.draws.as_ref().map_or(1, Source::block_rows)
    }

    fn row_work(&self) -> usize {
        self.draws.as_ref().map_or(0, Source::row_work).max(self.row_len())
    }

    fn write(&self, start: u64, width: Width, out: &mut [u8], workspace: Workspace) -> Result<(), Error> {
        self.table.write(self.draws.as_ref(), start, width, out, workspace)
    }
}
