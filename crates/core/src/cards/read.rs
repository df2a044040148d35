//! Reading cards in the spellings that players use. Whatever is unclear is an error, never dropped.

use std::str::FromStr;

use super::{Card, Rank, Suit};
use crate::text::excerpt;
use crate::{Error, invalid, require};

const MAX_TEXT_BYTES: usize = 1 << 20;

const VOID: char = '-';
const JOKER: char = 'X';

/// The cards of `text`, in the order written, in any of the usual spellings: `As Kd`, `♠AQ5 ♥KJ` or
/// `AQ5.KJ..84`.
///
/// ```
/// let cards = yates::read_cards("hand", "♠A10 ♥K")?;
/// assert_eq!(format!("{cards:?}"), "[As, Ts, Kh]");
/// # Ok::<(), yates::Error>(())
/// ```
///
/// # Errors
/// If any part of the text is unclear. The error is about `field`.
pub fn read_cards(field: &'static str, text: &str) -> Result<Vec<Card>, Error> {
    let len = text.len();
    require!(
        len <= MAX_TEXT_BYTES,
        field,
        "{field} is {len} bytes long, but at most {MAX_TEXT_BYTES} are read"
    );
    let cards = plain(text).and_then(|plain| {
        let is_four_suits = !plain.contains(|letter| suit(letter).is_some())
            && plain.contains(|letter| letter != JOKER && letter != ' ');
        if is_four_suits {
            four_suits(&plain)
        } else {
            named_suits(&plain)
        }
    });
    cards.map_err(|cause| invalid!(field, "cannot read {} in {field}: {cause}", excerpt(text)))
}

impl FromStr for Card {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match read_cards("card", text)?[..] {
            [card] => Ok(card),
            _ => Err(invalid!(
                "card",
                "{} is not exactly one card",
                excerpt(text)
            )),
        }
    }
}

/// `text` in one spelling: `T` for ten, ranks and jokers in upper case, suits as lower-case letters.
fn plain(text: &str) -> Result<String, String> {
    let is_variation_selector = |letter: &char| matches!(letter, '\u{fe0e}' | '\u{fe0f}');
    let spell = |letter: char| match letter.to_ascii_uppercase() {
        'C' | '♣' | '♧' => Ok('c'),
        'D' | '♦' | '♢' => Ok('d'),
        'H' | '♥' | '♡' => Ok('h'),
        'S' | '♠' | '♤' => Ok('s'),
        '-' | '–' | '—' => Ok(VOID),
        gap if gap == ',' || gap.is_whitespace() => Ok(' '),
        upper if upper == '.' || upper == JOKER || rank(upper).is_some() => Ok(upper),
        _ => Err(format!(
            "{letter:?} is neither a rank (2 to 10, T, J, Q, K, A) nor a suit (c, d, h, s)"
        )),
    };
    text.replace("10", "T")
        .chars()
        .filter(|letter| !is_variation_selector(letter))
        .map(spell)
        .collect()
}

fn rank(letter: char) -> Option<Rank> {
    Rank::LETTERS.find(letter).map(|at| Rank::ALL[at])
}

/// `name` is a letter in any case, or `10`.
pub(super) fn rank_named(name: &str) -> Option<Rank> {
    let letter: char = name.replace("10", "T").parse().ok()?;
    rank(letter.to_ascii_uppercase())
}

fn suit(letter: char) -> Option<Suit> {
    Suit::LETTERS.find(letter).map(|at| Suit::ALL[at])
}

const SMALL_CARD: &str =
    "x for any small card is not supported, so give only the cards that are known";

/// `AQ5.KJ..84` or `AQ5 KJ - 84`.
fn four_suits(text: &str) -> Result<Vec<Card>, String> {
    let holdings: Vec<_> = if text.contains('.') {
        text.split('.').collect()
    } else {
        text.split_whitespace().collect()
    };
    if holdings.len() != 4 {
        return Err(
            "name each card's suit, as in As Kd, or list all four suits, as in AQ5.KJ..84".into(),
        );
    }
    let mut cards = Vec::new();
    for (ranks, suit) in holdings.into_iter().zip(Suit::ALL.into_iter().rev()) {
        push_holding(suit, &ranks.replace(' ', ""), &mut cards)?;
    }
    Ok(cards)
}

/// Words such as `AsKd`, `X`, `sAQ5hKJ`, or a lone suit and then its ranks.
fn named_suits(text: &str) -> Result<Vec<Card>, String> {
    let is_suit = |letter| suit(letter).is_some();
    let mut cards = Vec::new();
    let mut words = text.split_whitespace().peekable();
    let mut has_ranks_first = false;
    let mut bare_suit = None;
    while let Some(word) = words.next() {
        if !word.starts_with(is_suit) {
            push_ranks_first(word, &mut cards)?;
            has_ranks_first = true;
            continue;
        }
        let mut holdings = word.to_owned();
        while word.len() == 1
            && let Some(ranks) = words.next_if(|word| !word.contains(is_suit))
        {
            holdings.push_str(ranks);
        }
        let suits: Vec<_> = holdings.chars().filter_map(suit).collect();
        for (&suit, ranks) in suits.iter().zip(holdings.split(is_suit).skip(1)) {
            if ranks.is_empty() {
                if !matches!(suits.len(), 1 | 4) {
                    return Err(lacks_rank(word));
                }
                bare_suit = Some(word);
            }
            push_holding(suit, ranks, &mut cards)?;
        }
    }
    // Among holdings a bare suit is a void, as in dealer. Elsewhere it is a card that lost its rank.
    match bare_suit {
        Some(word) if has_ranks_first || cards.is_empty() => Err(lacks_rank(word)),
        _ => Ok(cards),
    }
}

