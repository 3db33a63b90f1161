#!/usr/bin/env python
from crowdsite.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
