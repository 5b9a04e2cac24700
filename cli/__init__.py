"""The `opusdb` command: parses arguments, calls the library and prints."""
