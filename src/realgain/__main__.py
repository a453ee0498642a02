from realgain.cli import main

main()
