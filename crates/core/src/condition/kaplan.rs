//! Kaplan and Rubens's "Four C's" count (The Bridge World, October 1982), in hundredths of a point, with the
//! values that `dealer` gives it.

/// What a hand loses if it is 4333, and for its first doubleton if it is not.
pub(super) const FLAT_DISCOUNT: i32 = 50;
pub(super) const FIRST_DOUBLETON: i32 = 100;

/// Whether a holding has the ace, the king, and so on down to the eight.
fn top_cards(holding: usize) -> [bool; 7] {
    std::array::from_fn(|card| holding >> (12 - card) & 1 == 1)
}

fn count<const N: usize>(cards: [bool; N]) -> i32 {
    cards.into_iter().map(i32::from).sum()
}

/// The suit's points, with its middle cards or its length standing in for some, times its length over 10.
pub(super) fn quality(holding: usize) -> i32 {
    let [ace, king, queen, jack, ten, nine, eight] = top_cards(holding);
    let length = holding.count_ones() as i32;
    let honours = count([ace, king, queen, jack]);
    let mut tenths =
        40 * i32::from(ace) + 30 * i32::from(king) + 20 * i32::from(queen) + 10 * i32::from(jack);
    if length > 6 {
        let missing = 2 * i32::from(!queen) + i32::from(!jack);
        tenths += 10 * missing.min(length - 6);
    } else {
        if ten {
            tenths += if honours > 1 || jack { 10 } else { 5 };
        }
        let supports_a_nine = honours == 2 || ten || eight;
        if nine && supports_a_nine {
            tenths += 5;
        }
    }
    tenths * length
}

/// The suit's quality, its honours by how well they are guarded, and its shortness.
pub(super) fn suit_value(holding: usize) -> i32 {
    let [ace, king, queen, jack, ten, nine, _] = top_cards(holding);
    let length = holding.count_ones() as i32;
    let honours = count([ace, king, queen, jack]);
    let for_king = if length == 1 { 50 } else { 200 };
    let for_queen = match (length, ace || king) {
        (1, _) => 0,
        (2, false) => 50,
        (2, true) | (_, false) => 75,
        (_, true) => 100,
    };
    let for_jack = [0, 25, 50, 0][count([ace, king, queen]) as usize];
    let supports_a_ten = honours == 2 || (honours == 1 && nine);
    let for_ten = if supports_a_ten { 25 } else { 0 };
    let cards = [
        (ace, 300),
        (king, for_king),
        (queen, for_queen),
        (jack, for_jack),
        (ten, for_ten),
    ];
    let held: i32 = cards
        .into_iter()
        .filter(|&(is_held, _)| is_held)
        .map(|(_, value)| value)
        .sum();
    quality(holding) + held + 100 * (3 - length).max(0)
}
