import sys

from aqua_sensing.cli import main

if __name__ == "__main__":
    sys.exit(main())
