from crowdsite.cli import main

raise SystemExit(main())
