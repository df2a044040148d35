//! Reading PBN as scoring programs write it: the tags that say which cards a board had.

use std::iter::Peekable;
use std::rc::Rc;
use std::str::Chars;

/// No value of these tags is nearly as long. With `#`, a longer one could be read again for every game.
const MAX_VALUE_BYTES: usize = 1024;

const TAGS: [&str; 4] = ["Board", "Deal", "Dealer", "Vulnerable"];

/// One game of a file. A value is `None` if its tag is absent, empty or `?`.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Game {
    pub line: usize,
    pub board: Option<Rc<str>>,
    pub deal: Option<Rc<str>>,
    pub dealer: Option<Rc<str>>,
    pub vulnerable: Option<Rc<str>>,
}

/// The games that have a board or a deal.
pub(crate) fn read_games(text: &str) -> Result<Vec<Game>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut reader, mut games) = (Reader { rest: text.chars().peekable(), line: 1 }, Games::default());
    let mut line_is_empty = true;
    while let Some(letter) = reader.next() {
        let line = reader.line;
        match letter {
            '\n' if line_is_empty => games.end_game(),
            '%' if line_is_empty => reader.skip_line(),
            ';' => reader.skip_line(),
            '{' => {
                while reader.next().ok_or_else(|| format!("line {line}: a comment is never closed"))? != '}' {
                }
            }
            // A table's cells can hold any of the letters above.
            '"' => drop(reader.string()),
            '[' => {
                let (name, value) =
                    reader.tag().ok_or_else(|| format!("line {line}: a tag is not like [Name \"value\"]"))?;
                games.set(&name, value, line)?;
            }
            _ => {}
        }
        line_is_empty = letter == '\n' || line_is_empty && letter.is_whitespace();
    }
    games.end_game();
    Ok(games.complete)
}

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    line: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        self.next_if(|_| true)
    }

    fn next_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let letter = self.rest.next_if(|&letter| wanted(letter))?;
        self.line += usize::from(letter == '\n');
        Some(letter)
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
                '\\' => value.push(self.next_if(|next| matches!(next, '"' | '\\')).unwrap_or(letter)),
                _ => value.push(letter),
            }
        }
        value
    }

    /// What follows an opening bracket.
    fn tag(&mut self) -> Option<(String, String)> {
        self.skip_space();
        let name: String =
            std::iter::from_fn(|| self.next_if(|letter| letter.is_alphanumeric() || letter == '_')).collect();
        self.skip_space();
        self.next_if(|letter| letter == '"')?;
        let value = self.string();
        // Programs leave quotes in names unescaped, so the tag goes on to its bracket.
        while self.next_if(|letter| !matches!(letter, ']' | '\n')).is_some() {}
        self.next_if(|letter| letter == ']');
        Some((name, value))
    }
}

#[derive(Default)]
struct Games {
    complete: Vec<Game>,
    /// The line and the values of the game under way.
    line: usize,
    values: [Option<Rc<str>>; TAGS.len()],
    /// What `#` stands for.
    previous: [Option<Rc<str>>; TAGS.len()],
    /// What `##` has set for this game and all later ones.
    lasting: [Option<Rc<str>>; TAGS.len()],
}

impl Games {
    fn set(&mut self, name: &str, value: String, line: usize) -> Result<(), String> {
        let Some(tag) = TAGS.iter().position(|tag| tag.eq_ignore_ascii_case(name)) else { return Ok(()) };
        if value.len() > MAX_VALUE_BYTES {
            return Err(format!("line {line}: the value of {name} is longer than {MAX_VALUE_BYTES} bytes"));
        }
        // A second value must not be lost, so it begins a game even with no empty line before it.
        if self.values[tag].is_some() {
            self.end_game();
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
        for ((value, lasting), previous) in values.iter_mut().zip(&self.lasting).zip(&mut self.previous) {
            if value.is_none() {
                value.clone_from(lasting);
            }
            if value.is_some() {
                previous.clone_from(value);
            }
        }
        let [board, deal, dealer, vulnerable] =
            values.map(|value| value.filter(|text| !matches!(text.trim(), "" | "?")));
        if board.is_some() || deal.is_some() {
            self.complete.push(Game { line: self.line, board, deal, dealer, vulnerable });
        }
    }
}
