import io.github.jqsub.benchmarks.Laps;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.ggf.drmaa.DrmaaException;
import org.ggf.drmaa.JobInfo;
import org.ggf.drmaa.JobTemplate;
import org.ggf.drmaa.Session;
import org.ggf.drmaa.SessionFactory;

/** Grid Engine's DRMAA binding: {@code DrmaaDriver.java each|bulk WORK sge COUNT}. It is compiled when it is run. */
record DrmaaDriver(Session session, JobTemplate job, boolean bulk) {
    public static void main(String[] args) throws Exception {
        Session session = SessionFactory.getFactory().getSession();
        session.init("");
        try {
            new DrmaaDriver(session, session.createJobTemplate(), args[0].equals("bulk"))
                    .run(args[1], Integer.parseInt(args[3]));
        } finally {
            session.exit();
        }
    }

    private void run(String work, int count) throws Exception {
        job.setWorkingDirectory(Laps.DIRECTORY);
        job.setNativeSpecification("-l h_rt=600");
        switch (work) {
            case "queue" -> {
                job.setJobSubmissionState(JobTemplate.HOLD_STATE);
                job.setRemoteCommand("/bin/echo");
                submit(2);
                cancel();
                session.synchronize(List.of(Session.JOB_IDS_SESSION_ALL), Session.TIMEOUT_WAIT_FOREVER, true);
                Laps.timed("submit", () -> submit(count));
                Laps.timed("cancel", this::cancel);
            }
            case "wake" -> {
                job.setRemoteCommand("/bin/sh");
                job.setArgs(List.of(Laps.WAKE_SCRIPT));
                JobInfo info = session.wait(session.runJob(job), Session.TIMEOUT_WAIT_FOREVER);
                Laps.lap("wake");
                if (!info.hasExited() || info.getExitStatus() != 0) {
                    throw new IllegalStateException("Job " + info.getJobId() + " failed");
                }
            }
            default -> throw new IllegalArgumentException("There is no work " + work);
        }
    }

    private List<?> submit(int count) throws DrmaaException {
        if (bulk) {
            return session.runBulkJobs(job, 1, count, 1);
        }
        List<String> ids = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            job.setJobName("case" + i);
            job.setArgs(List.of(Integer.toString(i)));
            job.setJobEnvironment(Map.of("CASE", Integer.toString(i)));
            ids.add(session.runJob(job));
        }
        return ids;
    }

    private Void cancel() throws DrmaaException {
        session.control(Session.JOB_IDS_SESSION_ALL, Session.TERMINATE);
        return null;
    }
}
