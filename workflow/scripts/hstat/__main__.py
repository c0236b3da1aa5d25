from hstat.cli import main

main()
