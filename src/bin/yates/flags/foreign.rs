//! The flags of `shuf` and `dealer` that have no counterpart here, and what to do instead.

use clap::error::{ContextKind, ErrorKind};

const SHUF: [(&[&str], &str); 4] = [
    (
        &["-e", "--echo"],
        "use printf '%s\\n' Ann Bob Cy | yates shuffle",
    ),
    (
        &["-i", "--input-range"],
        "for 1 to 100, use seq 1 100 | yates shuffle, or yates permute 100 --first 1",
    ),
    (
        &["-r", "--repeat"],
        "for 9 draws with replacement from 1 to 100, use yates permute 100 --first 1 --take 1 -n 9",
    ),
    (&["--random-source"], "use --seed, or --key-file"),
];

/// The hint for an error that is about one of them.
pub(crate) fn hint_for(error: &clap::Error) -> Option<String> {
    let flag = error.get(ContextKind::InvalidArg)?.to_string();
    let usage = error.get(ContextKind::Usage)?.to_string();
    let is_unknown_to =
        |command| error.kind() == ErrorKind::UnknownArgument && usage.contains(command);
    if is_unknown_to(" shuffle ") {
        let (names, hint) = SHUF.iter().find(|(names, _)| names.contains(&&*flag))?;
        return Some(format!("shuf's {} is not supported: {hint}", names[0]));
    }
    let independent = "every deal here is independent of the others";
    let (purpose, advice) = match &*flag {
        "-2" => ("repeats each deal with east and west swapped", independent),
        "-3" => (
            "repeats each deal with east, south and west in every order",
            independent,
        ),
        "-e" => ("lists every layout of two hands", "sample them with -g"),
        "-l" => ("reads solved deals from library.dat", "there is no solver"),
        "-t" => ("stops after some seconds", "limit the deals with -g"),
        _ => return None,
    };
    is_unknown_to(" dealer ")
        .then(|| format!("dealer's {flag} {purpose}, which is not supported: {advice}"))
}
