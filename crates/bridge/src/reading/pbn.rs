//! Reading PBN as scoring programs write it: the tags that say which cards a board had.

use std::rc::Rc;

use yates_core::Seat;
use yates_core::text::excerpt;

use super::Lines;

/// No value of these tags is nearly as long. With `#`, a longer one could be read again for every game.
const MAX_VALUE_BYTES: usize = 1024;

const TAGS: [&str; 4] = ["Board", "Deal", "Dealer", "Vulnerable"];

/// Those, and the ones that say which session a file is from.
const WATCHED_TAGS: [&str; 6] = ["Board", "Deal", "Dealer", "Vulnerable", "Event", "Date"];

/// One for each of [`TAGS`].
type Values = [Option<Rc<str>>; TAGS.len()];

/// One game of a file. A value is `None` if its tag is absent, empty or `?`.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct PbnGame {
    pub line: u64,
    pub board: Option<Rc<str>>,
    pub deal: Option<Rc<str>>,
    pub dealer: Option<Rc<str>>,
    pub vulnerable: Option<Rc<str>>,
}

/// The hands of a `Deal` tag, from north round to west. `None` stands for one that is given as `-`.
pub(crate) fn hands_of(deal: &str) -> Result<[Option<&str>; 4], String> {
    let malformed = || {
        format!(
            "the deal {} is not a seat, a colon and four hands",
            excerpt(deal)
        )
    };
    let (seat, hands) = deal.split_once(':').ok_or_else(malformed)?;
    let mut hands: [&str; 4] = Vec::from_iter(hands.split_whitespace())
        .try_into()
        .map_err(|_| malformed())?;
    hands.rotate_right(Seat::named(seat).ok_or_else(malformed)? as usize);
    Ok(hands.map(|hand| Some(hand).filter(|&hand| hand != "-")))
}

/// The games of a file, which is read only as far as they are asked for. Their syntax is ASCII, so names and
/// comments may be in any encoding.
pub(crate) struct Games<R> {
    reader: Reader<R>,
    tags: Tags,
    line_is_empty: bool,
}

impl<R: Lines> Games<R> {
    pub fn new(lines: R) -> Self {
        let reader = Reader {
            lines,
            line: Vec::new(),
            number: 0,
            at: 0,
            state: Ok(true),
            after_bracket: None,
            hidden_tags: [None; WATCHED_TAGS.len()],
        };
        let mut games = Self {
            reader,
            tags: Tags::default(),
            line_is_empty: true,
        };
        games.reader.next_line();
        games
    }

    /// The next game that has a board or a deal. `visit` gets the name, value and line of every tag on the way.
    pub fn next_game(
        &mut self,
        mut visit: impl FnMut(&str, &[u8], u64),
    ) -> Result<Option<PbnGame>, String> {
        while self.tags.complete.is_none() {
            let line = self.reader.number;
            let Some(letter) = self.reader.next() else {
                self.reader.state.clone()?;
                self.tags.end_game();
                break;
            };
            let read = self.read_from(letter, line, &mut visit);
            // A file that can't be read further is the cause of anything that seems cut short.
            read.map_err(|cause| self.reader.state.clone().err().unwrap_or(cause))?;
            self.line_is_empty =
                letter == b'\n' || self.line_is_empty && letter.is_ascii_whitespace();
        }
        Ok(self.tags.complete.take())
    }

    /// Each tag that has stood in a comment or other skipped text so far, with its first such line. Programs
    /// differ on what they skip, so another may take it for the real one.
    pub fn hidden_tags(&self) -> impl Iterator<Item = (&'static str, u64)> {
        WATCHED_TAGS
            .into_iter()
            .zip(self.reader.hidden_tags)
            .filter_map(|(tag, line)| Some((tag, line?)))
    }

    /// The first tag that has come with a second value and no empty line between, and its line. It begins a
    /// new game here, but other programs keep only one of the values.
    pub fn first_clash(&self) -> Option<(&'static str, u64)> {
        self.tags.first_clash
    }

