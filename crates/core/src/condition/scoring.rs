//! Duplicate bridge scores and IMPs.

/// The largest difference that is worth 0 IMPs, 1 IMP, and so on, by Law 78B.
const LAWS_LIMITS: [u32; 24] = [
    10, 40, 80, 120, 160, 210, 260, 310, 360, 420, 490, 590, 740, 890, 1090, 1290, 1490, 1740,
    1990, 2240, 2490, 2990, 3490, 3990,
];

const DEALERS_LIMITS: [u32; 24] = {
    let mut limits = LAWS_LIMITS;
    limits[9] = 410;
    limits[15] = 1190;
    limits
};

pub(super) const IMPS_DIFFER: &str =
    "imps has dealer's scale, which gives one more than the Laws for 420 and for 1200 to 1290";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ImpScale {
    Laws,
    Dealer,
}

impl ImpScale {
    pub fn imps(self, difference: i32) -> i32 {
        let limits = match self {
            Self::Laws => &LAWS_LIMITS,
            Self::Dealer => &DEALERS_LIMITS,
        };
        let imps = limits.partition_point(|&limit| limit < difference.unsigned_abs());
        difference.signum() * imps as i32
    }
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

    /// Declarer's score. In a literal text, absurd numbers wrap.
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
