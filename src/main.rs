//! The `yates` command.

fn main() -> std::process::ExitCode {
    yates::cli_main()
}
