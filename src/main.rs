fn main() -> std::process::ExitCode {
    sracert::cli::main()
}
