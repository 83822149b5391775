from deskhand_cli.main import main

main()
