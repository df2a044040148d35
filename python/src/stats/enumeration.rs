//! Every rearrangement once, in an order in which any of them can be reached directly.
//!
//! Each position has a stratum and a class, such as its sample. A rearrangement says which class each item
//! of a stratum goes to; the order within a class doesn't count. So for each stratum it is a word of classes
//! with fixed counts of each. Those words go in dictionary order, and the strata turn like an odometer.

use yates::Error;

pub struct Enumeration {
    size: usize,
    strata: Vec<Stratum>,
}

struct Stratum {
    /// Its items, in rising order.
    items: Vec<u32>,
    /// Its positions, class after class, and where each class begins among them.
    places: Vec<u32>,
    class_starts: Vec<usize>,
    /// The first word: the classes, counted from 0, in rising order.
    first_word: Vec<usize>,
    words: u64,
}

impl Enumeration {
    /// `labels` has each position's stratum and class.
    pub fn new(labels: &[[u32; 2]]) -> Result<Self, Error> {
        let mut positions: Vec<u32> = (0..labels.len() as u32).collect();
        positions.sort_by_key(|&position| labels[position as usize]);
        let label = |position: &u32| labels[*position as usize];
        let mut strata = Vec::new();
        let mut count = Some(1u64);
        for places in positions.chunk_by(|one, next| label(one)[0] == label(next)[0]) {
            let mut class_starts = Vec::new();
            let mut first_word = Vec::new();
            let mut words = Some(1);
            for (class, members) in places
                .chunk_by(|one, next| label(one) == label(next))
                .enumerate()
            {
                class_starts.push(first_word.len());
                for member in 1..=members.len() {
                    first_word.push(class);
                    words = words.and_then(|words| scaled(words, first_word.len(), member));
                }
            }
            count = count
                .zip(words)
                .and_then(|(count, words)| count.checked_mul(words));
            if count.is_none() {
                return Err(Error::invalid(
                    "exact",
                    "there are more than 2^64 rearrangements",
                ));
            }
            let mut items = places.to_vec();
            items.sort_unstable();
            strata.push(Stratum {
                items,
                places: places.into(),
                class_starts,
                first_word,
                words: words.unwrap_or(1),
            });
        }
        Ok(Self {
            size: labels.len(),
            strata,
        })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// So many items, a whole number of rows, from rearrangement `start` on.
    pub fn rows(&self, mut start: u64, items: usize) -> Vec<u32> {
        let mut out = vec![0; items];
        let mut words = Vec::new();
        for stratum in &self.strata {
            words.push(stratum.word(start % stratum.words));
            start /= stratum.words;
        }
        let mut next_places = Vec::new();
        for row in out.chunks_exact_mut(self.size) {
            for (stratum, word) in self.strata.iter().zip(&words) {
                next_places.clone_from(&stratum.class_starts);
                for (&item, &class) in stratum.items.iter().zip(word) {
                    row[stratum.places[next_places[class]] as usize] = item;
                    next_places[class] += 1;
                }
            }
            for word in &mut words {
                if advance(word) {
                    break;
                }
            }
        }
        out
    }
}

/// `count × times / over`, which is whole wherever it is used.
fn scaled(count: u64, times: usize, over: usize) -> Option<u64> {
    (u128::from(count) * times as u128 / over as u128)
        .try_into()
        .ok()
}

impl Stratum {
    fn word(&self, mut number: u64) -> Vec<usize> {
        let mut left: Vec<_> = self
            .first_word
            .chunk_by(usize::eq)
            .map(<[usize]>::len)
            .collect();
        let mut word = Vec::new();
        let mut words = self.words;
        for letters in (1..=self.items.len()).rev() {
            for (class, left) in left.iter_mut().enumerate() {
                let words_with_this_letter =
                    scaled(words, *left, letters).expect("it is a part of the words");
                if number < words_with_this_letter {
                    words = words_with_this_letter;
                    *left -= 1;
                    word.push(class);
                    break;
                }
                number -= words_with_this_letter;
            }
        }
        word
    }
}

/// Turns `word` into the next one. After the last it begins again, and returns `false`.
fn advance(word: &mut [usize]) -> bool {
    let Some(pivot) = word.windows(2).rposition(|pair| pair[0] < pair[1]) else {
        word.reverse();
        return false;
    };
    let larger = word
        .iter()
        .rposition(|&letter| letter > word[pivot])
        .expect("the next letter is larger");
    word.swap(pivot, larger);
    word[pivot + 1..].reverse();
    true
}
