package consumer;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;

/** Runs itself as a job, and a lambda as another, on Slurm. */
public final class Main {
    public static void main(String[] arguments) {
        if (arguments.length > 0) {
            System.out.print("named module: " + Main.class.getModule().isNamed());
            return;
        }
        try (Scheduler slurm = Schedulers.connect("slurm")) {
            Job job = slurm.submit(JobSpec.java(Main.class, "inside"));
            int value = slurm.executor(ResourceRequest.serial()).submit(() -> 6 * 7).join();
            System.out.println(job.await().outcome() + ", " + job.stdout() + ", " + value);
        }
    }
}
