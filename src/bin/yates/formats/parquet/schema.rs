//! The columns' names and types.

use arrow_schema::{DataType, Field, Schema};
use yates::Error;
use yates::request::Plan;
use yates_input::require;

use crate::formats::Dtype;

const MAX_CARD_COLUMNS: usize = 1000;

/// A list can't span pages, and a page holds less than 2 GiB.
const MAX_LIST_VALUES: usize = 1 << 27;

pub(super) fn of(plan: &Plan, dtype: Option<Dtype>) -> Result<Schema, Error> {
    let mut fields = vec![Field::new("index", DataType::UInt64, false)];
    if plan.hands().is_empty() {
        fields.push(values(plan, dtype.unwrap_or_default())?);
    } else {
        require!(
            dtype.is_none(),
            "dtype is for numbers, but deals in parquet hold the cards' names"
        );
        fields.extend(cards(plan)?);
    }
    Ok(Schema::new(fields))
}

fn values(plan: &Plan, dtype: Dtype) -> Result<Field, Error> {
    let row_len = plan.row_len();
    require!(
        row_len <= MAX_LIST_VALUES,
        "a row has {row_len} values, but parquet takes at most {MAX_LIST_VALUES}: use npy or raw"
    );
    dtype.require_holds(plan.max_value())?;
    let element = match dtype {
        Dtype::Int8 => DataType::Int8,
        Dtype::Int16 => DataType::Int16,
        Dtype::Int32 => DataType::Int32,
        Dtype::Int64 => DataType::Int64,
        Dtype::Uint8 => DataType::UInt8,
        Dtype::Uint16 => DataType::UInt16,
        Dtype::Uint32 => DataType::UInt32,
        Dtype::Uint64 => DataType::UInt64,
    };
    Ok(Field::new_list(
        "values",
        Field::new("element", element, false),
        false,
    ))
}

fn cards(plan: &Plan) -> Result<Vec<Field>, Error> {
    let row_len = plan.row_len();
    require!(
        row_len <= MAX_CARD_COLUMNS,
        "a deal has {row_len} cards, but at most {MAX_CARD_COLUMNS} can each have a column: deal fewer, or use npy"
    );
    // Not every reader takes unsigned codes.
    let code = if plan.card_names().len() <= i8::MAX as usize {
        DataType::Int8
    } else {
        DataType::Int16
    };
    let names = plan.hands().iter().flat_map(|hand| {
        (1..=hand.places().len()).map(|number| format!("{}_{number}", hand.name()))
    });
    let field = |name| Field::new_dictionary(name, code.clone(), DataType::Utf8, false);
    Ok(names.map(field).collect())
}
