"""`python -m skeletal_learning`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working folder first on the path, where a user's select.py or random.py would
    # take the place of Python's own.
    if sys.path[0] == os.getcwd():
        sys.path.append(sys.path.pop(0))

    from .cli.main import main

    sys.exit(main())
