//! The `tagbuoy` binary.

fn main() -> std::process::ExitCode {
    tagbuoy::cli::main()
}
