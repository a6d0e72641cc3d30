from plystack.cli.main import main

raise SystemExit(main())
