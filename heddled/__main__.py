from heddled.cli import main

main()
