//! Rows as Parquet, with the columns that `docs/pipelines.md` defines. Python's `to_arrow` has the same.
//!
//! Nothing is compressed: a card takes only the bits of its code, and those are random.

mod cards;
mod numbers;
mod rows;
mod schema;

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::Encoding;
use parquet::column::page::PageWriter;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::SchemaDescriptor;
use yates::request::Plan;

use self::cards::CardColumns;
pub(crate) use self::rows::{Gathering, Rows};
use super::Dtype;

/// What a row group aims at, in packed rows.
const GROUP_BYTES: usize = 8 << 20;
const MAX_GROUP_ROWS: usize = 1 << 20;

/// The footer describes each column of each group, and stays in memory. So many cards need large groups.
const MIN_GROUP_DEALS: usize = 1 << 16;

pub(crate) struct Parquet {
    schema: SchemaDescriptor,
    properties: Arc<WriterProperties>,
    /// `None` for permutations.
    cards: Option<CardColumns>,
    row_len: usize,
    item_bytes: usize,
}

/// A column of one row group, ready to be copied into the file.
pub(crate) struct Column {
    pages: Bytes,
    description: ColumnCloseResult,
}

impl Parquet {
    /// `dtype` is that of a permutation's values, and `request` is for the metadata.
    pub fn new(plan: &Plan, dtype: Option<Dtype>, request: Option<String>) -> anyhow::Result<Self> {
        let metadata = request.map(|text| ("yates".to_owned(), text));
        let arrow_schema =
            schema::of(plan, dtype)?.with_metadata(HashMap::from_iter(metadata.clone()));
        let mut properties = WriterProperties::builder()
            .set_key_value_metadata(metadata.map(|(key, text)| vec![KeyValue::new(key, text)]))
            .set_encoding(Encoding::DELTA_BINARY_PACKED)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_column_statistics_enabled("index".into(), EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .build();
        // By this, Arrow's readers know the dictionaries.
        add_encoded_arrow_schema_to_metadata(&arrow_schema, &mut properties);
        let converter = ArrowSchemaConverter::new().schema_root("yates");
        Ok(Self {
            schema: converter.convert(&arrow_schema)?,
            properties: Arc::new(properties),
            cards: (!plan.hands().is_empty()).then(|| CardColumns::new(&plan.card_names())),
            row_len: plan.row_len(),
            item_bytes: plan.item_bytes(),
        })
    }

    /// The rows of each group but the last. They depend on the request alone, and so does the file.
    pub fn group_rows(&self) -> usize {
        let least = if self.cards.is_some() {
            MIN_GROUP_DEALS
        } else {
            1
        };
        (GROUP_BYTES / (self.row_len * self.item_bytes)).clamp(least, MAX_GROUP_ROWS)
    }

    pub fn begin<W: Write + Send>(&self, out: W) -> Result<SerializedFileWriter<W>> {
        SerializedFileWriter::new(
            out,
            self.schema.root_schema_ptr(),
            Arc::clone(&self.properties),
        )
    }

    /// The workers' part.
    pub fn encode(&self, rows: &Rows) -> Result<Vec<Column>> {
        let mut columns = vec![self.index_column(&rows.indexes)?];
        match &self.cards {
            Some(cards) => columns.extend(cards.encode(&rows.packed, &self.schema.columns()[1..])?),
            None => columns.push(self.values_column(&rows.packed)?),
        }
        Ok(columns)
    }

    pub fn append(
        file: &mut SerializedFileWriter<impl Write + Send>,
        columns: Vec<Column>,
    ) -> Result<()> {
        let mut group = file.next_row_group()?;
        for column in columns {
            group.append_column(&column.pages, column.description)?;
        }
        group.close().map(drop)
    }
}

impl Column {
    fn new(
        write: impl FnOnce(Box<dyn PageWriter + '_>) -> Result<ColumnCloseResult>,
    ) -> Result<Self> {
        let mut pages = TrackedWrite::new(Vec::new());
        let description = write(Box::new(SerializedPageWriter::new(&mut pages)))?;
        Ok(Self {
            pages: pages.into_inner()?.into(),
            description,
        })
    }
}
