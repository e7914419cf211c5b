package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static papitest.Support.FAULTS;
import static papitest.Support.assertFaults;
import static papitest.Support.onAnotherThread;
import static papitest.Support.touchPages;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import papi.EventSet;
import papi.Lock;
import papi.Papi;
import papi.PapiException;

/** The jar itself: its bytecode, its commands, and how it loads its native library. */
class JarTest {
    @TempDir Path folder;

    private static Command.Result java(Object... arguments) {
        return Command.run(Stream.concat(Stream.of(Places.JAVA), Stream.of(arguments)).toList());
    }

    private static void assertFailsWith(Command.Result result, String... phrases) {
        assertEquals(1, result.status(), result.output());
        for (String phrase : phrases) {
            assertTrue(result.output().contains(phrase), result.output());
        }
        assertFalse(result.output().contains("\tat "), result.output());
    }

    @Test
    void theBytecodeIsJava8() throws IOException {
        try (InputStream in = Papi.class.getResourceAsStream("Papi.class")) {
            assertEquals(52, ByteBuffer.wrap(in.readAllBytes()).getShort(6));
        }
    }

    @Test
    void inheritedMethodsWorkByReflection() throws Exception {
        try (EventSet events = EventSet.create(FAULTS)) {
            assertEquals(1, EventSet.class.getMethod("numEvents").invoke(events));
            assertEquals(1, EventSet.class.getMethod("size").invoke(events));
        }
    }

    @Test
    void doctorReportsAndLeavesNoFile() {
        String report = Command.output(
                Places.JAVA, "-Dpapi.tmpdir=" + folder, "-jar", Places.JAR, "doctor");
        assertTrue(report.contains("libpapi.so") && report.contains("perf_event"), report);
        assertEquals(0, folder.toFile().list().length);
    }

    @Test
    void eventsAreListedAsATableOrAsJson() throws IOException {
        String table = Command.output(Places.JAVA, "-jar", Places.JAR, "events", "page-faults");
        assertTrue(table.startsWith(FAULTS + " "), table);
        Path json = Files.writeString(folder.resolve("events.json"), Command.output(
                Places.JAVA, "-jar", Places.JAR, "events", "--json", "papi_*", "--all"));
        String count = "import json, sys; print(len(json.load(open(sys.argv[1]))))";
        assertEquals(Papi.events("papi_*", true).size() + "\n",
                Command.output("python3", "-c", count, json));
    }

    @Test
    void aWrongCommandGetsTheUsage() {
        for (Command.Result result : List.of(java("-jar", Places.JAR),
                java("-jar", Places.JAR, "heal"), java("-jar", Places.JAR, "events", "--al"))) {
            assertEquals(2, result.status());
            assertTrue(result.output().contains("usage:"), result.output());
        }
    }

    @Test
    void newJavaGivesTheCommandsNoNativeAccessWarning() throws IOException {
        String report = Command.output(Forking.java(24), "-jar", Places.JAR, "doctor");
        assertFalse(report.contains("WARNING"), report);
    }

    @Test
    void deniedNativeAccessNamesTheOption() throws IOException {
        assertFailsWith(Command.run(List.of(Forking.java(24), "--illegal-native-access=deny",
                "-cp", Places.JAR, "papi.Main", "doctor")), "--enable-native-access");
    }

    @Test
    void aMissingPapiIsExplained() {
        assertFailsWith(Command.run(List.of(Places.JAVA, "-jar", Places.JAR, "events"),
                Map.of("PAPI_DIR", folder.toString())), folder.toString(), "PAPI_DIR");
    }

    @Test
    void aMissingTemporaryFolderIsExplained() {
        assertFailsWith(java("-Dpapi.tmpdir=" + folder + "/none", "-jar", Places.JAR, "doctor"),
                folder + "/none", "-Dpapi.tmpdir=");
    }

