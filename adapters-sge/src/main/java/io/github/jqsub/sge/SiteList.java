package io.github.jqsub.sge;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.MapMaker;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.site.Site;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Reads site properties that list items of one kind. Every plan asks for them, so each text is parsed once. */
final class SiteList<T> {
    private final Function<String, Optional<T>> parser;
    private final String examples;
    /** By the identity of the text, for as long as a site holds that. */
    private final Map<String, List<T>> parsed = new MapMaker().weakKeys().makeMap();

    SiteList(Function<String, Optional<T>> parser, String examples) {
        this.parser = parser;
        this.examples = examples;
    }

    /** Returns the items of a property, or none if the site lacks it. */
    List<T> read(Site site, String property) {
        String text = site.property(property).orElse("");
        List<T> items = parsed.get(text);
        if (items == null) {
            ImmutableList.Builder<T> found = ImmutableList.builder();
            for (String item : Values.WORDS.split(text)) {
                found.add(parser.apply(item)
                        .orElseThrow(() -> new JobRejectedException("The property " + property + " of " + site.name()
                                + " must list items such as " + examples + ", got \"" + item + "\"")));
            }
            items = found.build();
            parsed.put(text, items);
        }
        return items;
    }
}
