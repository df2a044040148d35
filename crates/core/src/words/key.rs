//! The secret of stream format 2.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::text::KEY_LABEL;
use crate::{Error, invalid, require};

/// 32 random bytes that fix secret rows, as a seed fixes predictable ones.
///
/// It doesn't print itself, and its bytes are wiped when the last clone is dropped. It is written as
/// `yates-secret-` and 64 hexadecimal digits, which [`reveal`](Self::reveal) gives and `parse` reads.
///
/// ```
/// let key = yates::Key::draw()?;
/// let deals = yates::Deals::builder("holdem").key(key.clone()).salt("table 7, hand 12").build()?;
/// assert_eq!(deals.commitment(), key.commitment());
/// # Ok::<(), yates::Error>(())
/// ```
#[derive(Clone)]
pub struct Key {
    bytes: Arc<Zeroizing<[u8; 32]>>,
    commitment: Arc<str>,
}

impl Key {
    /// A new key from the operating system.
    ///
    /// # Errors
    /// If the system gives no random bytes.
    pub fn draw() -> Result<Self, Error> {
        Self::filled(|bytes| {
            getrandom::fill(bytes)
                .map_err(|error| Error::Internal(format!("cannot draw a key: {error}")))
        })
    }

    /// The bytes are written where they stay, so that no copy is left behind.
    fn filled(fill: impl FnOnce(&mut [u8]) -> Result<(), Error>) -> Result<Self, Error> {
        let mut bytes = Arc::new(Zeroizing::new([0; 32]));
        fill(&mut Arc::get_mut(&mut bytes).expect("it is not yet shared")[..])?;
        Ok(Self {
            commitment: hex::encode(Sha256::digest(&bytes[..])).into(),
            bytes,
        })
    }

    /// The SHA-256 of the key, as 64 hexadecimal digits. It gives nothing away, and is for publishing.
    pub fn commitment(&self) -> &str {
        &self.commitment
    }

    /// The key as text. Whoever has that can make all of its rows.
    pub fn reveal(&self) -> String {
        let mut digits = Zeroizing::new([0; 64]);
        hex::encode_to_slice(self.bytes(), &mut *digits).expect("each byte has two digits");
        [
            KEY_LABEL,
            str::from_utf8(&*digits).expect("digits are text"),
        ]
        .concat()
    }

    pub(super) fn bytes(&self) -> &[u8; 32] {
        &self.bytes
    }

    /// Checks the key against a published commitment, in any letter case.
    ///
    /// # Errors
    /// If that is malformed or another key's. The error never quotes it, since it may be the key itself.
    pub fn require_commitment(&self, given: &str) -> Result<(), Error> {
        require!(
            is_digest(given.trim()),
            "commitment",
            "commitment must be 64 hexadecimal digits with no label, as yates key prints it"
        );
        if !self.commitment.eq_ignore_ascii_case(given.trim()) {
            let message = "the key doesn't match that commitment: its own is";
            return Err(Error::mismatch("commitment", message, &self.commitment));
        }
        Ok(())
    }
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl FromStr for Key {
    type Err = Error;

    /// Space around the key is ignored. An error never quotes the text.
    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let (label, digits) = text.split_at_checked(KEY_LABEL.len()).unwrap_or_default();
        let fault = if text.is_empty() {
            "is empty".into()
        } else if is_digest(text) {
            "has no label, so it looks like a commitment".into()
        } else if !label.eq_ignore_ascii_case(KEY_LABEL) {
            "has no label".into()
        } else if digits.chars().count() != 64 {
            format!("has {} characters after its label", digits.chars().count())
        } else if !is_digest(digits) {
            "has a character that is no hexadecimal digit".into()
        } else {
            return Self::filled(|bytes| {
                hex::decode_to_slice(digits, bytes).expect("they are 64 digits");
                Ok(())
            });
        };
        Err(invalid!(
            "key",
            "key {fault}: a key is {KEY_LABEL} and 64 hexadecimal digits, as yates key writes it"
        ))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Key")
            .field("commitment", &self.commitment)
            .finish_non_exhaustive()
    }
}
