from fairboot.cli.main import console

raise SystemExit(console())
