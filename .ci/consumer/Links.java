import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/**
 * Fails if the given jars refer to a class, method or field of Guava or slf4j that the class path lacks. It reads the
 * built classes, since a compiler that is given an old library may choose another overload than the build did.
 */
public final class Links {
    private static final Pattern REFERENCE = Pattern.compile(
            "= (?:Class|\\w+ref) .*// ((?:com/google|org/slf4j)/[\\w/$]+)(?:\\.\"?([^\":]+)\"?:(\\S+))?");

    public static void main(String[] jars) throws Exception {
        Set<String> missing = new TreeSet<>();
        for (String jar : jars) {
            List<String> words = new ArrayList<>(List.of("-v", "-cp", jar));
            try (JarFile file = new JarFile(jar)) {
                file.stream()
                        .map(entry -> entry.getName())
                        .filter(name -> name.startsWith("io/") && name.endsWith(".class"))
                        .forEach(name -> words.add(name.replace(".class", "")));
            }
            StringWriter listing = new StringWriter();
            PrintWriter out = new PrintWriter(listing);
            int code = ToolProvider.findFirst("javap").orElseThrow().run(out, out, words.toArray(String[]::new));
            Matcher reference = REFERENCE.matcher(listing.toString());
            if (code != 0 || !reference.find()) {
                throw new IllegalStateException("Found no references in " + jar);
            }
            do {
                if (!exists(reference.group(1), reference.group(2), reference.group(3))) {
                    missing.add(jar + " needs " + reference.group().replaceFirst(".*// ", ""));
                }
            } while (reference.find());
        }
        missing.forEach(System.err::println);
        System.exit(missing.isEmpty() ? 0 : 1);
    }

    private static boolean exists(String owner, String name, String descriptor) {
        try {
            Class<?> type = Class.forName(owner.replace('/', '.'), false, ClassLoader.getSystemClassLoader());
            return name == null || members(type).anyMatch((name + descriptor)::equals);
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    private static Stream<String> members(Class<?> type) {
        return Stream.of(
                        Arrays.stream(type.getFields())
                                .map(field -> field.getName() + field.getType().descriptorString()),
                        Arrays.stream(type.getDeclaredConstructors())
                                .map(made -> "<init>" + descriptor(void.class, made.getParameterTypes())),
                        Stream.of(type.getMethods(), type.getDeclaredMethods())
                                .flatMap(Arrays::stream)
                                .map(method -> method.getName()
                                        + descriptor(method.getReturnType(), method.getParameterTypes())))
                .flatMap(names -> names);
    }

    private static String descriptor(Class<?> result, Class<?>[] parameters) {
        return MethodType.methodType(result, parameters).descriptorString();
    }
}
