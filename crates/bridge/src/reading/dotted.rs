//! Deals that are written as hands such as `AQ5.KJ.T98.6432`.

use yates_core::Seat;

use super::Hands;

/// A deal that may take several lines, as with `printcompact`.
#[derive(Default)]
pub(super) struct DottedDeal {
    hands: [Option<String>; 4],
    hands_on_a_line: Option<usize>,
}

impl DottedDeal {
    /// The hands, if this line completes them, and otherwise none. Lines without any, such as counts, are skipped.
    pub fn add_line(&mut self, line: &str) -> Result<Hands<'_>, String> {
        if self.is_complete() {
            self.hands = Default::default();
        }
        let hands: Vec<_> = dotted_hands(line).take(5).collect();
        let Some(first) = hands.first() else {
            return Ok([None; 4]);
        };
        let usual = *self.hands_on_a_line.get_or_insert(hands.len());
        if hands.len() != usual || !4usize.is_multiple_of(usual) {
            return Err("each line must have one hand, two or four, and all as many".into());
        }
        // A lone letter before the first hand may be the dealer, and says nothing of that hand.
        let are_all_named = hands.iter().all(|hand| hand.seat.is_some());
        let first_seat = first.seat.filter(|_| first.has_colon);
        let first_seat = first_seat.unwrap_or(self.hands.iter().flatten().count());
        for (hand, in_turn) in hands.iter().zip(first_seat..) {
            let seat = hand.seat.filter(|_| are_all_named).unwrap_or(in_turn % 4);
            if self.hands[seat].replace(hand.text.into()).is_some() {
                let seat = Seat::ALL[seat].name();
                return Err(format!("{seat} comes again before the deal has four hands"));
            }
        }
        let hands = self.hands.each_ref().map(Option::as_deref);
        Ok(if self.is_complete() { hands } else { [None; 4] })
    }

    fn is_complete(&self) -> bool {
        self.hands.iter().all(Option::is_some)
    }

    pub fn finish(self) -> Result<(), &'static str> {
        let is_whole = self.is_complete() || self.hands.iter().all(Option::is_none);
        is_whole.then_some(()).ok_or("the last deal lacks a hand")
    }
}

pub(super) struct DottedHand<'a> {
    text: &'a str,
    /// The seat that is named just before it, and whether that is as in PBN's `N:`.
    seat: Option<usize>,
    has_colon: bool,
}

pub(super) fn dotted_hands(line: &str) -> impl Iterator<Item = DottedHand<'_>> {
    let line = if line.starts_with('#') { "" } else { line };
    let is_gap = |letter: char| letter.is_whitespace() || ",;|=\"'[]()".contains(letter);
    let words = line
        .split(is_gap)
        .flat_map(|word| word.split_inclusive(':'))
        .filter(|word| !word.is_empty());
    let pairs = std::iter::once("").chain(words.clone()).zip(words);
    pairs
        .filter(|(_, word)| is_hand(word))
        .map(|(before, text)| DottedHand {
            text,
            seat: Seat::named(before.trim_end_matches(':')).map(|seat| seat as usize),
            has_colon: before.ends_with(':'),
        })
}

/// Three dots and about the right length are enough, so that a slip in a hand is an error.
fn is_hand(word: &str) -> bool {
    let is_rank = |byte: &u8| b"AKQJTakqjt".contains(byte) || byte.is_ascii_digit();
    let has_the_form = word.len() <= 24 && word.matches('.').count() == 3;
    let is_address = || word.parse::<std::net::Ipv4Addr>().is_ok();
    has_the_form && (12..=17).contains(&word.bytes().filter(is_rank).count()) && !is_address()
}
