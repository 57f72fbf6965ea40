package io.github.jqsub.sge;

import static java.util.Objects.requireNonNullElse;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.transport.CommandResult;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** Reads {@code qstat -xml} by element names, since each fork has a schema of its own. */
final class Xml {
    /** Control characters and stray markup, which qstat copies from users' text. */
    private static final Pattern ILLEGAL =
            Pattern.compile("[\\x00-\\x08\\x0B\\x0C\\x0E-\\x1F\\uFFFE\\uFFFF]|(?<=]])>|&(?!(?:amp|lt|gt|quot|apos);)");

    private static final Pattern NAME_WITH_BRACKET =
            Pattern.compile("<(JB_name|full_job_name)>([^<\n]*+<(?!/).{0,1024}?)</\\1>");

    private Xml() {}

    /**
     * Returns the children of each element of this name, by their {@code name} attribute or else their own name. Of
     * repeated children the first counts.
     *
     * @throws SchedulerException if the command failed, or its answer is not a whole listing
     */
    static List<Fields> rows(CommandResult result, String element) {
        String output = result.checkedStdout();
        int start = output.indexOf("<job_info");
        int end = output.lastIndexOf("</job_info>");
        if (start < 0 || end < start) {
            throw unreadable(result);
        }
        try {
            return rows(repaired(output.substring(start, end)) + "</job_info>", element);
        } catch (XMLStreamException e) {
            SchedulerException failure = unreadable(result);
            failure.addSuppressed(e);
            throw failure;
        }
    }

    private static SchedulerException unreadable(CommandResult result) {
        return result.failure(
                words -> new SchedulerUnavailableException("The answer is not a whole listing: " + words));
    }

    private static String repaired(String xml) {
        String legal = ILLEGAL.matcher(xml).replaceAll(found -> switch (found.group()) {
            case "&" -> "&amp;";
            case ">" -> "&gt;";
            default -> "?";
        });
        return NAME_WITH_BRACKET
                .matcher(legal)
                .replaceAll(
                        name -> "<$1>" + Matcher.quoteReplacement(name.group(2).replace("<", "&lt;")) + "</$1>");
    }

    private static List<Fields> rows(String xml, String element) throws XMLStreamException {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
        factory.setProperty(XMLInputFactory.IS_NAMESPACE_AWARE, false);
        // Recent JDKs count every &amp; against these limits. Without a DTD nothing can expand.
        factory.setProperty("jdk.xml.totalEntitySizeLimit", "0");
        factory.setProperty("jdk.xml.maxGeneralEntitySizeLimit", "0");
        XMLStreamReader reader = factory.createXMLStreamReader(new StringReader(xml));
        List<Fields> rows = new ArrayList<>();
        while (reader.hasNext()) {
            if (reader.next() == XMLStreamConstants.START_ELEMENT
                    && reader.getLocalName().equals(element)) {
                rows.add(children(reader));
            }
        }
        return rows;
    }

    private static Fields children(XMLStreamReader reader) throws XMLStreamException {
        Map<String, String> values = new HashMap<>();
        StringBuilder text = new StringBuilder();
        String name = "";
        int depth = 0;
        while (depth >= 0) {
            int event = reader.next();
            if (event == XMLStreamConstants.START_ELEMENT && depth++ == 0) {
                name = requireNonNullElse(reader.getAttributeValue(null, "name"), reader.getLocalName());
                text.setLength(0);
            } else if (event == XMLStreamConstants.CHARACTERS && depth == 1) {
                text.append(reader.getTextCharacters(), reader.getTextStart(), reader.getTextLength());
            } else if (event == XMLStreamConstants.END_ELEMENT && --depth == 0) {
                values.putIfAbsent(name, text.toString().strip());
            }
        }
        return new Fields(values);
    }
}
