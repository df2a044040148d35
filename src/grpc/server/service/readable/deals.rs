//! Deals as `DealtHands` messages.

use bytes::BufMut;
use prost::encoding::{WireType, encoded_len_varint};

use super::{ROWS_FIELD, RowEncoder, field_bytes, open_field};
use crate::Hand;
use crate::request::{Batch, Plan};

const INDEX_FIELD: u32 = 1;
const HANDS_FIELD: u32 = 2;
const NAME_FIELD: u32 = 1;
const CARDS_FIELD: u32 = 2;

/// It keeps only the hands and the names, since the plan's request may hold a megabyte of text.
pub(in crate::grpc::server::service) struct DealEncoder {
    hands: Vec<Hand>,
    /// Back to back, by code, up to the highest that a deal can hold.
    names: String,
    /// Where each name begins, and where the last ends.
    bounds: Vec<usize>,
    separator: u8,
    row_bytes: usize,
}

impl DealEncoder {
    pub fn new(plan: &Plan) -> Self {
        let names = &plan.card_names()[..=plan.max_value() as usize];
        let longest = names.iter().map(|name| name.len()).max().unwrap_or(0);
        let longest_hand = |hand: &Hand| {
            let cards_bytes = (longest + 1) * hand.places().len() - 1;
            field_bytes(hand_bytes(hand, cards_bytes))
        };
        let hands_bytes = plan.hands().iter().map(longest_hand).sum();
        let ends = names.iter().scan(0, |end, name| {
            *end += name.len();
            Some(*end)
        });
        Self {
            hands: plan.hands().to_vec(),
            names: names.concat(),
            bounds: [0].into_iter().chain(ends).collect(),
            separator: if plan.has_named_cards() { b'|' } else { b' ' },
            row_bytes: field_bytes(deal_bytes(u64::MAX, hands_bytes)),
        }
    }

    /// With names of two letters, as standard cards have, deals differ only in their indexes and those letters.
    fn fill_template(&self, batch: &Batch, out: &mut &mut [u8]) {
        let mut letters = [[0; 2]; 256];
        letters.as_flattened_mut()[..self.names.len()].copy_from_slice(self.names.as_bytes());
        let (mut template, mut offsets) = (Vec::new(), Vec::new());
        for hand in &self.hands {
            let size = hand.places().len();
            self.put_hand(hand, &vec![0; size], &mut template);
            let cards = template.len() + 1 - 3 * size..template.len();
            offsets.extend(cards.step_by(3).map(|offset| offset as u32));
        }
        let mut room = std::mem::take(out);
        for deal in batch.rows() {
            open_deal(deal.index, template.len(), &mut room);
            let hands = room.split_off_mut(..template.len()).expect("there is room");
            hands.copy_from_slice(&template);
            for (&offset, &code) in offsets.iter().zip(deal.bytes) {
                let offset = offset as usize;
                hands[offset..offset + 2].copy_from_slice(&letters[usize::from(code)]);
            }
        }
        *out = room;
    }

    fn spell_out(&self, batch: &Batch, out: &mut &mut [u8]) {
        let mut hands = Vec::new();
        for deal in batch.rows() {
            hands.clear();
            for hand in &self.hands {
                self.put_hand(hand, &deal.bytes[hand.places()], &mut hands);
            }
            open_deal(deal.index, hands.len(), out);
            out.put_slice(&hands);
        }
    }

    fn put_hand(&self, hand: &Hand, codes: &[u8], out: &mut Vec<u8>) {
        let name_of =
            |code: usize| &self.names.as_bytes()[self.bounds[code]..self.bounds[code + 1]];
        let cards = codes.iter().map(|&code| name_of(code.into()));
        let cards_bytes = cards.clone().map(|card| card.len() + 1).sum::<usize>() - 1;
        open_field(HANDS_FIELD, hand_bytes(hand, cards_bytes), out);
        open_field(NAME_FIELD, hand.name().len(), out);
        out.extend(hand.name().as_bytes());
        open_field(CARDS_FIELD, cards_bytes, out);
        for card in cards {
            out.extend(card);
            out.push(self.separator);
        }
        out.pop();
    }
}

impl RowEncoder for DealEncoder {
    fn row_bytes(&self) -> usize {
        self.row_bytes
    }

    fn encode(&self, batch: &Batch, out: &mut &mut [u8]) {
        if batch.len() > 1 && self.bounds.windows(2).all(|name| name[1] - name[0] == 2) {
            self.fill_template(batch, out);
        } else {
            self.spell_out(batch, out);
        }
    }
}

fn hand_bytes(hand: &Hand, cards_bytes: usize) -> usize {
    field_bytes(hand.name().len()) + field_bytes(cards_bytes)
}

fn deal_bytes(index: u64, hands_bytes: usize) -> usize {
    1 + encoded_len_varint(index) + hands_bytes
}

/// All that stands before the hands.
#[inline(always)]
fn open_deal(index: u64, hands_bytes: usize, out: &mut &mut [u8]) {
    // prost's functions aren't inlined, and would take as long as the cards of a poker deal.
    let (room, mut end) = (std::mem::take(out), 0);
    let mut put_varint = |mut value: u64| {
        while value >= 0x80 {
            room[end] = value as u8 | 0x80;
            (value, end) = (value >> 7, end + 1);
        }
        room[end] = value as u8;
        end += 1;
    };
    put_varint((ROWS_FIELD << 3 | WireType::LengthDelimited as u32).into());
    put_varint(deal_bytes(index, hands_bytes) as u64);
    put_varint((INDEX_FIELD << 3 | WireType::Varint as u32).into());
    put_varint(index);
    *out = &mut room[end..];
}
