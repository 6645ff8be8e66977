from skillgen.cli.main import run

run()
