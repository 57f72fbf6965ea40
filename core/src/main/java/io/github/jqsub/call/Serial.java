package io.github.jqsub.call;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Turns objects into one line of text and back. */
final class Serial {
    private Serial() {}

    /** Returns the serialized form, in Base64. Numbers, the usual arguments and values, go far more cheaply as text. */
    static String write(@Nullable Object value) throws IOException {
        if (value instanceof Integer || value instanceof Long) {
            return (value instanceof Long ? "#L" : "#I").concat(value.toString());
        } else if (value instanceof Double number) {
            return "#D".concat(Long.toString(Double.doubleToRawLongBits(number)));
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(512);
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(value);
        }
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    /** Reads what {@link #write} wrote, with the classes of a loader. */
    static @Nullable Object read(String text, @Nullable ClassLoader loader) throws IOException, ClassNotFoundException {
        if (text.startsWith("#I")) {
            return Integer.valueOf(text.substring(2));
        } else if (text.startsWith("#L")) {
            return Long.valueOf(text.substring(2));
        } else if (text.startsWith("#D")) {
            return Double.longBitsToDouble(Long.parseLong(text.substring(2)));
        }
        try (ObjectInputStream in = new ObjectInputStream(
                new ByteArrayInputStream(Base64.getDecoder().decode(text))) {
            @Override
            protected Class<?> resolveClass(java.io.ObjectStreamClass type) throws IOException, ClassNotFoundException {
                try {
                    return Class.forName(type.getName(), false, loader);
                } catch (ClassNotFoundException primitive) {
                    return super.resolveClass(type);
                }
            }
        }) {
            return in.readObject();
        }
    }
}