    fn read_from(
        &mut self,
        letter: u8,
        line: u64,
        mut visit: impl FnMut(&str, &[u8], u64),
    ) -> Result<(), String> {
        let reader = &mut self.reader;
        match letter {
            b'\n' if self.line_is_empty => self.tags.end_game(),
            b'%' if self.line_is_empty => reader.skip_while(|letter| letter != b'\n'),
            b';' => reader.skip_while(|letter| letter != b'\n'),
            b'{' => {
                reader.skip_while(|letter| letter != b'}');
                reader
                    .next()
                    .ok_or_else(|| format!("line {line}: a comment is never closed"))?;
            }
            // A table's cells can hold any of the letters above.
            b'"' => drop(reader.string()),
            b'[' => {
                let (name, value) = reader
                    .tag()
                    .ok_or_else(|| format!("line {line}: a tag is not like [Name \"value\"]"))?;
                visit(&name, &value, line);
                self.tags.set(&name, &value, line)?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// Hands out the bytes of each line, and LF for its end.
struct Reader<R> {
    lines: R,
    /// The current line, its number, and the place in it.
    line: Vec<u8>,
    number: u64,
    at: usize,
    /// Whether there is such a line, or why it can't be read.
    state: Result<bool, String>,
    /// The letters since the last opening bracket, while they may be a tag's name.
    after_bracket: Option<String>,
    hidden_tags: [Option<u64>; WATCHED_TAGS.len()],
}

impl<R: Lines> Reader<R> {
    fn next_line(&mut self) {
        let next = self
            .lines
            .next()
            .transpose()
            .map_err(|error| error.to_string());
        self.state = next.map(|line| line.map(|line| self.line = line).is_some());
        self.number += 1;
        self.at = 0;
    }

    fn next(&mut self) -> Option<u8> {
        self.next_if(|_| true)
    }

    fn next_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let letter = self.line.get(self.at).copied().unwrap_or(b'\n');
        if self.state != Ok(true) || !wanted(letter) {
            return None;
        }
        self.watch_for_tags(letter);
        self.at += 1;
        if letter == b'\n' {
            self.next_line();
        }
        Some(letter)
    }

    /// It sees every letter, wherever that stands.
    fn watch_for_tags(&mut self, letter: u8) {
        if letter == b'[' {
            self.after_bracket = Some(String::new());
            return;
        }
        let Some(name) = &mut self.after_bracket else {
            return;
        };
        // A byte beyond ASCII may be white space to another program.
        if letter.is_ascii_alphabetic() && name.len() < "Vulnerable".len() {
            name.push(letter.into());
        } else if letter.is_ascii_graphic() && letter != b'\\' {
            if let Some(tag) = number_of(name, &WATCHED_TAGS).filter(|_| letter == b'"') {
                self.hidden_tags[tag].get_or_insert(self.number);
            }
            self.after_bracket = None;
        }
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        while self.next_if(&wanted).is_some() {}
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> Vec<u8> {
        std::iter::from_fn(|| self.next_if(&wanted)).collect()
    }

    /// What follows an opening quote, up to the closing one or the line's end.
    fn string(&mut self) -> Vec<u8> {
        let mut value = Vec::new();
        while let Some(letter) = self.next_if(|letter| letter != b'\n') {
            match letter {
                b'"' => break,
                b'\\' => value.push(
                    self.next_if(|next| matches!(next, b'"' | b'\\'))
                        .unwrap_or(letter),
                ),
                _ => value.push(letter),
            }
        }
        value
    }

    /// What follows an opening bracket.
    fn tag(&mut self) -> Option<(String, Vec<u8>)> {
        self.skip_while(|letter| letter.is_ascii_whitespace());
        let name = self.take_while(|letter| letter.is_ascii_alphanumeric() || letter == b'_');
        self.skip_while(|letter| letter.is_ascii_whitespace());
        // This one is read, and so not hidden.
        self.after_bracket = None;
        self.next_if(|letter| letter == b'"')?;
        let mut value = self.string();
        // Programs leave quotes in names unescaped, so the tag goes on to its bracket.
        let rest = self.take_while(|letter| !matches!(letter, b']' | b'\n'));
        if let Some(rest) = rest.trim_ascii_end().strip_suffix(b"\"") {
            value.extend([b"\"", rest].concat());
        }
        self.next_if(|letter| letter == b']');
        Some((name.into_iter().map(char::from).collect(), value))
    }
}

fn number_of(name: &str, tags: &[&str]) -> Option<usize> {
    tags.iter().position(|tag| tag.eq_ignore_ascii_case(name))
}

#[derive(Default)]
struct Tags {
    complete: Option<PbnGame>,
    /// The line and the values of the game under way.
    line: u64,
    values: Values,
    /// The tags that have just come again with the same value. They may already be the next game's.
    repeated: Values,
    /// Those of the game before, which hold where this one says nothing.
    inherited: Values,
    /// What `#` stands for.
    previous: Values,
    /// What `##` has set for this game and all later ones.
    lasting: Values,
    first_clash: Option<(&'static str, u64)>,
}

impl Tags {
    fn set(&mut self, name: &str, value: &[u8], line: u64) -> Result<(), String> {
        let Some(tag) = number_of(name, &TAGS) else {
            return Ok(());
        };
        if value.len() > MAX_VALUE_BYTES {
            return Err(format!(
                "line {line}: the value of {name} is longer than {MAX_VALUE_BYTES} bytes"
            ));
        }
        let value = String::from_utf8_lossy(value);
        if self.values[tag].as_deref() == Some(&value) {
            self.repeated[tag] = Some(value.into());
            return Ok(());
        }
        let repeated = std::mem::take(&mut self.repeated);
        // A second value must not be lost, so it begins a game even with no empty line before it.
        if self.values[tag].is_some() {
            self.first_clash.get_or_insert((TAGS[tag], line));
            self.end_game();
            self.inherited = repeated;
        }
        if self.values.iter().all(Option::is_none) {
            self.line = line;
        }
        self.values[tag] = match value.strip_prefix("##") {
            Some(lasting) => Some(self.lasting[tag].insert(lasting.into()).clone()),
            None if value == "#" => self.previous[tag].clone(),
            None => Some(value.into()),
        };
        Ok(())
    }

    fn end_game(&mut self) {
        if self.values.iter().all(Option::is_none) {
            return;
        }
        let mut values = std::mem::take(&mut self.values);
        let inherited = std::mem::take(&mut self.inherited);
        self.repeated = Values::default();
        for (tag, value) in values.iter_mut().enumerate() {
            *value = value
                .take()
                .or_else(|| inherited[tag].clone())
                .or_else(|| self.lasting[tag].clone());
            if value.is_some() {
                self.previous[tag].clone_from(value);
            }
        }
        let [board, deal, dealer, vulnerable] =
            values.map(|value| value.filter(|text| !matches!(text.trim(), "" | "?")));
        if board.is_some() || deal.is_some() {
            self.complete = Some(PbnGame {
                line: self.line,
                board,
                deal,
                dealer,
                vulnerable,
            });
        }
    }
}
