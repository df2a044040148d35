//! What a request file asks for, to and from its messages.

use std::path::Path;

use yates::Error;
use yates::grpc::proto::{DealRequest, PermuteRequest, TallyRequest};
use yates::request::{Chance, Plan, Request, Subject};
use yates_input::{refusal, require};
use yates_lists::ListRequest;

use super::schema;
use crate::flags::boards::BoardFlags;

#[expect(clippy::large_enum_variant, reason = "a process has only one")]
pub(crate) enum Job {
    Rows(Request, BoardFlags),
    Shuffle(ListRequest),
}

impl Job {
    /// `path` is that of the request file.
    pub(super) fn of(file: schema::RequestFile, path: &Path) -> Result<Self, Error> {
        require!(
            file.boards.is_none() || file.deal.is_some(),
            "boards is only for a deal of bridge"
        );
        let is_version_1 = file.yates == 1;
        let mut request: Request = match (file.permute, file.deal, file.tally, file.shuffle) {
            (Some(permute), None, None, None) => permute.try_into()?,
            (None, Some(deal), None, None) => deal.try_into()?,
            (None, None, Some(tally), None) => tally.try_into()?,
            (None, None, None, Some(mut shuffle)) => {
                shuffle.literal |= is_version_1;
                let is_secret = file.commitment.is_some();
                return list_request(shuffle, is_secret, path).map(Self::Shuffle);
            }
            _ => {
                return Err(refusal!(
                    "it must have exactly one of permute, deal, tally and shuffle"
                ));
            }
        };
        request.literal |= is_version_1;
        // As on the command line.
        request.span.is_patient = true;
        let boards = BoardFlags::of_file(file.boards.unwrap_or_default())?;
        Ok(Self::Rows(request, boards))
    }

    pub fn chance(&mut self) -> &mut Chance {
        match self {
            Self::Rows(request, _) => &mut request.chance,
            Self::Shuffle(request) => &mut request.chance,
        }
    }
}

fn list_request(
    shuffle: schema::Shuffle,
    is_secret: bool,
    path: &Path,
) -> Result<ListRequest, Error> {
    let name = &shuffle.file;
    // These are special on some system, and a file must mean the same on each.
    let has_only_plain_letters =
        !name.contains(|letter: char| "/\\:".contains(letter) || letter.is_control());
    require!(
        has_only_plain_letters && !matches!(&**name, "" | "." | ".." | "-"),
        "shuffle.file is {}, but must be the name of a list beside the request file, and no path",
        yates_core::text::excerpt(name)
    );
    require!(
        !(shuffle.csv && shuffle.zero),
        "shuffle.csv and shuffle.zero exclude each other"
    );
    let mut chance = Chance::default();
    chance.seed = shuffle.seed;
    chance.stream = shuffle.stream;
    chance.secret = is_secret.then_some(true);
    Ok(ListRequest {
        path: path.with_file_name(name),
        has_header: shuffle.header,
        take: shuffle.take,
        at_most: None,
        ends_in_nul: shuffle.zero,
        is_csv: shuffle.csv,
        is_literal: shuffle.literal,
        chance,
        start: shuffle.start,
        sha256: Some(super::digest("shuffle.sha256", &shuffle.sha256)?),
    })
}

impl schema::RequestFile {
    /// The plan's request, without its key and salt.
    pub fn of_rows(plan: &Plan, boards: &BoardFlags) -> Result<Self, Error> {
        let mut file = Self::default();
        let (key, salt) = match plan.subject() {
            Subject::Permutations(_) => {
                let permute = file.permute.insert(PermuteRequest::try_from(plan)?);
                (&mut permute.key, &mut permute.salt)
            }
            Subject::Deals(_) => {
                let deal = file.deal.insert(DealRequest::try_from(plan)?);
                (&mut deal.key, &mut deal.salt)
            }
            _ => {
                let tally = file.tally.insert(TallyRequest::try_from(plan)?);
                let deal = tally.deals.get_or_insert_default();
                (&mut deal.key, &mut deal.salt)
            }
        };
        zeroize::Zeroize::zeroize(key);
        salt.clear();
        file.boards = boards.are_given().then(|| boards.for_file());
        Ok(file)
    }

    /// The list has so many `entries`, and this hash.
    pub fn of_shuffle(request: &ListRequest, entries: u32, sha256: String) -> Self {
        let name = request.path.file_name().unwrap_or_default();
        let shuffle = schema::Shuffle {
            file: name.to_string_lossy().into(),
            sha256,
            header: request.has_header,
            take: request.is_draw().then(|| request.entries_to_write(entries)),
            zero: request.ends_in_nul,
            seed: None,
            stream: request.chance.stream,
            start: request.start,
            literal: request.is_literal,
            csv: request.is_csv,
        };
        Self {
            shuffle: Some(shuffle),
            ..Self::default()
        }
    }
}
