package papitest;

import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Objects;
import papi.Papi;

/** Where the things under test are. The working folder is the repository's root. */
final class Places {
    static final Path TREE = fromEnvironment("PAPIGEN_TEST_TREE");
    static final Path BUILD = fromEnvironment("PAPIGEN_TEST_BUILD");
    static final Path JAR = homeOf(Papi.class);
    static final Path TEST_CLASSES = homeOf(Places.class);
    static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");

    private Places() {}

    private static Path fromEnvironment(String name) {
        String problem = name + " is not set: run these tests with ./sconsw test-java";
        return Path.of(Objects.requireNonNull(System.getenv(name), problem)).toAbsolutePath();
    }

    private static Path homeOf(Class<?> type) {
        try {
            return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }
}
