package io.github.jqsub.cli;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.api.SchedulerException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Reads the command line, runs the command that it names, and turns each failure into one line and an exit code. */
@Command(
        name = "jqsub",
        description = "Runs jobs on batch clusters, and shows what has become of them.",
        synopsisSubcommandLabel = "COMMAND",
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:The command did what was asked.",
            "1:A job did not succeed, or could not be dealt with.",
            "2:An argument is wrong, or the job is refused.",
            "3:The scheduler, the login or the spool failed."
        },
        footer = "%nRun \"jqsub COMMAND --help\" for a command's options.")
public final class Main implements Callable<Integer> {
    static final int OK = 0;
    static final int JOB_FAILED = 1;
    static final int WRONG_ARGUMENT = 2;
    static final int TROUBLE = 3;

    private static final List<String> COMMANDS = List.of(
            "status",
            "log",
            "why",
            "cancel",
            "retry",
            "resume",
            "clear",
            "forget",
            "submit",
            "plan",
            "translate",
            "queues",
            "report",
            "doctor",
            "completion");

    private final Screen screen;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = CommandLine.ScopeType.INHERIT,
            description = "Show this help.")
    boolean wantsHelp;

    @Option(
            names = {"-V", "--version"},
            description = "Show the version.")
    boolean wantsVersion;

    private Main(Screen screen) {
        this.screen = screen;
    }

    /** Runs the command, and exits with its code. */
    public static void main(String[] args) {
        System.exit(run(
                new Screen(
                        new FileOutputStream(FileDescriptor.out),
                        new FileOutputStream(FileDescriptor.err),
                        CommandLine.Help.Ansi.AUTO.enabled()),
                args));
    }

    static int run(Screen screen, String... args) {
        // Reading a command's options takes time, so only the one that is named is read.
        CommandLine line = parser(screen, args.length > 0 && COMMANDS.contains(args[0]) ? List.of(args[0]) : COMMANDS);
        try {
            int code = line.execute(args);
            screen.flush();
            return code;
        } catch (Screen.Closed e) {
            return TROUBLE;
        } catch (OutOfMemoryError e) {
            screen.complain("Java has run out of memory. Give it more, as with JQSUB_JAVA_OPTIONS=-Xmx4g.");
            return TROUBLE;
        }
    }

    static CommandLine parser(Screen screen) {
        return parser(screen, COMMANDS);
    }

    private static CommandLine parser(Screen screen, List<String> commands) {
        CommandLine line = new CommandLine(new Main(screen));
        commands.forEach(name -> line.addSubcommand(name, command(name, screen)));
        return line.setExpandAtFiles(false)
                .setOut(screen.writer())
                .setColorScheme(CommandLine.Help.defaultColorScheme(
                        screen.isTerminal() ? CommandLine.Help.Ansi.ON : CommandLine.Help.Ansi.OFF))
                .registerConverter(Duration.class, converter(Durations::parse))
                .registerConverter(Memory.class, converter(Memory::parse))
                .registerConverter(Indices.class, converter(Indices::parse))
                .setParameterExceptionHandler((e, args) -> {
                    screen.complain(e.getMessage() + ". See \""
                            + e.getCommandLine().getCommandSpec().qualifiedName() + " --help\".");
                    return WRONG_ARGUMENT;
                })
                .setExecutionExceptionHandler((e, command, parsed) -> failed(screen, e));
    }

    private static Callable<Integer> command(String name, Screen screen) {
        return switch (name) {
            case "status" -> new StatusCommand(screen);
            case "log" -> new LogCommand(screen);
            case "why" -> new WhyCommand(screen);
            case "cancel" -> new CancelCommand(screen);
            case "retry" -> new RetryCommand(screen);
            case "resume" -> new ResumeCommand(screen);
            case "forget" -> new ForgetCommand(screen);
            case "clear" -> new ClearCommand(screen);
            case "submit" -> new SubmitCommand(screen);
            case "plan" -> new PlanCommand(screen);
            case "translate" -> new TranslateCommand(screen);
            case "queues" -> new QueuesCommand(screen);
            case "report" -> new ReportCommand(screen);
            case "doctor" -> new DoctorCommand(screen);
            case "completion" -> new CompletionCommand(screen);
            default -> throw new AssertionError(name);
        };
    }

    private static <T> CommandLine.ITypeConverter<T> converter(Function<String, T> parser) {
        return text -> {
            try {
                return parser.apply(text);
            } catch (IllegalArgumentException e) {
                throw new CommandLine.TypeConversionException(e.getMessage());
            }
        };
    }

    private static int failed(Screen screen, Exception e) {
        if (e instanceof Screen.Closed) {
            return TROUBLE;
        }
        boolean isWrong = e instanceof IllegalArgumentException
                || e instanceof JobRejectedException
                || e instanceof MalformedScriptException
                || e instanceof NoSuchJobException;
        screen.complain(isWrong || e instanceof SchedulerException ? String.valueOf(e.getMessage()) : e.toString());
        return isWrong ? WRONG_ARGUMENT : e instanceof JobStuckException ? JOB_FAILED : TROUBLE;
    }

    @Override
    public Integer call() {
        if (wantsVersion) {
            screen.print("jqsub "
                    + Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "unpackaged"));
            return OK;
        }
        throw new IllegalArgumentException(
                "Name a command: " + String.join(", ", COMMANDS) + ". See \"jqsub --help\".");
    }
}
