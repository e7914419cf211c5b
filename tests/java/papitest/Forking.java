package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.opentest4j.TestAbortedException;

/** Runs the tests that are marked {@link Forked}. */
final class Forking implements InvocationInterceptor {
    private static final int SKIPPED = 77;

    @Override
    public void interceptTestMethod(Invocation<Void> invocation,
            ReflectiveInvocationContext<Method> context, ExtensionContext extension)
            throws IOException {
        invocation.skip();
        Method test = context.getExecutable();
        Forked forked = test.getAnnotation(Forked.class);
        List<Object> command = new ArrayList<>(List.of(java(forked.java()), "-Xcheck:jni",
                "--enable-native-access=ALL-UNNAMED", "-XX:ErrorFile=" + Places.BUILD + "/hs%p.log",
                "-D" + Support.LIBRARY_PROPERTY + "=" + Support.LIBRARY));
        command.addAll(List.of(forked.options()));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"),
                Forking.class.getName(), test.getDeclaringClass().getName(), test.getName()));
        Path folder = Files.createTempDirectory("papitest");
        Command.Result result = Command.run(command, variables(forked, folder));
        Command.output("rm", "-r", folder);
        assumeFalse(result.status() == SKIPPED, result.output());
        assertEquals(0, result.status(), result.output());
        assertFalse(result.output().contains("WARNING"), result.output());
    }

    private static Map<String, String> variables(Forked forked, Path folder) {
        Map<String, String> variables = new HashMap<>();
        for (String variable : forked.environment()) {
            String[] parts = variable.split("=", 2);
            variables.put(parts[0], parts[1].replace("$TEMP", folder.toString()));
        }
        if (forked.standInPmu()) {
            variables.put("LD_PRELOAD", Places.BUILD + "/support/libstand_in_pmu.so");
        }
        if (forked.softwarePresets()) {
            variables.put("PAPI_CSV_EVENT_FILE", "tests/support/presets.csv");
            variables.put("LIBPFM_FORCE_PMU", "perf");
        }
        return variables;
    }

    /** This JVM if it is new enough, and otherwise one that is installed beside it. */
    static Path java(int oldest) throws IOException {
        if (Runtime.version().feature() >= oldest) {
            return Places.JAVA;
        }
        File folder = new File(System.getProperty("java.home")).getParentFile();
        for (File home : folder.listFiles(each -> new File(each, "release").isFile())) {
            String release = Files.readString(home.toPath().resolve("release"));
            Matcher version = Pattern.compile("JAVA_VERSION=\"(\\d+)").matcher(release);
            if (version.find() && Integer.parseInt(version.group(1)) >= oldest) {
                return home.toPath().resolve("bin/java");
            }
        }
        throw new TestAbortedException("no Java " + oldest + " or later is in " + folder);
    }

    public static void main(String[] arguments) throws Throwable {
        Class<?> type = Class.forName(arguments[0]);
        try {
            Object instance = type.getDeclaredConstructor().newInstance();
            type.getDeclaredMethod(arguments[1]).invoke(instance);
        } catch (InvocationTargetException e) {
            boolean isSkipped = e.getCause() instanceof TestAbortedException;
            if (isSkipped) {
                System.out.print(e.getCause().getMessage());
            } else {
                e.getCause().printStackTrace();
            }
            System.exit(isSkipped ? SKIPPED : 1);
        }
        System.exit(0);
    }
}
