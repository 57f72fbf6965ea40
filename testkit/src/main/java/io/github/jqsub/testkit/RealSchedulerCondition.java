package io.github.jqsub.testkit;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import java.util.List;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** Decides {@link OnRealScheduler}. */
final class RealSchedulerCondition implements ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        List<String> needed = AnnotationSupport.findAnnotation(context.getElement(), OnRealScheduler.class)
                .map(annotation -> List.of(annotation.value()))
                .orElse(List.of());
        return names(requireNonNullElse(System.getenv("JQSUB_REAL"), ""), needed)
                ? ConditionEvaluationResult.enabled("JQSUB_REAL names " + needed)
                : ConditionEvaluationResult.disabled("JQSUB_REAL does not name " + needed);
    }

    static boolean names(String list, List<String> needed) {
        List<String> named = Splitter.on(',').trimResults().splitToList(list);
        return needed.stream().allMatch(word -> named.stream().anyMatch(word::equalsIgnoreCase));
    }
}
