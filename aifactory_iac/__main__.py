from aifactory_iac.cli import main

main()
