//! Hold'em ranges, such as `QQ+, AKs, A5s-A2s, KQ, AhTh`.

use super::{Card, Rank, Suit, mask_of};
use crate::text::excerpt;

/// A set of two-card hands: for each bit of a hand's mask, the bits that it pairs with.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct HoleRange([u64; 64]);

/// Two ranks, the higher first, and whether their suits are the same.
#[derive(Clone, Copy)]
struct StartingHand {
    high: usize,
    low: usize,
    suited: Option<bool>,
}

impl HoleRange {
    /// With the range come the mistakes in it: parts that other programs read otherwise.
    pub fn parse(text: &str) -> Result<(Self, Vec<String>), String> {
        let mut doubts = Vec::new();
        let mut range = Self([0; 64]);
        for written in text
            .split(',')
            .map(str::trim)
            .filter(|part| !part.is_empty())
        {
            let plain = written.to_ascii_uppercase().replace("10", "T");
            let part = String::from_iter(plain.split_whitespace());
            if let Some(cards) = two_cards(&part) {
                range.add(cards);
                continue;
            }
            let unknown = || {
                format!(
                    "{} is not a range such as QQ+, 99-66, AKs, ATo+, A5s-A2s or AhTh",
                    excerpt(written)
                )
            };
            let kinds = kinds(&part).ok_or_else(unknown)?;
            if let [only] = kinds[..]
                && part.ends_with('+')
                && only.high < Rank::Ace as usize
            {
                let written = part
                    .trim_end_matches('+')
                    .replace('S', "s")
                    .replace('O', "o");
                let suits = &written[2..];
                doubts.push(format!(
                    "{written}+ is only {written}, since + raises just the lower card: for the connectors from \
                     there up, write AK{suits}-{written}"
                ));
            }
            for kind in kinds {
                range.add_kind(kind);
            }
        }
        if range.0 == [0; 64] {
            Err("the range is empty".into())
        } else {
            Ok((range, doubts))
        }
    }

    fn add_kind(&mut self, StartingHand { high, low, suited }: StartingHand) {
        for one in Suit::ALL {
            for other in Suit::ALL
                .into_iter()
                .filter(|&other| suited.is_none_or(|suited| suited == (one == other)))
            {
                if high != low || one != other {
                    self.add([
                        Card::new(Rank::ALL[high], one),
                        Card::new(Rank::ALL[low], other),
                    ]);
                }
            }
        }
    }

    fn add(&mut self, cards: [Card; 2]) {
        let mask = mask_of(&cards.map(Card::code));
        self.0[mask.trailing_zeros() as usize] |= mask & (mask - 1);
    }

    #[inline(always)]
    pub fn holds(&self, mask: u64) -> bool {
        self.0[mask.trailing_zeros() as usize % 64] & mask != 0
    }
}

fn two_cards(part: &str) -> Option<[Card; 2]> {
    let (one, other) = part.split_at_checked(2).filter(|_| part.len() == 4)?;
    let cards: [Card; 2] = [one.parse().ok()?, other.parse().ok()?];
    (cards[0] != cards[1]).then_some(cards)
}

fn kind(text: &str) -> Option<StartingHand> {
    let rank = |at: usize| Rank::LETTERS.find(char::from(*text.as_bytes().get(at)?));
    let one = rank(0)?;
    let other = rank(1)?;
    let suited = match &text[2..] {
        "" => None,
        "S" if one != other => Some(true),
        "O" if one != other => Some(false),
        _ => return None,
    };
    Some(StartingHand {
        high: one.max(other),
        low: one.min(other),
        suited,
    })
}

fn kinds(part: &str) -> Option<Vec<StartingHand>> {
    let (bottom, top) = if let Some(lowest) = part.strip_suffix('+') {
        let bottom = kind(lowest)?;
        let ace = Rank::Ace as usize;
        let is_pair = bottom.high == bottom.low;
        (
            bottom,
            if is_pair {
                StartingHand {
                    high: ace,
                    low: ace,
                    ..bottom
                }
            } else {
                StartingHand {
                    low: bottom.high - 1,
                    ..bottom
                }
            },
        )
    } else {
        let (one, other) = part.split_once('-').unwrap_or((part, part));
        let one = kind(one)?;
        let other = kind(other)?;
        if one.low <= other.low {
            (one, other)
        } else {
            (other, one)
        }
    };
    let steps = top.low - bottom.low;
    let both_rise = top.high == bottom.high + steps;
    let only_the_lower_rises = top.high == bottom.high && top.low < top.high;
    let at = |step| StartingHand {
        high: bottom.high + if both_rise { step } else { 0 },
        low: bottom.low + step,
        ..bottom
    };
    (top.suited == bottom.suited && (both_rise || only_the_lower_rises))
        .then(|| (0..=steps).map(at).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_combinations() {
        for (text, combinations, member) in [
            ("QQ", 6, "Qs Qc"),
            ("qq+", 18, "Ad Ah"),
            ("99-66", 24, "7c 7d"),
            ("66 - 99", 24, "9c 9d"),
            ("AKs", 4, "Kh Ah"),
            ("AKo", 12, "Ac Ks"),
            ("KA", 16, "As Ks"),
            ("A10s+", 16, "Ad Kd"),
            ("A5s-A2s", 16, "As 3s"),
            ("76s-54s", 12, "6h 5h"),
            ("AhTh", 1, "Th Ah"),
            ("QQ+, AA, AsAh, AK,", 34, "Kd Kc"),
        ] {
            let (range, doubts) = HoleRange::parse(text).unwrap();
            assert!(doubts.is_empty(), "{text}");
            let pairs = (0..52).flat_map(|one| (0..one).map(move |other| mask_of(&[one, other])));
            assert_eq!(
                pairs.filter(|&mask| range.holds(mask)).count(),
                combinations,
                "{text}"
            );
            assert!(
                range.holds(mask_of(&Vec::from_iter(
                    member
                        .split(' ')
                        .map(|card| card.parse::<Card>().unwrap().code())
                )))
            );
        }
        for text in [
            "", "A", "AAs", "AKx", "AK++", "A5s-A2o", "A5s-K2s", "AA-AK", "AhAh", "QQ AK", "♠♠",
            "A♠",
        ] {
            assert!(HoleRange::parse(text).is_err(), "{text}");
        }
    }
}
