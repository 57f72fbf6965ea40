package io.github.jqsub.cli;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Usage;
import io.github.jqsub.view.JobView;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Writes jobs as a JSON array, with an object on each line. It is all printable ASCII, so it steers no terminal. */
final class StatusJson {
    private final StringBuilder text = new StringBuilder(512);

    private StatusJson() {}

    static void print(Screen screen, List<JobView> jobs) {
        String separator = "\n";
        screen.verbatim("[");
        for (JobView job : jobs) {
            screen.verbatim(separator);
            screen.verbatim(new StatusJson().object(job));
            separator = ",\n";
        }
        screen.verbatim(jobs.isEmpty() ? "]\n" : "\n]\n");
    }

    private String object(JobView job) {
        Optional<JobResult> result = job.result();
        Usage usage = job.usage();
        JobStatus status = job.status();
        text("id", Optional.of(job.id()));
        text("key", job.spec().key());
        text("name", job.spec().name());
        number("index", job.arrayIndex());
        text("state", Optional.of(status.state()));
        text("outcome", result.map(JobResult::outcome));
        text("reason", Optional.of(Wording.reason(job)).filter(reason -> !reason.isEmpty()));
        field("stuck").append(status.stuck());
        number("exitCode", result.map(JobResult::exitCode).orElse(OptionalInt.empty()));
        field("attempts").append(Wording.attempts(job));
        field("tasks").append(job.tasks().size());
        text("scheduler", Optional.of(job.dialect()));
        text("nativeId", job.nativeId());
        text("startTime", usage.startTime());
        text("endTime", usage.endTime());
        number("wallSeconds", Wording.wallTime(usage).map(StatusJson::seconds));
        number("cpuSeconds", usage.cpuTime().map(StatusJson::seconds));
        number("peakMemoryMiB", usage.peakMemory().map(Memory::toMib));
        field("hosts").append('[');
        for (int i = 0; i < usage.hosts().size(); i++) {
            quote(text.append(i == 0 ? "" : ","), usage.hosts().get(i));
        }
        return text.append("]}").toString();
    }

    private static BigDecimal seconds(Duration time) {
        return BigDecimal.valueOf(time.toMillis(), 3);
    }

    private StringBuilder field(String name) {
        return text.append(text.isEmpty() ? "{\"" : ",\"").append(name).append("\":");
    }

    private void number(String name, OptionalInt value) {
        number(name, value.isPresent() ? Optional.of(value.getAsInt()) : Optional.empty());
    }

    private void number(String name, Optional<? extends Number> value) {
        field(name).append(value.map(Object::toString).orElse("null"));
    }

    private void text(String name, Optional<?> value) {
        field(name);
        value.ifPresentOrElse(it -> quote(text, it.toString()), () -> text.append("null"));
    }

    static void quote(StringBuilder text, String value) {
        text.append('"');
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            if (c == '"' || c == '\\') {
                text.append('\\').append(c);
            } else if (c < ' ' || c > '~') {
                text.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                text.append(c);
            }
        }
        text.append('"');
    }
}
