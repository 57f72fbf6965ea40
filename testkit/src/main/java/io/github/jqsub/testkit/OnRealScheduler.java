package io.github.jqsub.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a test only if the variable {@code JQSUB_REAL}, a list such as {@code slurm,sge,ssh}, names this scheduler.
 * Otherwise the test is skipped.
 */
@Documented
@Inherited
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(RealSchedulerCondition.class)
@SuppressWarnings("exports")
public @interface OnRealScheduler {
    /** Returns the words that the variable must hold, such as {@code slurm}. */
    String[] value();
}
