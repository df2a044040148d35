//! The columns of cards: a dictionary of all names, and a page of codes.
//!
//! The library would look each name up, and number the names as they come. A reader would then get other codes
//! than ours, and others in each column. So we give it both pages ready-made.

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;
use prost::encoding::encode_varint;

use super::Column;

/// So many codes fill whole bytes, whatever their bits.
const PACKED_CODES: usize = 8;

/// So many deals stay in the cache while each column takes its cards from them.
const PIECE_DEALS: usize = 32 * PACKED_CODES;

pub(super) struct CardColumns {
    dictionary: Page,
    code_bits: usize,
}

impl CardColumns {
    pub fn new(names: &[&str]) -> Self {
        let mut plain = Vec::new();
        for name in names {
            plain.extend((name.len() as u32).to_le_bytes());
            plain.extend(name.bytes());
        }
        Self {
            dictionary: Page::DictionaryPage {
                buf: plain.into(),
                num_values: names.len() as u32,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            },
            code_bits: names.len().next_power_of_two().ilog2().max(1) as usize,
        }
    }

    pub fn encode(&self, deals: &[u8], columns: &[ColumnDescPtr]) -> Result<Vec<Column>> {
        let rows = deals.len() / columns.len();
        let pages = self.packed_codes(deals, columns.len());
        let column =
            |(column, codes): (&ColumnDescPtr, Vec<u8>)| self.column(column, codes.into(), rows);
        columns.iter().zip(pages).map(column).collect()
    }

    /// For each column, the bits of a code and then one run: of packed codes, or of a card that is always there.
    fn packed_codes(&self, deals: &[u8], row_len: usize) -> Vec<Vec<u8>> {
        let rows = deals.len() / row_len;
        let packs = rows.div_ceil(PACKED_CODES);
        let mut pages = vec![vec![self.code_bits as u8]; row_len];
        let mut varying = Vec::new();
        for (place, page) in pages.iter_mut().enumerate() {
            if deals[place..]
                .iter()
                .step_by(row_len)
                .all(|&code| code == deals[place])
            {
                encode_varint((rows as u64) << 1, page);
                page.push(deals[place]);
            } else {
                encode_varint((packs as u64) << 1 | 1, page);
                page.reserve(packs * self.code_bits + size_of::<u64>());
                varying.push((place, page));
            }
        }
        for piece in deals.chunks(PIECE_DEALS * row_len) {
            for (place, page) in &mut varying {
                for pack in piece.chunks(PACKED_CODES * row_len) {
                    let code = |deal| pack.get(deal * row_len + *place).copied().unwrap_or(0);
                    let shifted = |deal| u64::from(code(deal)) << (deal * self.code_bits);
                    let bits: u64 = (0..PACKED_CODES).map(shifted).sum();
                    page.extend(bits.to_le_bytes());
                    page.truncate(page.len() - size_of::<u64>() + self.code_bits);
                }
            }
        }
        pages
    }

    fn column(&self, column: &ColumnDescPtr, codes: Bytes, rows: usize) -> Result<Column> {
        let data = Page::DataPage {
            buf: codes,
            num_values: rows as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        Column::new(|mut pages| {
            let mut write = |page: Page| {
                let bytes = page.buffer().len();
                pages.write_page(CompressedPage::new(page, bytes))
            };
            let dictionary_bytes = write(self.dictionary.clone())?.bytes_written;
            let bytes = dictionary_bytes + write(data)?.bytes_written;
            let metadata = ColumnChunkMetaData::builder(column.clone())
                .set_encodings(vec![
                    Encoding::PLAIN,
                    Encoding::RLE,
                    Encoding::RLE_DICTIONARY,
                ])
                .set_num_values(rows as i64)
                .set_dictionary_page_offset(Some(0))
                .set_data_page_offset(dictionary_bytes as i64)
                .set_total_compressed_size(bytes as i64)
                .set_total_uncompressed_size(bytes as i64);
            Ok(ColumnCloseResult {
                bytes_written: bytes,
                rows_written: rows as u64,
                metadata: metadata.build()?,
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            })
        })
    }
}
