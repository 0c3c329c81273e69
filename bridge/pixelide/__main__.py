from pixelide.cli.app import main

main()
