//! What a search says when it is done.

use yates::request::Plan;

pub(crate) fn summary(plan: &Plan, tried: u64, matched: u64) -> String {
    let share = share(tried, matched);
    if plan.has_ranges() {
        format!("{share}; clashes between the ranges count among the deals tried")
    } else {
        share
    }
}

/// How many deals matched, and their share with Wilson's 95% interval.
fn share(tried: u64, matched: u64) -> String {
    const Z: f64 = 1.959_964;
    let counts = format!("tried {tried} deals, {matched} matched");
    if tried == 0 {
        return counts;
    }
    let trials = tried as f64;
    let hits = matched as f64;
    let centre = (hits + Z * Z / 2.0) / (trials + Z * Z);
    let margin = Z * (hits * (trials - hits) / trials + Z * Z / 4.0).sqrt() / (trials + Z * Z);
    let low = if matched == 0 { 0.0 } else { centre - margin };
    // Enough decimals for two digits of the margin.
    let decimals = (1.0 - (100.0 * margin).log10().floor()).max(0.0) as usize;
    let [share, low, high] =
        [hits / trials, low, centre + margin].map(|share| format!("{:.decimals$}%", 100.0 * share));
    format!("{counts}: {share} (95% interval {low} to {high})")
}

#[cfg(test)]
mod tests {
    use super::share;

    #[test]
    fn known_intervals() {
        assert_eq!(
            share(100, 50),
            "tried 100 deals, 50 matched: 50.0% (95% interval 40.4% to 59.6%)"
        );
        assert_eq!(
            share(1000, 0),
            "tried 1000 deals, 0 matched: 0.00% (95% interval 0.00% to 0.38%)"
        );
        assert_eq!(share(0, 0), "tried 0 deals, 0 matched");
    }
}
