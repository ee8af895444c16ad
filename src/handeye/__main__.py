from handeye.cli import main

main()
