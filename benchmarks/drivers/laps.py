"""What the Python drivers share. Laps.java describes what a driver records."""
import os
import time
from contextlib import contextmanager

WATCH_SECONDS = 60
WAKE_COMMAND = ["/bin/sh", os.path.abspath("job.sh")]


def lap(name):
    with open("laps", "a") as laps:
        laps.write(f"{name} {time.time():.6f}\n")


@contextmanager
def timed(name):
    lap("start")
    yield
    lap(name)
