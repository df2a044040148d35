//! The words of stream format 2: the keystream of ChaCha20, with a nonce for each block of rows.

use std::sync::Arc;

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use zeroize::Zeroizing;

use super::{Generator, Key, Words};

/// The words made at a time: two rounds of the cipher's vector code.
const FRESH_WORDS: usize = 64;

/// Room before those for what was left over, so that any run of up to this many lies in one piece.
const KEPT_WORDS: usize = 8;

#[derive(Clone)]
pub(crate) struct ChaCha {
    derived_key: Arc<Zeroizing<[u8; 32]>>,
    block: u64,
}

impl ChaCha {
    /// Block 0 of a stream.
    pub fn origin(key: &Key, salt: &str, stream: u64, size: u32) -> Self {
        let mut mac =
            Hmac::<Sha256>::new_from_slice(key.bytes()).expect("HMAC takes a key of any length");
        for part in [
            &b"yates-2:"[..],
            &stream.to_le_bytes(),
            &size.to_le_bytes(),
            salt.as_bytes(),
        ] {
            mac.update(part);
        }
        let mut derived_key = Arc::new(Zeroizing::new([0; 32]));
        Arc::get_mut(&mut derived_key)
            .expect("it is not yet shared")
            .copy_from_slice(mac.finalize().as_bytes());
        Self {
            derived_key,
            block: 0,
        }
    }
}

impl Generator for ChaCha {
    type Words = Keystream;

    fn words(&self) -> Keystream {
        let mut nonce = [0; 12];
        nonce[4..].copy_from_slice(&self.block.to_le_bytes());
        let cipher = ChaCha20::new((&**self.derived_key).into(), &nonce.into());
        Keystream {
            cipher,
            buffer: [0; _],
            used: KEPT_WORDS + FRESH_WORDS,
        }
    }

    fn step(&mut self) {
        self.block += 1;
    }

    fn skip(&mut self, blocks: u64) {
        self.block += blocks;
    }
}

/// The cipher's counter lasts for 2^35 words, and the longest row needs about 2^30.
pub(crate) struct Keystream {
    cipher: ChaCha20,
    buffer: [u64; KEPT_WORDS + FRESH_WORDS],
    used: usize,
}

impl Keystream {
    #[cold]
    #[inline(never)]
    fn refill(&mut self) {
        let from = self.used - FRESH_WORDS;
        self.buffer.copy_within(self.used.., from);
        self.used = from;
        let fresh = &mut self.buffer[KEPT_WORDS..];
        self.cipher.write_keystream(bytemuck::cast_slice_mut(fresh));
        for word in fresh {
            *word = u64::from_le(*word);
        }
    }
}

impl Words for Keystream {
    #[inline(always)]
    fn next_word(&mut self) -> u64 {
        if self.used >= self.buffer.len() {
            self.refill();
        }
        self.used += 1;
        self.buffer[self.used - 1]
    }

    #[inline(always)]
    fn run<const N: usize>(&mut self, mut count: usize, mut visit: impl FnMut([u64; N])) {
        const { assert!(N <= KEPT_WORDS) };
        while count > 0 {
            if self.used + N > self.buffer.len() {
                self.refill();
            }
            let ready = self.buffer[self.used..].as_chunks::<N>().0;
            let ready = &ready[..count.min(ready.len())];
            for &words in ready {
                visit(words);
            }
            self.used += N * ready.len();
            count -= ready.len();
        }
    }
}
