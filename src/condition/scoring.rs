//! Duplicate bridge scores and IMPs, as `dealer` computes them.

/// The largest difference that is worth 0 IMPs, 1 IMP, and so on. The Laws have 420 and 1290 where these
/// have 410 and 1190.
const IMP_LIMITS: [u32; 24] = [
    10, 40, 80, 120, 160, 210, 260, 310, 360, 410, 490, 590, 740, 890, 1090, 1190, 1490, 1740,
    1990, 2240, 2490, 2990, 3490, 3990,
];

pub(super) const IMPS_DIFFER: &str =
    "imps has dealer's scale, which gives one more than the Laws for 420 and for 1200 to 1290";

pub(super) fn imps(difference: i32) -> i32 {
    difference.signum()
        * IMP_LIMITS.partition_point(|&limit| limit < difference.unsigned_abs()) as i32
}

/// Undoubled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Contract {
    level: i32,
    /// `C`, `D`, `H`, `S` or `N`.
    strain: u8,
    vulnerable: bool,
}

impl Contract {
    /// Reads `x3N`.
    pub fn named(text: &str, vulnerable: bool) -> Option<Self> {
        match *text.to_ascii_uppercase().as_bytes() {
            [
                b'X',
                level @ b'1'..=b'7',
                strain @ (b'C' | b'D' | b'H' | b'S' | b'N'),
            ] => Some(Self {
                level: (level - b'0').into(),
                strain,
                vulnerable,
            }),
            _ => None,
        }
    }

    /// Declarer's score. As everywhere in the language, absurd numbers wrap.
    pub fn score(self, tricks: i32) -> i32 {
        let by_vulnerability = |not, is| if self.vulnerable { is } else { not };
        let overtricks = tricks.wrapping_sub(6 + self.level);
        if overtricks < 0 {
            return overtricks.wrapping_mul(by_vulnerability(50, 100));
        }
        let per_trick = if matches!(self.strain, b'C' | b'D') {
            20
        } else {
            30
        };
        let bid = self.level * per_trick + if self.strain == b'N' { 10 } else { 0 };
        let game = if bid >= 100 {
            by_vulnerability(300, 500)
        } else {
            50
        };
        let slam = match self.level {
            6 => by_vulnerability(500, 750),
            7 => by_vulnerability(1000, 1500),
            _ => 0,
        };
        (bid + game + slam).wrapping_add(overtricks.wrapping_mul(per_trick))
    }
}
