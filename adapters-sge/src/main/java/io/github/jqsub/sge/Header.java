package io.github.jqsub.sge;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.transport.Shell;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes a job's {@code #$} lines. */
final class Header {
    /** Stands before the token in the context of a job whose name does not hold it. */
    static final String TOKEN_CONTEXT = "jqsub=";

    private static final Pattern OWN_NAME = Pattern.compile("(?!\\d)[\\p{Graph}&&[^/:@\\\\*?\"'#]]{1,500}");
    private static final int LABEL_LENGTH = 100;
    private static final int PARENTS_PER_LINE = 100;
    private static final List<String> TYPED_LIMITS = List.of("s_rt", "h_cpu", "h_stack");
    private static final DateTimeFormatter START = DateTimeFormatter.ofPattern("uuuuMMddHHmm.ss", Locale.ROOT);
    private static final Pattern TOKEN = Pattern.compile("\\.([a-z][a-z0-9]{13})$");

    /** Grid Engine splits a path at commas and colons, and expands {@code $}, with no way to quote them. */
    private static final Pattern PLAIN_PATH = Pattern.compile("[\\w./+@=-]+");

    /** With these, qsub would not queue the script as one job or array and return. */
    private static final Pattern RESERVED = Pattern.compile("-t .*|-clear|-verify|-(?:b|sync) [yY]\\w*|-w [vp]");

    private static final Set<String> ONLY_CHECKING = Set.of("-verify", "-w v", "-w p");

    private Header() {}

    static void describe(Request request, Directives directives) {
        JobSpec spec = request.spec();
        ResourceRequest resources = request.resources();
        Placement placement = request.placement();
        for (Option option : QsubReader.raw(spec)) {
            if (RESERVED.matcher(option.text()).matches()) {
                throw new JobRejectedException(
                        "The native option " + option.text() + " would keep jqsub from following the job ("
                                + option.line().text() + ")");
            }
        }
        request.asWritten().ifPresent(origin -> origin.get(Aspect.OPTIONS).forEach(Header::checkOwn));
        placement.queueToName().ifPresent(queue -> directives.add(Setting.QUEUE, "-q " + queue));
        Layout layout = Layout.of(request.site(), spec, placement);
        slots(request, layout, directives);
        if (!placement.omits(Setting.MEMORY)) {
            layout.memory(resources).ifPresent(total -> memory(request.site(), total, layout, directives));
        }
        if (resources.gpus() > 0 && !placement.omits(Setting.GPUS)) {
            gpus(request.site(), resources, layout, directives);
        }
        resources.wallTime().ifPresent(time -> directives.add(Setting.WALL_TIME, "-l h_rt=" + Times.clock(time)));
        resources.cpuTime().ifPresent(time -> directives.add(Setting.CPU_TIME, "-l s_cpu=" + Times.clock(time)));
        for (String limit : TYPED_LIMITS) {
            request.option(limit).ifPresent(value -> directives.add("-l " + limit + "=" + value));
        }
        spec.account().ifPresent(account -> directives.add(Setting.ACCOUNT, "-A " + account));
        spec.mail().ifPresent(mail -> {
            directives.add(Setting.MAIL, "-M " + mail.address());
            directives.add(Setting.MAIL, Option.mailOption(mail.events()));
        });
        if (!placement.isInteractive()) {
            request.startTime().ifPresent(time -> directives.add("-a " + START.format(time)));
            request.rerun().ifPresent(reruns -> directives.add(reruns ? "-r y" : "-r n"));
        }
    }

    private static void checkOwn(String option) {
        if (ONLY_CHECKING.contains(option)) {
            throw new JobRejectedException(
                    "The script has " + option + ", with which qsub runs nothing; remove it, or use Scheduler.verify");
        }
        if (option.startsWith("-@ ")) {
            throw new JobRejectedException("The script has " + option
                    + ", and jqsub cannot see the options in that file; put them into the script");
        }
    }

    private static void slots(Request request, Layout layout, Directives directives) {
        ResourceRequest resources = request.resources();
        layout.environment().ifPresent(environment -> {
            directives.add(Setting.CPUS, "-pe " + environment.name() + " " + layout.slots());
            if (resources.isMpi() && layout.hosts() > 0 && resources.nodes().isEmpty()) {
                directives.note("The parallel environment " + environment.name() + " puts "
                        + resources.tasks() / layout.hosts() + " of the " + resources.tasks() + " tasks on each host.");
            }
        });
        if (resources.isExclusive() && !request.placement().omits(Setting.EXCLUSIVE)) {
            request.site()
                    .property(Layout.EXCLUSIVE)
                    .ifPresentOrElse(
                            resource -> directives.add("-l " + resource + "=true"),
                            () -> directives.note(
                                    "The job takes every slot of its nodes, " + layout.slots() + " in all."));
        }
    }

