from fairboot.cli.main import main

raise SystemExit(main())
