//! `yates completions` and `yates man`. Both are made from the flags themselves, so neither can go stale.

use std::io::{self, Write};

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

/// Print a script for your shell's tab completion
#[derive(clap::Args)]
#[command(after_help = WHERE_TO)]
pub(crate) struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

const WHERE_TO: &str = "\
Examples:
  source <(yates completions bash)       in ~/.bashrc
  source <(yates completions zsh)        in ~/.zshrc, after compinit
  yates completions fish | source        in ~/.config/fish/config.fish";

pub(crate) fn print_completions(
    Completions { shell }: Completions,
    mut command: Command,
) -> io::Result<()> {
    // clap_complete panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "yates", &mut script);
    io::stdout().write_all(&script)
}

/// One page, with a section for each command.
pub(crate) fn print_man_page(command: Command) -> io::Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let top = Man::new(command.clone());
    let mut page = Vec::new();
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    write_examples(&command, &mut page)?;
    for command in command.get_subcommands() {
        let man = Man::new(command.clone());
        let mut parts = Vec::new();
        man.render_synopsis_section(&mut parts)?;
        man.render_options_section(&mut parts)?;
        let title = format!("YATES {}", command.get_name().to_uppercase());
        Roff::new()
            .control("SH", [&*title])
            .text([roman(command.get_about().unwrap_or_default().to_string())])
            .to_writer(&mut page)?;
        write_examples(command, &mut page)?;
        let subsections = String::from_utf8_lossy(&parts).replace("\n.SH ", "\n.SS ");
        page.extend(subsections.as_bytes());
    }
    io::stdout().write_all(&page)
}

/// They are laid out in columns, so their lines are not filled.
fn write_examples(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let Some(text) = command.get_after_help() else {
        return Ok(());
    };
    Roff::new()
        .control("PP", [])
        .control("nf", [])
        .text([roman(text.to_string())])
        .control("fi", [])
        .to_writer(page)
}
