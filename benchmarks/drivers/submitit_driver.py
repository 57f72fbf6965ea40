"""submitit in its batch mode: submitit_driver.py WORK slurm COUNT."""
import operator
import sys
import time

import submitit
from laps import WAKE_COMMAND, WATCH_SECONDS, lap, timed
from submitit.helpers import CommandFunction

work, count = sys.argv[1], int(sys.argv[3])
executor = submitit.SlurmExecutor("submitit")
executor.update_parameters(time=10)


def submit(count):
    with executor.batch():
        return [
            executor.submit(CommandFunction(["/bin/echo", str(i)], env={"CASE": str(i)}, verbose=False))
            for i in range(count)
        ]


def cancel(jobs):
    for job in jobs:
        job.cancel()


if work == "queue":
    executor.update_parameters(additional_parameters={"hold": True})
    cancel(submit(2))
    with timed("submit"):
        jobs = submit(count)
    with timed("cancel"):
        cancel(jobs)
elif work == "watch":
    executor.update_parameters(additional_parameters={"hold": True})
    jobs = submit(count)
    with timed("watch"):
        # Job.wait() is this loop, without a time limit.
        end = time.monotonic() + WATCH_SECONDS
        while time.monotonic() < end and not jobs[0].done():
            time.sleep(1)
    cancel(jobs)
elif work == "wake":
    executor.submit(CommandFunction(WAKE_COMMAND)).result()
    lap("wake")
elif work == "short":
    with timed("short"):
        for job in submit(count):
            job.result()
elif work == "map":
    with timed("map"):
        values = [job.result() for job in executor.map_array(operator.neg, range(count))]
    assert values == [-i for i in range(count)], values
else:
    sys.exit(f"There is no work {work}")
