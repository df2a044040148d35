//! Reading PBN as scoring programs write it: the tags that say which cards a board had.

use std::iter::Peekable;
use std::rc::Rc;

use yates::boards::Seat;
use yates::text::excerpt;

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
    pub line: usize,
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

/// The games of a text, which is read only as far as they are asked for.
pub(crate) struct Games<I: Iterator> {
    reader: Reader<I>,
    tags: Tags,
    line_is_empty: bool,
}

impl<I: Iterator<Item = char>> Games<I> {
    pub fn new(letters: I) -> Self {
        let reader = Reader {
            rest: letters.peekable(),
            line_ends_due: 0,
            line: 1,
            after_bracket: None,
            hidden_tags: [None; WATCHED_TAGS.len()],
        };
        Self {
            reader,
            tags: Tags::default(),
            line_is_empty: true,
        }
    }

    /// The next game that has a board or a deal. `visit` gets the name, value and line of every tag on the way.
    pub fn next_game(
        &mut self,
        mut visit: impl FnMut(&str, &str, usize),
    ) -> Result<Option<PbnGame>, String> {
        while self.tags.complete.is_none() {
            let Some(letter) = self.reader.next() else {
                self.tags.end_game();
                break;
            };
            self.read_from(letter, &mut visit)?;
            self.line_is_empty = letter == '\n' || self.line_is_empty && letter.is_whitespace();
        }
        Ok(self.tags.complete.take())
    }

    /// Each tag that has stood in a comment or other skipped text so far, with its first such line. Programs
    /// differ on what they skip, so another may take it for the real one.
    pub fn hidden_tags(&self) -> impl Iterator<Item = (&'static str, usize)> {
        WATCHED_TAGS
            .into_iter()
            .zip(self.reader.hidden_tags)
            .filter_map(|(tag, line)| Some((tag, line?)))
    }

    /// The first tag that has come with a second value and no empty line between, and its line. It begins a
    /// new game here, but other programs keep only one of the values.
    pub fn first_clash(&self) -> Option<(&'static str, usize)> {
        self.tags.first_clash
    }

    fn read_from(
        &mut self,
        letter: char,
        mut visit: impl FnMut(&str, &str, usize),
    ) -> Result<(), String> {
        let reader = &mut self.reader;
        let line = reader.line;
        match letter {
            '\n' if self.line_is_empty => self.tags.end_game(),
            '%' if self.line_is_empty => reader.skip_line(),
            ';' => reader.skip_line(),
            '{' => {
                while reader.next_if(|letter| letter != '}').is_some() {}
                reader
                    .next()
                    .ok_or_else(|| format!("line {line}: a comment is never closed"))?;
            }
            // A table's cells can hold any of the letters above.
            '"' => drop(reader.string()),
            '[' => {
                let (name, value) = reader
                    .tag()
                    .ok_or_else(|| format!("line {line}: a tag is not like [Name \"value\"]"))?;
                visit(&name, &value, line);
                self.tags.set(&name, value, line)?;
            }
            _ => {}
        }
        Ok(())
    }
}

struct Reader<I: Iterator> {
    rest: Peekable<I>,
    /// The line ends that a run of CRs stands for, and that are yet to be handed out as LF.
    line_ends_due: usize,
    line: usize,
    /// The letters since the last opening bracket, while they may be a tag's name.
    after_bracket: Option<String>,
    hidden_tags: [Option<usize>; WATCHED_TAGS.len()],
}

impl<I: Iterator<Item = char>> Reader<I> {
    fn next(&mut self) -> Option<char> {
        self.next_if(|_| true)
    }

    fn next_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        if self.line_ends_due == 0 && self.rest.peek() == Some(&'\r') {
            // CRLF becomes CR CR LF when a program on Windows writes it as text.
            let returns = std::iter::from_fn(|| self.rest.next_if_eq(&'\r')).count();
            let has_line_feed = self.rest.next_if_eq(&'\n').is_some();
            self.line_ends_due = if has_line_feed { 1 } else { returns };
        }
        let letter = if self.line_ends_due > 0 {
            self.line_ends_due -= wanted('\n').then_some(1)?;
            '\n'
        } else {
            self.rest.next_if(|&letter| wanted(letter))?
        };
        self.line += usize::from(letter == '\n');
        self.watch_for_tags(letter);
        Some(letter)
    }

    /// It sees every letter, wherever that stands.
    fn watch_for_tags(&mut self, letter: char) {
        if letter == '[' {
            self.after_bracket = Some(String::new());
            return;
        }
        let Some(name) = &mut self.after_bracket else {
            return;
        };
        if letter.is_ascii_alphabetic() && name.len() < "Vulnerable".len() {
            name.push(letter);
        } else if !letter.is_whitespace() && letter != '\\' {
            if let Some(tag) = number_of(name, &WATCHED_TAGS).filter(|_| letter == '"') {
                self.hidden_tags[tag].get_or_insert(self.line);
            }
            self.after_bracket = None;
        }
    }

    fn skip_line(&mut self) {
        while self.next_if(|letter| letter != '\n').is_some() {}
    }

    fn skip_space(&mut self) {
        while self.next_if(char::is_whitespace).is_some() {}
    }

    /// What follows an opening quote, up to the closing one or the line's end.
    fn string(&mut self) -> String {
        let mut value = String::new();
        while let Some(letter) = self.next_if(|letter| letter != '\n') {
            match letter {
                '"' => break,
                '\\' => value.push(
                    self.next_if(|next| matches!(next, '"' | '\\'))
                        .unwrap_or(letter),
                ),
                _ => value.push(letter),
            }
        }
        value
    }

    /// What follows an opening bracket.
    fn tag(&mut self) -> Option<(String, String)> {
        self.skip_space();
        let name: String =
            std::iter::from_fn(|| self.next_if(|letter| letter.is_alphanumeric() || letter == '_'))
                .collect();
        self.skip_space();
        // This one is read, and so not hidden.
        self.after_bracket = None;
        self.next_if(|letter| letter == '"')?;
        let mut value = self.string();
        // Programs leave quotes in names unescaped, so the tag goes on to its bracket.
        let rest = String::from_iter(std::iter::from_fn(|| {
            self.next_if(|letter| !matches!(letter, ']' | '\n'))
        }));
        if let Some(rest) = rest.trim_end().strip_suffix('"') {
            value.extend(["\"", rest]);
        }
        self.next_if(|letter| letter == ']');
        Some((name, value))
    }
}

fn number_of(name: &str, tags: &[&str]) -> Option<usize> {
    tags.iter().position(|tag| tag.eq_ignore_ascii_case(name))
}

#[derive(Default)]
struct Tags {
    complete: Option<PbnGame>,
    /// The line and the values of the game under way.
    line: usize,
    values: Values,
    /// The tags that have just come again with the same value. They may already be the next game's.
    repeated: Values,
    /// Those of the game before, which hold where this one says nothing.
    inherited: Values,
    /// What `#` stands for.
    previous: Values,
    /// What `##` has set for this game and all later ones.
    lasting: Values,
    first_clash: Option<(&'static str, usize)>,
}

impl Tags {
    fn set(&mut self, name: &str, value: String, line: usize) -> Result<(), String> {
        let Some(tag) = number_of(name, &TAGS) else {
            return Ok(());
        };
        if value.len() > MAX_VALUE_BYTES {
            return Err(format!(
                "line {line}: the value of {name} is longer than {MAX_VALUE_BYTES} bytes"
            ));
        }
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