fn lacks_rank(word: &str) -> String {
    format!(
        "a suit in {} has no rank (write - for a void)",
        excerpt(word)
    )
}

fn push_ranks_first(word: &str, cards: &mut Vec<Card>) -> Result<(), String> {
    let mut letters = word.chars().peekable();
    while let Some(letter) = letters.next() {
        let suit = letters.next_if(|&next| suit(next).is_some()).and_then(suit);
        cards.push(match (rank(letter), suit) {
            (Some(rank), Some(suit)) => Card::new(rank, suit),
            (None, None) if letter == JOKER => Card::JOKER,
            _ if word.contains(JOKER) => return Err(SMALL_CARD.into()),
            _ => {
                return Err(format!(
                    "each card in {} needs one rank and one suit",
                    excerpt(word)
                ));
            }
        });
    }
    Ok(())
}

fn push_holding(suit: Suit, ranks: &str, cards: &mut Vec<Card>) -> Result<(), String> {
    if ranks.contains(JOKER) {
        return Err(SMALL_CARD.into());
    }
    if ranks.chars().any(|letter| letter != VOID) {
        for letter in ranks.chars() {
            let rank = rank(letter)
                .ok_or_else(|| format!("{letter:?} stands among the ranks {}", excerpt(ranks)))?;
            cards.push(Card::new(rank, suit));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, String> {
        let cards = read_cards("give", text).map_err(|error| error.to_string())?;
        Ok(cards
            .iter()
            .map(Card::to_string)
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn every_spelling_in_every_case() {
        let spellings: [(&str, &[&str]); 7] = [
            (
                "Th",
                &[
                    "Th",
                    "10h",
                    "T♥",
                    "10♡",
                    "HT",
                    "♥T",
                    "H10",
                    "T♥\u{fe0f}",
                    "♥\u{fe0f}10",
                    " Th\n",
                ],
            ),
            (
                "As Kd",
                &[
                    "AsKd",
                    "As Kd",
                    "As, Kd",
                    "As,Kd",
                    "SA DK",
                    "SADK",
                    "As\u{a0}DK",
                ],
            ),
            (
                "As Qs 5s Kh Jh",
                &[
                    "SAQ5, HKJ",
                    "♠AQ5 ♥KJ",
                    "♠AQ5♥KJ",
                    "♠ A Q 5 ♥ K J ♦ — ♣ -",
                    "SAQ5 HKJ D-",
                ],
            ),
            (
                "As Qs 5s Kh Jh 8c 4c",
                &[
                    "AQ5.KJ..84",
                    "AQ5 KJ - 84",
                    "AQ5.KJ.-.84",
                    "AQ5, KJ, --, 84",
                    "SAQ5, HKJ, D, C84",
                    "♠AQ5♥KJ♦♣84",
                ],
            ),
            ("Kh 9h 8h Ad Td 7d Qc", &[".K98.AT7.Q", "- K98 A107 Q"]),
            ("As X X", &["As X X", "AsXX", "SA, X, X"]),
            ("", &["", " ", "..."]),
        ];
        for (cards, texts) in spellings {
            for text in texts
                .iter()
                .flat_map(|text| [text.to_string(), text.to_lowercase(), text.to_uppercase()])
            {
                assert_eq!(read(&text).as_deref(), Ok(cards), "{text}");
            }
        }
    }

    #[test]
    fn what_is_unclear_is_refused() {
        let refusals: [(&str, &[&str]); 6] = [
            (
                "any small card",
                &["AQx.KJ..84", "SAQxx", "As xh", "AQx KJ - 84", "♠ A x"],
            ),
            ("neither a rank", &["1h", "Zs", "As;Kd", "11s"]),
            (
                "all four suits",
                &["AK", "AQ5.KJ.84", "AQ5 KJ 84", "A.K.Q.J.T"],
            ),
            (
                "one rank and one suit",
                &["AKs", "As K", "Ass", "SAQ5 KJ", "As.Kd"],
            ),
            ("has no rank", &["As h", "SAh", "S", "h As"]),
            ("among the ranks", &["SA-5", "SA.K"]),
        ];
        for (cause, texts) in refusals {
            for text in texts {
                let message = read(text).unwrap_err();
                assert!(
                    message.contains(cause) && message.contains(text),
                    "{text}: {message}"
                );
            }
        }
    }

    #[test]
    fn long_malformed_text_gives_its_cards_or_a_brief_error() {
        let pieces = [
            "A", "10", "s", "♥", " ", ",", ".", "-", "X", "As", "sA ", "?",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let unit: String = (0..random.usize(1..5))
                .filter_map(|_| random.choice(pieces))
                .collect();
            let text = unit.repeat(20_000) + random.choice(pieces).unwrap();
            match read_cards("give", &text) {
                Ok(cards) => {
                    assert_eq!(cards.len(), text.matches(['A', '1', 'X']).count(), "{unit}")
                }
                Err(error) => assert!(error.to_string().len() < 800, "{unit}"),
            }
        }
    }

    #[test]
    fn every_name_reads_back() {
        for card in (0..=255).filter_map(Card::from_code) {
            assert_eq!(card.to_string().parse(), Ok(card));
        }
    }
}
