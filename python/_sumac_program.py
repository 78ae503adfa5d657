"""The `sumac` command of a wheel. It hands over to the program, without the time that importing the package takes."""

import os
import signal
import sys


def main() -> None:
    # The program would inherit Python's choice to ignore these.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "sumac", "sumac"), ["sumac", *sys.argv[1:]])
