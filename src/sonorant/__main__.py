"""`python -m sonorant`."""

from sonorant.cli import main

raise SystemExit(main())
