//! Bridge deals in the export format of Portable Bridge Notation 2.1.

use std::io::{self, Write};

use yates_core::text::without_keys;
use yates_core::{Batch, Error, Plan, Row, mask_of};

use crate::boards::{Boards, require_bridge};

/// Without its event and date.
const MAX_GAME_BYTES: usize = 576;

/// The longest line of the export format, with its CR and LF.
const MAX_EXPORT_LINE_BYTES: usize = 255;

/// Writes boards in PBN. Each names its seed or commitment, its stream and its index.
///
/// ```
/// use yates::boards::{Boards, PbnWriter};
/// use yates::request::{Batch, DealSpec, Request, Runner};
///
/// let mut request = Request::new(DealSpec::new("bridge"));
/// request.span.count = Some(32);
/// let plan = request.validate()?;
/// let writer = PbnWriter::new(&plan, Boards::default())?;
/// let mut file = writer.header().into_bytes();
/// let mut run = plan.run(&Runner::current_pool(), |batch: &Batch| batch.len() as u64)?;
/// let mut written = 0;
/// while let Some(boards) = run.next().transpose()? {
///     writer.write(&run.batch(), written, &mut file)?;
///     written += boards;
/// }
/// assert!(String::from_utf8(file)?.contains("[Board \"32\"]"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct PbnWriter {
    boards: Boards,
    before_board: String,
    /// From the board number to the first hand, for each board of the cycle of 16.
    before_hands: [String; 16],
    before_index: String,
}

impl PbnWriter {
    /// A writer for the deals of `plan`.
    ///
    /// # Errors
    /// If they aren't [bridge deals](Plan::is_bridge), or unless the plan is literal, if the boards'
    /// [text](Boards::check_text) is unfit.
    pub fn new(plan: &Plan, boards: Boards) -> Result<Self, Error> {
        require_bridge(plan, "format is pbn, which")?;
        if !plan.is_literal() {
            boards.check_text()?;
        }
        let origin = plan.origin();
        let before_hands = std::array::from_fn(|earlier| {
            let board = boards.board(earlier as u64);
            let dealer = &board.dealer.name()[..1];
            let vulnerable = board.vulnerable.name();
            format!(
                "\"]\r\n[West \"?\"]\r\n[North \"?\"]\r\n[East \"?\"]\r\n[South \"?\"]\r\n\
                 [Dealer \"{dealer}\"]\r\n[Vulnerable \"{vulnerable}\"]\r\n[Deal \"{dealer}:"
            )
        });
        let before_index = format!(
            "\"]\r\n[Scoring \"?\"]\r\n[Declarer \"?\"]\r\n[Contract \"?\"]\r\n[Result \"?\"]\r\n\
             [Generator \"Yates {origin} stream {} index ",
            origin.stream()
        );
        let event = escaped(boards.event.as_deref().unwrap_or("?"));
        let date = escaped(boards.date.as_deref().unwrap_or("????.??.??"));
        let before_board =
            format!("[Event \"{event}\"]\r\n[Site \"?\"]\r\n[Date \"{date}\"]\r\n[Board \"");
        Ok(Self {
            boards,
            before_board,
            before_hands,
            before_index,
        })
    }

    /// More than a board takes.
    pub fn board_bytes(&self) -> usize {
        MAX_GAME_BYTES + self.before_board.len()
    }

    /// What a file begins with.
    pub fn header(&self) -> String {
        // The export format has short lines in Latin-1. An event that doesn't fit it is still valid to import.
        let fits = |line: &str| line.is_ascii() && line.len() <= MAX_EXPORT_LINE_BYTES;
        let export = if self.before_board.split_inclusive('\n').all(fits) {
            "% EXPORT\r\n"
        } else {
            ""
        };
        format!("% PBN 2.1\r\n{export}")
    }

    /// Writes a batch of the plan's deals, as the boards that follow `earlier` others.
    ///
    /// # Errors
    /// If `out` fails, or the batch has rows of another length.
    pub fn write(&self, batch: &Batch, earlier: u64, out: &mut dyn Write) -> io::Result<()> {
        require_deals(batch)?;
        let mut game = Vec::new();
        for (deal, earlier) in batch.rows().zip(earlier..) {
            self.spell_game(deal, earlier, &mut game);
            out.write_all(&game)?;
        }
        Ok(())
    }

    /// Overwrites `game`.
    pub(crate) fn spell_game(&self, deal: Row, earlier: u64, game: &mut Vec<u8>) {
        let board = self.boards.board(earlier);
        game.clear();
        game.extend(self.before_board.as_bytes());
        game.extend(itoa::Buffer::new().format(board.number).as_bytes());
        game.extend(self.before_hands[(earlier % 16) as usize].as_bytes());
        let hands = deal.bytes.as_chunks().0;
        for turn in 0..4 {
            game.extend(dotted(&hands[(board.dealer as usize + turn) % 4]));
        }
        game.pop();
        game.extend(self.before_index.as_bytes());
        game.extend(itoa::Buffer::new().format(deal.index).as_bytes());
        // The last game ends in an empty line too, so that files can be joined.
        game.extend(b"\"]\r\n\r\n");
    }
}

pub(crate) fn require_deals(batch: &Batch) -> io::Result<()> {
    if batch.bytes().len() != 52 * batch.len() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "the batch holds no bridge deals",
        ));
    }
    Ok(())
}

fn escaped(value: &str) -> String {
    // A value that begins with # would refer to the game before.
    let guard = if value.starts_with('#') { " " } else { "" };
    let one_line = without_keys(value).replace(char::is_control, " ");
    format!(
        "{guard}{}",
        one_line.replace('\\', "\\\\").replace('"', "\\\"")
    )
}

/// `AKQT3.J6.KJ42.95` and a space. Each card's place follows from its order and the dots before it.
pub(crate) fn dotted(hand: &[u8; 13]) -> [u8; 17] {
    let mut text = *b"................ ";
    let mut cards = mask_of(hand);
    for place in (0..13).rev() {
        let lowest = cards.trailing_zeros() as usize % 64;
        text[place + 3 - lowest / 16] = b"23456789TJQKA"[lowest % 16];
        cards &= cards.wrapping_sub(1);
    }
    text
}
