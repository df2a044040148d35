//! `yates announce`.

#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, FromArgMatches};
use yates::request::{Plan, Request};
use yates::{Error, Key};
use yates_input::require;
use yates_lists::ListRequest;

use super::{deal, permute, shuffle};
use crate::files::create_new;
use crate::flags::boards::BoardFlags;
use crate::flags::key::write_key;
use crate::request_file::{Pledge, RequestFile, key_beside, schema};
use crate::say::{inform, set_quiet, warn_of};

/// Prepare a deal or draw that others can check afterwards
#[derive(clap::Args)]
#[command(after_help = ABOUT, override_usage = "yates announce <TERMS.json> --salt-from <TEXT> <COMMAND>...")]
pub(crate) struct Args {
    /// A new file for the terms. Their key is saved as TERMS.key
    #[arg(value_name = "TERMS.json")]
    terms: PathBuf,
    /// The public event that will give the salt, and how to spell it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    salt_from: String,
    /// A permute, deal or shuffle command, without seed, key, salt or output
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    line: Vec<OsString>,
}

const ABOUT: &str = "\
Example:
  yates announce monday.json \\
      --salt-from \"the six numbers of LOTTO 6aus49 on 9 January 2027, rising,
        as in 3 11 19 27 35 49; if it is not held, the next draw that is\" \\
      deal bridge -n 32
  yates run monday.json --salt \"5 8 21 30 31 44\" -o boards.pbn

announce deals nothing. It writes the terms, and prints their hash.
Publish both before the salt is known.";

pub(crate) fn run(args: Args, cli: clap::Command) -> anyhow::Result<()> {
    let key_file = key_beside(&args.terms);
    let extension = args.terms.extension().unwrap_or_default();
    require!(
        args.terms != Path::new("-") && !extension.eq_ignore_ascii_case("key"),
        "the terms can't be called {}: name a new file, such as monday.json",
        args.terms.display()
    );
    for path in [&args.terms, &key_file] {
        require!(
            path.symlink_metadata().is_err(),
            "{} exists, and announce replaces no file: give the terms another name",
            path.display()
        );
    }
    let key = Key::draw()?;
    let request = request_of(&args.line, cli, &key, &args.terms)?;
    let with_list = if request.shuffle.is_some() {
        ", the list"
    } else {
        ""
    };
    let pledge = Pledge {
        commitment: key.commitment().into(),
        salt_from: args.salt_from,
    };
    let (text, hash) = RequestFile::write_terms(request, pledge, &args.terms)?;

    write_key(&key, &key_file)?;
    create_new(&args.terms, text.as_bytes(), false)
        .inspect_err(|_| drop(std::fs::remove_file(&key_file)))?;
    writeln!(std::io::stdout(), "{hash}")?;
    inform(format_args!(
        "Publish {terms}{with_list} and this hash now, before the salt is known.\n\
         Don't lose {key}. For a game, keep it secret until after play; for a prize draw, publish it now.\n\
         Once the salt is known: yates run {terms:?} --salt \"...\"",
        terms = args.terms.display().to_string(),
        key = key_file.display(),
    ));
    Ok(())
}

/// What `line` asks for, if it is valid with `key`. Its files are read, and its warnings are shown.
fn request_of(
    line: &[OsString],
    mut cli: clap::Command,
    key: &Key,
    terms: &Path,
) -> anyhow::Result<schema::RequestFile> {
    let line = line.strip_prefix(&["yates".into()]).unwrap_or(line);
    let matches = cli.try_get_matches_from_mut([&"yates".into()].into_iter().chain(line))?;
    if matches.get_flag("quiet") {
        set_quiet(true);
    }
    let (name, flags) = matches.subcommand().expect("clap requires a command");
    require!(
        matches!(name, "permute" | "deal" | "shuffle"),
        "the command is {name}, but only permute, deal and shuffle can be announced"
    );
    require_only_terms(cli.find_subcommand(name).expect("it has matched"), flags)?;
    let with_key = |mut request: Request| {
        request.chance.secret = Some(true);
        request.chance.key = Some(key.clone());
        request
    };
    Ok(match name {
        "permute" => {
            let request = permute::Args::from_arg_matches(flags)?.request()?;
            of_rows(&with_key(request).validate()?, &BoardFlags::default())?
        }
        "deal" => {
            let args = deal::Args::from_arg_matches(flags)?;
            of_rows(&args.validate(with_key(args.request()?))?, &args.boards)?
        }
        _ => of_shuffle(shuffle::Args::from_arg_matches(flags)?.request()?, terms)?,
    })
}

fn of_rows(plan: &Plan, boards: &BoardFlags) -> Result<schema::RequestFile, Error> {
    warn_of(plan.warnings());
    // This checks the event and the date now, while they can be mended.
    boards.boards(plan.is_literal())?;
    schema::RequestFile::of_rows(plan, boards)
}

/// Refuses the flags that `announce` or `run` take the place of.
fn require_only_terms(command: &clap::Command, flags: &ArgMatches) -> Result<(), Error> {
    for flag in command.get_arguments() {
        let id = flag.get_id().as_str();
        let reason = match id {
            "seed" | "secure" | "key_file" | "commitment" => "announce draws a key of its own",
            // Only shuffle's header decides the result.
            "header" | "no_header" if command.get_name() == "shuffle" => continue,
            "salt" | "output" | "format" | "header" | "no_header" | "dtype" | "threads"
            | "memory" | "server" | "token_file" | "ca_cert" | "insecure" | "retry_for" => {
                "give it to yates run, once the salt is known"
            }
            _ => continue,
        };
        require!(
            flags.value_source(id) != Some(ValueSource::CommandLine),
            "--{} has no place in terms: {reason}",
            flag.get_long().unwrap_or(id)
        );
    }
    Ok(())
}

fn of_shuffle(mut request: ListRequest, terms: &Path) -> anyhow::Result<schema::RequestFile> {
    // The list is checked by shuffling it, with a key that is then forgotten.
    request.chance.secret = Some(true);
    request.chance.key = Some(Key::draw()?);
    let list = &request.path;
    require!(
        list != Path::new("-"),
        "terms name their list, so it can't come from standard input: save it in a file"
    );
    let folder_of = |path: &Path| path.with_file_name(".").canonicalize().ok();
    let is_file_or_missing = list.is_file() || !list.exists();
    require!(
        is_file_or_missing && folder_of(list) == folder_of(terms) && list.to_str().is_some(),
        "the list {} must be a file with a name in UTF-8, in the same folder as {}",
        list.display(),
        terms.display()
    );
    let shuffled = shuffle::read_list(&request, None, None)?;
    let entries = shuffled.entries;
    require!(
        request.entries_to_write(entries) > 0,
        "no line of {} would be drawn",
        list.display()
    );
    let [first, last] = &shuffled.first_and_last;
    inform(format_args!(
        "{} has {entries} entries: the first is {first}, and the last is {last}",
        list.display()
    ));
    let hash = shuffled.hash.expect("a list is hashed if there is a key");
    Ok(schema::RequestFile::of_shuffle(&request, entries, hash))
}
