//! The kinds of card in a deck of the user's own. A name is only text, and a kind's number is its code.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::labels::look_alikes;
use crate::text::{excerpt, garbles_text, without_keys};
use crate::warnings::Warnings;
use crate::{Error, invalid, require};

/// A code is one byte.
const MAX_KINDS: usize = 256;
const MAX_NAME_BYTES: usize = 100;

pub(super) struct Kinds {
    /// A literal request may have names that look alike, so it tells them apart by all but letter case.
    is_literal: bool,
    /// By code.
    names: Vec<String>,
    /// The names as patterns see them, by code.
    folded_names: Vec<String>,
    codes: HashMap<String, u8>,
}

impl Kinds {
    pub fn new(is_literal: bool) -> Self {
        Self {
            is_literal,
            names: Vec::new(),
            folded_names: Vec::new(),
            codes: HashMap::new(),
        }
    }

    /// The code of `name`, which is added if it is new.
    pub fn add(&mut self, name: &str) -> Result<u8, Error> {
        let name = name.trim();
        require_valid(name)?;
        if let Some(code) = self.code_of(name) {
            let earlier = &self.names[usize::from(code)];
            require!(
                earlier == name,
                "deck",
                "the cards {} and {} differ only in {}: spell them alike, or rename one",
                excerpt(earlier),
                excerpt(name),
                if earlier.to_lowercase() == name.to_lowercase() {
                    "letter case"
                } else {
                    "spacing or encoding"
                }
            );
            return Ok(code);
        }
        require!(
            self.names.len() < MAX_KINDS,
            "deck",
            "a deck has at most {MAX_KINDS} kinds of card, but {} is one more: give one name to all the cards \
             that you needn't tell apart",
            excerpt(name)
        );
        let code = self.names.len() as u8;
        self.names.push(name.into());
        self.folded_names.push(self.folded(name));
        self.codes.insert(self.key_of(name), code);
        Ok(code)
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn code_of(&self, name: &str) -> Option<u8> {
        self.codes.get(&self.key_of(name)).copied()
    }

    /// The same for all the ways to type a name.
    fn key_of(&self, name: &str) -> String {
        if self.is_literal {
            return name.to_lowercase();
        }
        let straight = name
            .replace(['’', '‘', 'ʼ', '´'], "'")
            .replace(['“', '”'], "\"")
            .replace(char::is_whitespace, " ");
        String::from_iter(straight.nfc()).to_lowercase()
    }

    /// A sigma has another lower case at the end of a word, but a star hides where a word ends.
    fn folded(&self, text: &str) -> String {
        self.key_of(text).replace('ς', "σ")
    }

    /// The kinds whose names fit `pattern`, in which `*` stands for any text.
    pub fn codes_that_fit(&self, pattern: &str) -> Vec<u8> {
        if !pattern.contains('*') {
            return Vec::from_iter(self.code_of(pattern));
        }
        let pattern = self.folded(pattern);
        let kinds = self.folded_names.iter().zip(0..=u8::MAX);
        kinds
            .filter(|(name, _)| fits(name, &pattern))
            .map(|(_, code)| code)
            .collect()
    }

    /// Refuses names that a reader would take for others.
    pub fn require_clear_names(&self, warnings: &mut Warnings) -> Result<(), Error> {
        let garbling = self.names.iter().find(|name| name.contains(garbles_text));
        if let Some(name) = garbling.filter(|_| !warnings.is_literal) {
            return Err(invalid!(
                "deck",
                "the card {} has a character in its name that breaks or reorders a line of text: remove it",
                excerpt(name)
            ));
        }
        let Some(codes) = look_alikes(&self.names) else {
            return Ok(());
        };
        let [one, other] = codes.map(|code| excerpt(&self.names[code]));
        let cause = format!(
            "{one} and {other} differ only in spacing or encoding, but are two kinds of card"
        );
        warnings.mistake(cause).map_err(|cause| {
            invalid!(
                "deck",
                "{cause}: spell them alike, or set literal to keep both"
            )
        })
    }
}

fn require_valid(name: &str) -> Result<(), Error> {
    let shown = || excerpt(name);
    require!(!name.is_empty(), "deck", "a card has an empty name");
    require!(
        name.len() <= MAX_NAME_BYTES,
        "deck",
        "the card {} has a name of {} bytes, but at most {MAX_NAME_BYTES} are allowed",
        shown(),
        name.len()
    );
    let is_banned = |&letter: &char| matches!(letter, '|' | '*') || letter.is_control();
    if let Some(letter) = name.chars().find(is_banned) {
        return Err(invalid!(
            "deck",
            "the card {} has {letter:?} in its name, which can't hold |, * or a control character",
            shown()
        ));
    }
    require!(
        without_keys(name) == name,
        "deck",
        "a card's name is a key, which dealing would publish"
    );
    Ok(())
}

/// `pattern` has a star.
fn fits(name: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split('*');
    let start = pieces.next().unwrap_or_default();
    let end = pieces.next_back().unwrap_or_default();
    let middle = name
        .strip_prefix(start)
        .and_then(|rest| rest.strip_suffix(end));
    let after_pieces = middle
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)));
    after_pieces.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text_and_nothing_else_does() {
        let mut kinds = Kinds::new(false);
        for name in ["Red 1", "Red 11", "Dark red", "a.c", "aba", "ΑΣΑ"] {
            kinds.add(name).unwrap();
        }
        for (pattern, codes) in [
            ("RED 1", &[0][..]),
            ("red", &[]),
            ("red*", &[0, 1]),
            ("*red", &[2]),
            ("*red*", &[0, 1, 2]),
            ("*1*1", &[1]),
            ("*.*", &[3]),
            ("ab*ba", &[]),
            ("a**a", &[4]),
            ("ΑΣ*", &[5]),
            ("*", &[0, 1, 2, 3, 4, 5]),
        ] {
            assert_eq!(kinds.codes_that_fit(pattern), codes, "{pattern}");
        }
    }
}
