from msopgen.cli import main

main()
