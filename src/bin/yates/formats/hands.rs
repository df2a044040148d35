//! Deals as CSV and JSON lines. Hand names are plain identifiers, so nothing needs quoting.

use std::io::{self, Write};

use yates::request::{Batch, Plan};

use super::encoder::Encoder;

/// An index, and what opens and closes its line.
const MAX_INDEX_BYTES: usize = 40;

pub(crate) struct HandLines {
    plan: Plan,
    header: String,
    before_index: &'static str,
    before_hands: Vec<String>,
    between_cards: &'static str,
    close: &'static str,
}

impl HandLines {
    pub fn csv(plan: &Plan) -> Self {
        let names: Vec<_> = plan.hands().iter().map(|hand| hand.name()).collect();
        Self {
            plan: plan.clone(),
            header: format!("index,{}\n", names.join(",")),
            before_index: "",
            before_hands: vec![",".into(); names.len()],
            between_cards: " ",
            close: "\n",
        }
    }

    pub fn jsonl(plan: &Plan) -> Self {
        let before_hands = plan.hands().iter().enumerate().map(|(number, hand)| {
            let before = if number == 0 {
                r#","hands":{"#
            } else {
                r#""],"#
            };
            format!(r#"{before}"{}":[""#, hand.name())
        });
        Self {
            plan: plan.clone(),
            header: String::new(),
            before_index: r#"{"index":"#,
            before_hands: before_hands.collect(),
            between_cards: r#"",""#,
            close: "\"]}}\n",
        }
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
                let mut separator = before.as_str();
                for &code in &deal.bytes[hand.places()] {
                    text.push_str(separator);
                    text.push_str(self.plan.card_name(code));
                    separator = self.between_cards;
                }
            }
            text.push_str(self.close);
        }
        out.write_all(text.as_bytes())
    }

    fn row_bytes(&self) -> Option<usize> {
        let frame: usize = self.before_hands.iter().map(String::len).sum();
        Some(MAX_INDEX_BYTES + frame + (2 + self.between_cards.len()) * self.plan.row_len())
    }
}
