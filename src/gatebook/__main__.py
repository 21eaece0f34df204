from gatebook.cli.main import main

main()
