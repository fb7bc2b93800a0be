from draftjury.cli.app import main

main()
