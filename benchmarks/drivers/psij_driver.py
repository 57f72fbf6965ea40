"""PSI/J, which has no batch mode: psij_driver.py default|POLL_SECONDS WORK slurm COUNT."""
import sys
from datetime import timedelta
from pathlib import Path

from laps import WAKE_COMMAND, WATCH_SECONDS, lap, timed

(Path.home() / ".psij").mkdir()

from psij import Job, JobAttributes, JobExecutor, JobSpec, JobState
from psij.executors.batch.slurm import SlurmExecutorConfig

poll, work, count = sys.argv[1], sys.argv[2], int(sys.argv[4])
config = None if poll == "default" else SlurmExecutorConfig(queue_polling_interval=int(poll))
executor = JobExecutor.get_instance("slurm", config=config)

# PSI/J cannot write an option without a value, such as --hold.
HELD = {"slurm.begin": "now+1hour"}


def submit_one(i, command, options):
    attributes = JobAttributes(duration=timedelta(minutes=10), custom_attributes=options)
    spec = JobSpec(
        name=f"case{i}", executable=command[0], arguments=command[1:], environment={"CASE": str(i)}, attributes=attributes
    )
    job = Job(spec)
    executor.submit(job)
    return job


def submit(count, options=None):
    return [submit_one(i, ["/bin/echo", str(i)], options) for i in range(count)]


def cancel(jobs):
    for job in jobs:
        job.cancel()


def finish(job):
    status = job.wait()
    assert status.state == JobState.COMPLETED, status


if work == "queue":
    cancel(submit(2, HELD))
    with timed("submit"):
        jobs = submit(count, HELD)
    with timed("cancel"):
        cancel(jobs)
elif work == "watch":
    jobs = submit(count, HELD)
    with timed("watch"):
        jobs[0].wait(timedelta(seconds=WATCH_SECONDS))
    cancel(jobs)
elif work == "wake":
    finish(submit_one(0, WAKE_COMMAND, None))
    lap("wake")
elif work == "short":
    with timed("short"):
        for job in submit(count):
            finish(job)
else:
    sys.exit(f"There is no work {work}")
