package io.github.jqsub.view;

import com.google.common.xml.XmlEscapers;

/** Writes the elements of one picture. Text is escaped here, and none goes into an attribute. */
final class Svg {
    private final StringBuilder body = new StringBuilder();

    /** Adds text in a style, which is a list of attributes. */
    void text(int x, int y, String style, String text) {
        body.append("<text x=\"" + x + "\" y=\"" + y + "\" " + style + ">" + escaped(text) + "</text>\n");
    }

    /** Fills an outline, such as some {@link #box}es in a row. */
    void fill(String colour, CharSequence outline) {
        body.append("<path fill=\"" + colour + "\" d=\"" + outline + "\"/>\n");
    }

    /** Adds elements that show this text under the pointer. */
    void withTip(String tip, Runnable elements) {
        body.append("<g><title>" + escaped(tip) + "</title>\n");
        elements.run();
        body.append("</g>\n");
    }

    static String box(int x, int y, int width, int height) {
        return "M" + x + " " + y + "h" + width + "v" + height + "h" + -width + "z";
    }

    /** Returns the whole picture, on white so that it reads on a dark page too. */
    String document(int width, int height, String title) {
        return "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"" + width + "\" height=\"" + height
                + "\" viewBox=\"0 0 " + width + " " + height
                + "\" font-family=\"Helvetica, Arial, 'DejaVu Sans', sans-serif\" font-size=\"11\" fill=\"#333\">\n<title>"
                + escaped(title) + "</title>\n<path fill=\"#fff\" d=\"" + box(0, 0, width, height) + "\"/>\n" + body
                + "</svg>\n";
    }

    private static String escaped(String text) {
        return XmlEscapers.xmlContentEscaper().escape(text);
    }
}
