from opusdb.cli.main import main

main()
