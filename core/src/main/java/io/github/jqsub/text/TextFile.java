package io.github.jqsub.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.SchedulerException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a user's text file, so that one saved with CRLF or a byte-order mark reads like a clean one. */
public final class TextFile {
    private TextFile() {}

    /**
     * Returns the text of a UTF-8 file.
     *
     * @throws SchedulerException if it cannot be read, is over the limit, or is not UTF-8
     */
    public static String read(Path file, int maxBytes) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(maxBytes + 1);
            checkSize(file.toString(), bytes.length, maxBytes);
            return clean(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
        } catch (CharacterCodingException e) {
            throw new SchedulerException(file + " is not UTF-8 text; save it as UTF-8", e);
        } catch (NoSuchFileException e) {
            throw new SchedulerException(file + " does not exist", e);
        } catch (IOException e) {
            throw new SchedulerException(file + " cannot be read: " + e, e);
        }
    }

    /** Refuses text that is over a limit. */
    public static void checkSize(String name, int size, int maxBytes) {
        if (size > maxBytes) {
            throw new JobRejectedException(name + " is over the size limit of " + (maxBytes >> 20) + " MiB");
        }
    }

    /** Returns the text without a byte-order mark, and with LF where its lines end in CRLF, or all in CR. */
    public static String clean(String text) {
        return (text.startsWith("\uFEFF") ? text.substring(1) : text)
                .replace(text.contains("\n") ? "\r\n" : "\r", "\n");
    }
}