    private static void memory(Site site, Memory total, Layout layout, Directives directives) {
        List<Charge> charges = Charge.forMemory(site);
        if (charges.isEmpty()) {
            throw JobRejectedException.unsupported(
                    GridEngine.DIALECT, "memory while " + Charge.MEMORY + " is empty", total);
        }
        directives.add(Charge.directive(charges, total, layout));
        for (Charge charge : charges) {
            int parts = charge.parts(layout, total);
            List<Charge> alike = charges.stream()
                    .filter(other -> other.per().equals(charge.per()))
                    .toList();
            if (parts > 1 && charge.equals(alike.get(0))) {
                directives.note(String.join(" and ", Lists.transform(alike, Charge::resource))
                        + (alike.size() > 1 ? " count per " : " counts per ") + charge.per() + ": " + total + " over "
                        + parts
                        + " " + charge.per() + "s is " + total.dividedBy(parts) + " each.");
            }
        }
    }

    private static void gpus(Site site, ResourceRequest resources, Layout layout, Directives directives) {
        List<Charge> charges = Charge.of(site, Charge.GPUS);
        if (charges.isEmpty()) {
            throw new JobRejectedException("No resource for GPUs is known at " + site.name() + " (" + resources
                    + "). If it has one, name it in the site property " + Charge.GPUS + ", as in gpu/job.");
        }
        if (resources.gpuType().isPresent()) {
            throw JobRejectedException.unsupported(
                    GridEngine.DIALECT, "a GPU type", resources.gpuType().get());
        }
        for (Charge charge : charges) {
            int parts = charge.parts(layout, resources.gpus());
            if (resources.gpus() % parts != 0) {
                throw new JobRejectedException(charge.resource() + " counts per " + charge.per() + " at " + site.name()
                        + ", and " + resources.gpus() + " GPUs cannot be divided among " + parts + " " + charge.per()
                        + "s");
            }
            directives.add("-l " + charge.resource() + "=" + resources.gpus() / parts);
        }
    }

    /** A later directive overrides an earlier one, so {@code -w e} can be changed by a raw option and the rest cannot. */
    static List<String> lines(Submission submission) {
        List<String> options = new ArrayList<>();
        Optional<OwnScript> script = OwnScript.of(submission);
        script.filter(OwnScript::clearsDefaults).ifPresent(own -> options.add("-clear"));
        options.add("-w e");
        // The token goes first, and back in after -sc: adding to a context that -dc has emptied crashes Son of Grid
        // Engine's qmaster.
        Optional<String> context = submission
                .tracking()
                .filter(tracking -> submission.request().ownScript().isPresent())
                .map(tracking -> "-ac " + TOKEN_CONTEXT + tracking.token());
        context.ifPresent(options::add);
        for (String directive : submission.directives()) {
            options.add(directive);
            context.filter(token -> QsubReader.options(List.of(directive)).stream()
                            .anyMatch(option -> option.name().equals("sc")))
                    .ifPresent(options::add);
        }
        script.map(OwnScript::shell).orElse(Optional.of("-S /bin/sh")).ifPresent(options::add);
        options.add("-N " + name(submission));
        if (submission.isArray()) {
            options.add("-t " + submission.range());
            submission.throttle().ifPresent(tasks -> options.add("-tc " + tasks));
        }
        if (submission.held()) {
            options.add("-h");
        }
        Set<String> parents = new LinkedHashSet<>();
        submission.afterSuccess().forEach(parent -> parents.add(parent.job()));
        submission.afterEnd().forEach(parent -> parents.add(parent.job()));
        for (List<String> some : Iterables.partition(parents, PARENTS_PER_LINE)) {
            options.add("-hold_jid " + String.join(",", some));
        }
        String directory = submission
                .tracking()
                .map(Submission.Tracking::directory)
                .orElse(submission.request().directory());
        boolean plain = isPlain(directory);
        Optional<List<String>> ownLogs = script.filter(OwnScript::hasNativeLogs).map(OwnScript::logs);
        options.addAll(ownLogs.orElse(List.of("-wd " + (plain ? directory : "/"))));
        List<String> commands = new ArrayList<>(script.isPresent() ? OwnScript.handOver() : List.of());
        submission.tracking().ifPresent(tracking -> {
            String stem = directory + "/" + tracking.token();

            if (ownLogs.isEmpty()) {
                options.add("-j y");
                options.add("-o " + (plain ? stem + (submission.isArray() ? ".$TASK_ID" : "") + ".log" : "/dev/null"));
            }
            if (ownLogs.isPresent() || !plain) {
                commands.add(
                        "exec >>" + Shell.quote(stem) + (submission.isArray() ? ".$SGE_TASK_ID" : "") + ".log 2>&1");
            }
        });
        options.replaceAll("#$ "::concat);
        options.addAll(commands);
        return options;
    }

    static boolean isPlain(String path) {
        return PLAIN_PATH.matcher(path).matches();
    }

    /** Other scripts may wait for a script by its name, so its token is in its context instead. */
    static String name(Submission submission) {
        return submission.request().ownScript().isPresent()
                ? submission.label(LABEL_LENGTH, OWN_NAME)
                : submission.label(LABEL_LENGTH)
                        + submission
                                .tracking()
                                .map(tracking -> "." + tracking.token())
                                .orElse("");
    }

    /** Returns the token in a name that {@link #lines} wrote, or the empty string. Only the name shows in both qstat and qacct. */
    static String tokenIn(String name) {
        Matcher token = TOKEN.matcher(name);
        return token.find() ? token.group(1) : "";
    }
}
