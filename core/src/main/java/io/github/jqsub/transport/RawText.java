package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.BaseEncoding;
import io.github.jqsub.api.SchedulerException;
import java.io.ByteArrayOutputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.file.FileSystems;
import java.nio.file.Path;

/**
 * File names and variables are bytes, which need not be UTF-8 nor fit this JVM's charset. Here they are strings that lose
 * nothing: UTF-8, with each byte that is none as a lone surrogate from U+DC80 to U+DCFF, which no real text holds.
 * {@link Shell#quote} turns those back into bytes.
 */
final class RawText {
    private static final int ESCAPE = 0xDC00;

    private RawText() {}

    static String decode(byte[] bytes) {
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes);
        CharBuffer out = CharBuffer.allocate(bytes.length);
        while (decoder.decode(in, out, true).isError()) {
            out.put((char) (ESCAPE | (in.get() & 0xFF)));
        }
        return out.flip().toString();
    }

    static byte[] encode(String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        text.codePoints().forEach(point -> {
            if (isByte(point)) {
                bytes.write(point);
            } else {
                bytes.writeBytes(Character.toString(point).getBytes(UTF_8));
            }
        });
        return bytes.toByteArray();
    }

    /** Returns whether a code point stands for the byte in its lowest eight bits. */
    static boolean isByte(int point) {
        return point >= (ESCAPE | 0x80) && point <= (ESCAPE | 0xFF);
    }

    /** Returns a file's last name. Of a path's forms only the URI keeps its bytes. */
    static String nameOf(Path file) {
        if (!file.getFileSystem().equals(FileSystems.getDefault())) {
            return file.getFileName().toString();
        }
        String uri = file.toUri().getRawPath().replaceFirst("/$", "");
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (int i = uri.lastIndexOf('/') + 1; i < uri.length(); i += uri.charAt(i) == '%' ? 3 : 1) {
            bytes.write(uri.charAt(i) == '%' ? Integer.parseInt(uri, i + 1, i + 3, 16) : uri.charAt(i));
        }
        return decode(bytes.toByteArray());
    }

    /** Returns the file of this name, which holds no slash, in a folder. */
    static Path resolve(Path folder, String name) {
        if (!folder.getFileSystem().equals(FileSystems.getDefault())) {
            return folder.resolve(name);
        }
        String escaped = BaseEncoding.base16().withSeparator("%", 2).encode(encode(name));
        return folder.resolve(Path.of(URI.create("file:///%" + escaped)).getFileName());
    }

    /** Refuses a path that lost bytes when the JVM made a string of it, since several names then become one. */
    static void checkWhole(String path) {
        if (path.indexOf('\uFFFD') >= 0) {
            throw new SchedulerException("The name " + path + " holds bytes that this JVM's charset cannot read."
                    + " Copy the folder that holds it, or run in a locale that fits the name");
        }
    }
}
