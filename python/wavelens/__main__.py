from wavelens.cli import main

main()