    @Test
    void aNoexecTemporaryFolderIsExplained() {
        // The mount exists only inside the namespace, and ends with it.
        String script = "unshare -rm sh -c 'mount -t tmpfs -o noexec none \"$0\" && \"$@\"' \"$@\"";
        Command.Result trial = Command.run(List.of("sh", "-c", script, "sh", folder, "true"));
        assumeTrue(trial.status() == 0, "cannot make a noexec folder here: " + trial.output());
        assertFailsWith(Command.run(List.of("sh", "-c", script, "sh", folder, Places.JAVA,
                "-Djava.io.tmpdir=" + folder, "-jar", Places.JAR, "doctor")),
                "noexec", "-Dpapi.tmpdir=");
    }

    @Test
    void aJarForAnotherProcessorIsExplained() throws IOException {
        Path copy = Files.copy(Places.JAR, folder.resolve("papi.jar"));
        try (FileSystem jar = FileSystems.newFileSystem(copy)) {
            Path library = jar.getPath("papi/libpapijni.so");
            byte[] bytes = Files.readAllBytes(library);
            bytes[18] = (byte) 243;
            Files.write(library, bytes);
        }
        assertFailsWith(java("-jar", copy, "doctor"), "built for 64-bit RISC-V", "build.sh");
    }

    @Forked
    void aFailedLoadIsExplainedOnEveryCall() throws Exception {
        assertTrue(Papi.isAvailable());
        System.setProperty("papi.tmpdir", "/no/such/folder");
        ClassLoader loader = newLoader();
        Class<?> papi = loader.loadClass("papi.Papi");
        Class<?> lock = loader.loadClass("papi.Lock");
        Object member = lock.getField("USR1_LOCK").get(null);
        for (int round = 0; round < 2; round++) {
            for (Executable call : List.<Executable>of(
                    () -> papi.getMethod("getRealCyc").invoke(null),
                    () -> papi.getMethod("countsHere", String.class).invoke(null, FAULTS),
                    () -> lock.getMethod("value").invoke(member))) {
                Throwable failure = assertThrows(ReflectiveOperationException.class, call).getCause();
                assertSame(UnsatisfiedLinkError.class, failure.getClass());
                assertTrue(failure.getMessage().contains("/no/such/folder"), failure.getMessage());
            }
            assertEquals(false, papi.getMethod("isAvailable").invoke(null));
        }
    }

    @Forked
    void twoClassLoadersShareOneCore() throws Exception {
        Runnable work = () -> touchPages(1000);
        measureInAnotherLoader(work);
        measureInAnotherLoader(work);
        assertFaults(1000, onAnotherThread(() -> Papi.measure(work, FAULTS)).get(FAULTS));

        // Only a shared core knows that this thread holds the lock.
        Papi.lock(Lock.USR1_LOCK);
        ClassLoader other = newLoader();
        Class<?> lock = other.loadClass("papi.Lock");
        other.loadClass("papi.Papi").getMethod("unlock", lock)
                .invoke(null, lock.getField("USR1_LOCK").get(null));
        assertThrows(PapiException.class, () -> Papi.unlock(Lock.USR1_LOCK));
    }

    private static ClassLoader newLoader() throws IOException {
        return new URLClassLoader(new URL[] {Places.JAR.toUri().toURL()}, null);
    }

    private static void measureInAnotherLoader(Runnable work) throws Exception {
        ClassLoader loader = newLoader();
        Method measure =
                loader.loadClass("papi.Papi").getMethod("measure", Runnable.class, String[].class);
        touchPages(1);
        Object counts = measure.invoke(null, work, new String[] {FAULTS});
        assertFaults(1000, (long) counts.getClass().getMethod("get", String.class)
                .invoke(counts, FAULTS));
        Throwable failure = assertThrows(ReflectiveOperationException.class,
                () -> measure.invoke(null, work, new String[] {"nothing"})).getCause();
        assertSame(loader.loadClass("papi.EnoevntException"), failure.getClass());
    }
}
