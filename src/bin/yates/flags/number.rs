//! Numbers as people type them.

use std::time::Duration;

/// Reads `1000000`, `1_000_000`, `1e6` or `2.5e6`, exactly: nothing passes through a float.
pub(crate) fn whole<T: TryFrom<u128>>(text: &str) -> Result<T, String> {
    let malformed =
        || "expected a whole number from 0 up, such as 1000000, 1_000_000 or 1e6".to_owned();
    let too_large = || {
        format!(
            "the largest allowed is {}",
            u128::MAX >> (128 - 8 * size_of::<T>())
        )
    };
    let text = text.replace('_', "");
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    // Without an exponent, 1.000 could mean one or a thousand.
    let ambiguous = mantissa.contains('.') && mantissa.len() == text.len();
    let mut digits = integer.bytes().chain(fraction.bytes());
    let is_decimal = !integer.is_empty() && digits.all(|byte| byte.is_ascii_digit());
    if ambiguous || !is_decimal {
        return Err(malformed());
    }
    let fraction = fraction.trim_end_matches('0');
    let zeros = exponent
        .parse::<u32>()
        .ok()
        .and_then(|exponent| exponent.checked_sub(fraction.len() as u32));
    let scale = 10u128.checked_pow(zeros.ok_or_else(malformed)?);
    let digits = format!("{integer}{fraction}").parse::<u128>().ok();
    let value = digits
        .zip(scale)
        .and_then(|(digits, scale)| digits.checked_mul(scale));
    value
        .and_then(|value| T::try_from(value).ok())
        .ok_or_else(too_large)
}

/// Reads `500MB`, `2GiB` or a number of bytes.
pub(crate) fn byte_size(text: &str) -> Result<u64, String> {
    whole(text)
        .or_else(|_| text.parse().map(|size: bytesize::ByteSize| size.0))
        .map_err(|_: String| "expected a size, such as 500MB or 2GiB".into())
}

/// Reads `500ms`, `2m` or a bare number of seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let unit = if text.ends_with(|letter: char| letter.is_ascii_digit()) {
        "s"
    } else {
        ""
    };
    let duration = humantime::parse_duration(&format!("{text}{unit}"))
        .ok()
        .filter(|&duration| duration <= YEAR);
    duration.ok_or_else(|| "expected a time of up to a year, such as 500ms, 30s or 5m".into())
}

#[cfg(test)]
mod tests {
    use super::whole;

    #[test]
    fn spellings_of_a_number() {
        for text in ["2500000", "2_500_000", "2.5e6", "25E5", "2.50e+06"] {
            assert_eq!(whole::<u64>(text), Ok(2_500_000), "{text}");
        }
        assert_eq!(whole::<u64>("1.8446744073709551615e19"), Ok(u64::MAX));
    }

    #[test]
    fn what_is_not_a_whole_number_or_does_not_fit() {
        for text in [
            "", "-1", "1.5", "1.000", "1,000", "1e-3", "1.25e1", "e6", "1e", "ten", "0x10",
        ] {
            assert!(
                whole::<u64>(text).unwrap_err().contains("whole number"),
                "{text}"
            );
        }
        for text in ["4294967296", "1e10", "1e999"] {
            assert_eq!(
                whole::<u32>(text).unwrap_err(),
                "the largest allowed is 4294967295"
            );
        }
    }
}
