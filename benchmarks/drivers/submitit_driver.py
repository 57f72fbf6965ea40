"""submitit in its batch mode: submitit_driver.py WORK slurm COUNT."""
import operator
import subprocess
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


def cancel_array(jobs):
    """Clears up in one command, where cancelling is not what is timed."""
    subprocess.run(["scancel", jobs[0].job_id.split("_")[0]], check=True)


if work == "queue":
    executor.update_parameters(additional_parameters={"hold": True})
    cancel(submit(2))
    with timed("submit"):
        jobs = submit(count)
    with timed("cancel"):
        cancel(jobs)
elif work == "submit":
    executor.update_parameters(additional_parameters={"hold": True})
    cancel(submit(2))
    with timed("submit"):
        jobs = submit(count)
    cancel_array(jobs)
elif work == "watch":
    executor.update_parameters(additional_parameters={"hold": True})
    jobs = submit(count)
    with timed("watch"):
        # Job.wait() is this loop, without a time limit.
        end = time.monotonic() + WATCH_SECONDS
        while time.monotonic() < end and not jobs[0].done():
            time.sleep(1)
    cancel_array(jobs)
elif work == "wake":
    executor.submit(CommandFunction(WAKE_COMMAND)).result()
    lap("wake")
elif work == "study":
    executor.update_parameters(mem="200M")
    with executor.batch():
        jobs = [
            executor.submit(CommandFunction(["sh", "analyse.sh", f"samples/{i}", f"results/{i}.gz"]))
            for i in range(1, count + 1)
        ]
    for job in jobs:
        job.result()
    executor.submit(CommandFunction(["sh", "-c", "sh merge.sh results/*"])).result()
elif work in ("short", "farm"):
    with timed(work):
        for job in submit(count):
            job.result()
elif work == "map":
    with timed("map"):
        values = [job.result() for job in executor.map_array(operator.neg, range(count))]
    assert values == [-i for i in range(count)], values
else:
    sys.exit(f"There is no work {work}")
