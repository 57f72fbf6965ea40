package io.github.jqsub.loadleveler;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.transport.Shell;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the keywords of one step. */
final class KeywordReader {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(?:id|index|name|user|home|host)}");
    private static final Set<String> KEYWORDS = ImmutableSet.copyOf(Splitter.on(' ')
            .split(
                    "account_no adjust_wall_clock_limit arguments blocking bulkxfer checkpoint ckpt_dir ckpt_execute_dir ckpt_file "
                            + "class cluster_input_file cluster_list cluster_output_file comment coschedule cpus_per_core dependency "
                            + "dstg_environment dstg_in_script dstg_node dstg_out_script energy_policy_tag env_copy environment error "
                            + "executable first_node_tasks group hold host_file image_size initialdir input island_count job_name job_type "
                            + "large_page ll_res_id max_perf_decrease_allowed max_processors mcm_affinity_options min_processors "
                            + "minimize_time_to_solution node node_resources node_topology node_usage notification notify_user output "
                            + "parallel_threads preferences requirements resources restart restart_from_ckpt restart_on_same_nodes rset "
                            + "shell smt startdate step_name step_resources task_affinity task_geometry tasks_per_node total_tasks "
                            + "user_priority"));

    private static final DateTimeFormatter START = DateTimeFormatter.ofPattern("M/d/uuuu H:mm[:ss]", Locale.ROOT);
    private static final Pattern FULL_DATE = Pattern.compile("\\d\\d?/\\d\\d?/\\d{4} \\d\\d?:\\d\\d(:\\d\\d)?");

    private final Draft draft;
    private final Map<String, Option> keywords;

    KeywordReader(Draft draft, Map<String, Option> keywords) {
        this.draft = draft;
        this.keywords = keywords;
    }

    static boolean isKeyword(String name) {
        return KEYWORDS.contains(name)
                || name.endsWith("_limit")
                || name.startsWith("bg_")
                || name.startsWith("network.");
    }

    void read() {
        keywords.values().removeIf(option -> option.value().isEmpty());
        new KeywordResources(draft, keywords).read();
        mail();
        Option arguments = keywords.remove("arguments");
        Optional.ofNullable(keywords.remove("executable"))
                .ifPresentOrElse(
                        program -> executable(program, arguments),
                        () -> Optional.ofNullable(arguments)
                                .ifPresent(option -> draft.note(
                                        option,
                                        JobScript.Kind.NO_COUNTERPART,
                                        "is left out: the script gets no arguments")));
        Draft.each(keywords.values(), this::read);
    }

    private void read(Option option) {
        String value = option.value();
        switch (option.name()) {
            case "job_name" -> draft.set(Part.NAME, option, spec -> spec.withName(value));
            case "class" -> draft.set(Part.QUEUE, option, spec -> spec.withQueue(value));
            case "account_no" -> draft.set(Part.ACCOUNT, option, spec -> spec.withAccount(value));
            case "hold" -> draft.set(Part.HOLD, option, JobSpec::withHold);
            case "restart" -> draft.set(Part.RERUN, option, option.yes() ? JobSpec::asRerunnable : spec -> spec);
            case "initialdir" -> {
                if (value.contains("{")) {
                    draft.note(
                            option,
                            JobScript.Kind.NO_COUNTERPART,
                            "needs what only the scheduler knows, so the job runs where it is submitted");
                } else {
                    draft.set(Part.DIRECTORY, option, spec -> spec.withDirectory(Path.of(value)));
                }
            }
            case "input" -> file(Part.STDIN, Aspect.INPUT, option);
            case "output" -> file(Part.STDOUT, Aspect.OUTPUT, option);
            case "error" -> file(Part.STDERR, Aspect.ERROR, option);
            case "shell" -> {
                if (!draft.namesInterpreter()) {
                    draft.shell(option);
                }
            }
            case "environment" -> environment(option);
            case "startdate" -> {
                if (FULL_DATE.matcher(value).matches()) {
                    draft.startTime(option, LocalDateTime.parse(value, START));
                } else {
                    draft.keep(option);
                }
            }
            case "step_name", LoadLevelerScripts.INDEX -> {}
            default -> {
                if (isKeyword(option.name())) {
                    draft.keep(option);
                } else {
                    draft.note(
                            option,
                            JobScript.Kind.IGNORED,
                            "is no keyword that jqsub knows; LoadLeveler takes an unknown one for a variable, and nothing uses it");
                }
            }
        }
    }

    private void executable(Option program, @Nullable Option arguments) {
        List<String> words = new ArrayList<>(List.of(program.value()));
        if (arguments != null) {
            words.addAll(new Line(
                            arguments.line().source(),
                            arguments.line().number(),
                            arguments.value().replace("#", "\\#"))
                    .words());
        }
        boolean ranks = draft.resources().isMpi() && !program.value().matches("(.*/)?(poe|mpirun|mpiexec)");
        draft.commands(program, (ranks ? "poe " : "") + Shell.join(words));
    }

    /** A step's id is its host, its job's number and its own. */
    private void file(Part part, Aspect stream, Option option) {
        draft.file(part, option, option.value());
        draft.origin(stream, Draft.word(option.value(), PLACEHOLDER, found -> switch (found.group()) {
            case "{id}" -> "\"$(jq_s=${LOADL_STEP_ID%.*}; echo \"${jq_s##*.}\")\"";
            case "{index}" -> "\"$JQSUB_INDEX\"";
            case "{name}" -> "\"$jq_name\"";
            case "{user}" -> "\"$(id -un)\"";
            case "{home}" -> "\"$HOME\"";
            default -> "\"${LOADL_STEP_ID%%.*}\"";
        }));
    }

    private void environment(Option option) {
        for (String item : Splitter.on(';').trimResults().omitEmptyStrings().split(option.value())) {
            List<String> sides = Splitter.on('=').trimResults().limit(2).splitToList(item);
            if (Ascii.equalsIgnoreCase(item, "COPY_ALL") || item.startsWith("$")) {
                draft.passEnvironment(true);
            } else if (sides.size() == 1 || item.contains("{")) {
                if (!sides.get(0).equals("JQSUB_INDEX")) {
                    draft.note(
                            option,
                            JobScript.Kind.NO_COUNTERPART,
                            "is read without " + Ascii.truncate(item, 80, "..."));
                }
            } else {
                draft.variable(new Option(
                        option.line(), sides.get(0), CharMatcher.is('"').trimFrom(sides.get(1)), item));
            }
        }
    }

    private void mail() {
        Optional<Option> address = Optional.ofNullable(keywords.remove("notify_user"));
        Optional<Option> when = Optional.ofNullable(keywords.remove("notification"));
        Set<Mail.Event> events = switch (when.map(option -> Ascii.toLowerCase(option.value()))
                .orElse(address.isPresent() ? "complete" : "never")) {
            case "always" -> EnumSet.allOf(Mail.Event.class);
            case "complete" -> Set.of(Mail.Event.END);
            case "error" -> Set.of(Mail.Event.FAIL);
            case "start" -> Set.of(Mail.Event.BEGIN);
            case "never" -> Set.of();
            default -> throw when.orElseThrow().expected("always, complete, error, start or never");
        };
        draft.mail(address, events, when.stream().toList());
    }
}
