//! Deals as CSV and JSON lines. Hand names are plain identifiers, so nothing needs quoting.

use std::io::{self, Write};

use crate::rows::{Batch, Encoder};
use crate::{Card, Deals};

/// An index, and what opens and closes its line.
const MAX_INDEX_BYTES: usize = 40;

pub(crate) struct HandLines {
    deals: Deals,
    header: String,
    before_index: &'static str,
    before_hands: Vec<String>,
    between_cards: &'static str,
    close: &'static str,
}

impl HandLines {
    pub fn csv(deals: &Deals) -> Self {
        let names: Vec<_> = deals.hands().iter().map(|hand| hand.name()).collect();
        Self {
            deals: deals.clone(),
            header: format!("index,{}\n", names.join(",")),
            before_index: "",
            before_hands: vec![",".into(); names.len()],
            between_cards: " ",
            close: "\n",
        }
    }

    pub fn jsonl(deals: &Deals) -> Self {
        let before_hands = deals.hands().iter().enumerate().map(|(number, hand)| {
            format!(r#"{}"{}":[""#, if number == 0 { r#","hands":{"# } else { r#""],"# }, hand.name())
        });
        Self {
            deals: deals.clone(),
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
        for (index, deal) in batch.rows(self.deals.row_len()) {
            text.extend([self.before_index, itoa::Buffer::new().format(index)]);
            for (hand, before) in self.deals.hands().iter().zip(&self.before_hands) {
                text.push_str(before);
                Card::join_names(&deal[hand.places()], self.between_cards, &mut text);
            }
            text.push_str(self.close);
        }
        out.write_all(text.as_bytes())
    }

    fn row_bytes(&self) -> Option<usize> {
        let frame: usize = self.before_hands.iter().map(String::len).sum();
        Some(MAX_INDEX_BYTES + frame + (2 + self.between_cards.len()) * self.deals.row_len())
    }
}
