package io.github.jqsub.host;

import com.google.common.base.CharMatcher;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.FormattingTuple;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.NOPLoggerFactory;

/**
 * Says what a user must not miss, such as why a call waits. It goes to SLF4J, which discards everything if the program has no
 * provider. In that case it goes to the error output instead, as one line. Formats and arguments are as in SLF4J.
 */
public final class Log {
    private Log() {}

    /** Tells of something that is no fault. */
    public static void info(Class<?> source, String format, @Nullable Object... arguments) {
        LoggerFactory.getLogger(source).info(format, arguments);
        printIfUnheard(format, arguments);
    }

    /** Tells of trouble that jqsub waits out or works round. */
    public static void warn(Class<?> source, String format, @Nullable Object... arguments) {
        LoggerFactory.getLogger(source).warn(format, arguments);
        printIfUnheard(format, arguments);
    }

    /** Tells of a fault in jqsub itself. */
    public static void error(Class<?> source, String format, @Nullable Object... arguments) {
        LoggerFactory.getLogger(source).error(format, arguments);
        printIfUnheard(format, arguments);
    }

    private static void printIfUnheard(String format, @Nullable Object[] arguments) {
        if (LoggerFactory.getILoggerFactory() instanceof NOPLoggerFactory && !isSilenceWanted()) {
            FormattingTuple message = MessageFormatter.arrayFormat(format, arguments);
            String text = message.getMessage() + (message.getThrowable() == null ? "" : ": " + message.getThrowable());
            System.err.println("jqsub: " + CharMatcher.javaIsoControl().trimAndCollapseFrom(text, ' '));
        }
    }

    /** Returns whether the program has chosen the provider that discards everything. SLF4J 2 ignores a provider for 1.7. */
    private static boolean isSilenceWanted() {
        return System.getProperty("slf4j.provider") != null
                || Packaging.has("org.slf4j.nop.NOPServiceProvider")
                || (Packaging.has("org.slf4j.impl.StaticLoggerBinder")
                        && !Packaging.has("org.slf4j.spi.SLF4JServiceProvider"));
    }
}
