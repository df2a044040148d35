//! Deals as CSV and JSON lines. Hand names are plain identifiers, so only cards may need quoting.

use std::io::{self, Write};

use yates::Error;
use yates::request::{Batch, Plan};
use yates_input::require;

use super::encoder::Encoder;
use super::escaping::needs_apostrophe;
use crate::say::warn;

/// An index, and what opens and closes its line.
const MAX_INDEX_BYTES: usize = 40;

pub(crate) struct HandLines {
    plan: Plan,
    header: String,
    before_index: &'static str,
    before_hands: Vec<String>,
    /// By code.
    cards: Vec<Spelling>,
    between_cards: &'static str,
    close: &'static str,
}

/// How a card is written.
struct Spelling {
    text: String,
    /// Whether a cell that has it must be quoted, and one that begins with it needs an apostrophe.
    needs_quotes: bool,
    needs_apostrophe: bool,
}

impl HandLines {
    pub fn csv(plan: &Plan, has_header: bool) -> Result<Self, Error> {
        let names: Vec<_> = plan.hands().iter().map(|hand| hand.name()).collect();
        if has_header && names.contains(&"index") {
            let cause =
                "the header has two columns called index, the deal's and a hand's: rename the hand";
            require!(plan.is_literal(), "{cause}");
            warn(cause);
        }
        let header = has_header.then(|| format!("index,{}\n", names.join(",")));
        let spell = |name: &str| Spelling {
            text: name.replace('"', "\"\""),
            // Where numbers have a decimal comma, a spreadsheet splits cells at a semicolon.
            needs_quotes: name.contains([',', ';', '"']),
            needs_apostrophe: needs_apostrophe(name),
        };
        Ok(Self {
            plan: plan.clone(),
            header: header.unwrap_or_default(),
            before_index: "",
            before_hands: vec![",".into(); names.len()],
            cards: plan.card_names().into_iter().map(spell).collect(),
            between_cards: if plan.has_named_cards() { "|" } else { " " },
            close: "\n",
        })
    }

    pub fn jsonl(plan: &Plan) -> Self {
        let before_hands = plan.hands().iter().enumerate().map(|(number, hand)| {
            let before = if number == 0 { r#","hands":{"# } else { "]," };
            format!(r#"{before}"{}":["#, hand.name())
        });
        let spell = |name: &str| Spelling {
            text: serde_json::json!(name).to_string(),
            needs_quotes: false,
            needs_apostrophe: false,
        };
        Self {
            plan: plan.clone(),
            header: String::new(),
            before_index: r#"{"index":"#,
            before_hands: before_hands.collect(),
            cards: plan.card_names().into_iter().map(spell).collect(),
            between_cards: ",",
            close: "]}}\n",
        }
    }

    fn push_hand(&self, codes: &[u8], text: &mut String) {
        let cards = codes.iter().map(|&code| &self.cards[usize::from(code)]);
        let is_quoted = self.plan.has_named_cards() && cards.clone().any(|card| card.needs_quotes);
        let quote = is_quoted.then_some('"');
        text.extend(quote);
        let mut before = if self.cards[usize::from(codes[0])].needs_apostrophe {
            "'"
        } else {
            ""
        };
        for card in cards {
            text.push_str(before);
            text.push_str(&card.text);
            before = self.between_cards;
        }
        text.extend(quote);
    }
}

impl Encoder for HandLines {
    fn header(&self, _rows: u64) -> Vec<u8> {
        self.header.clone().into_bytes()
    }

    fn encode(&self, batch: &Batch, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        let mut text = String::new();
        for deal in batch.rows() {
            text.extend([self.before_index, itoa::Buffer::new().format(deal.index)]);
            for (hand, before) in self.plan.hands().iter().zip(&self.before_hands) {
                text.push_str(before);
                self.push_hand(&deal.bytes[hand.places()], &mut text);
            }
            text.push_str(self.close);
        }
        out.write_all(text.as_bytes())
    }

    fn row_bytes(&self) -> Option<usize> {
        let frame_of = |before: &String| before.len() + "\"'\"".len();
        let frame: usize = self.before_hands.iter().map(frame_of).sum();
        let longest = self.cards.iter().map(|card| card.text.len()).max();
        let card_bytes = longest.unwrap_or(0) + self.between_cards.len();
        Some(MAX_INDEX_BYTES + frame + card_bytes * self.plan.row_len())
    }
}
