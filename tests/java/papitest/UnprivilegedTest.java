package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static papitest.Support.assertFaults;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import papi.Counts;
import papi.EpermException;
import papi.Papi;

/** An ordinary user can count their own thread, and is told why more is not permitted. */
class UnprivilegedTest {
    /** It uses only papi.jar, so the other user needs to read just two files. */
    static final class Program {
        public static void main(String[] arguments) throws IOException {
            int page = (int) Papi.getDmemInfo().pagesize();
            Path file = Files.createTempFile("pages", null);
            try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
                ByteBuffer memory = open.getChannel().map(MapMode.PRIVATE, 0, 1001L * page);
                memory.put(1000 * page, (byte) 1);
                Counts counts = Papi.measure(() -> {
                    for (int i = 0; i < 1000; i++) {
                        memory.put(i * page, (byte) 1);
                    }
                }, "page-faults");
                System.out.println("faults " + counts.toArray()[0]);
            } finally {
                Files.delete(file);
            }
            try {
                Counts counts = Papi.measure(() -> LockSupport.parkNanos(1_000_000), "perf::CS");
                System.out.println("switches " + counts.toArray()[0]);
            } catch (EpermException e) {
                System.out.println("refused " + e.getMessage());
            }
        }
    }

    @Test
    void ownThreadCountsAndTheKernelIsCountedOrExplained(@TempDir Path folder) throws IOException {
        String file = Program.class.getName().replace('.', '/') + ".class";
        Files.createDirectories(folder.resolve(file).getParent());
        Files.copy(Places.TEST_CLASSES.resolve(file), folder.resolve(file));
        Files.copy(Places.JAR, folder.resolve("papi.jar"));
        Command.output("chmod", "-R", "a+rX", folder);

        List<Object> command = new ArrayList<>();
        if (Command.output("id", "-u").trim().equals("0")) {
            command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        }
        Path libraries = Path.of("/", System.getenv().getOrDefault("PAPI_DIR", ""), "lib");
        List<Object> probe = new ArrayList<>(command);
        probe.addAll(List.of("test", "-x", Places.JAVA, "-a", "-r", libraries, "-a", "-x", folder));
        assumeTrue(Command.run(probe).status() == 0,
                "no ordinary user can reach this Java, this PAPI and the temporary folder");

        command.addAll(List.of("env", "--chdir=" + folder, Places.JAVA, "-XX:-UsePerfData", "-cp",
                ".:papi.jar", Program.class.getName()));
        Command.Result result = Command.run(command);
        String printed = result.output();

        int paranoia = Integer.parseInt(
                Files.readAllLines(Path.of("/proc/sys/kernel/perf_event_paranoid")).get(0));
        if (paranoia > 2 && result.status() == 1) {
            assertTrue(printed.contains("perf_event_paranoid"), printed);
            return;
        }
        assertEquals(0, result.status(), printed);
        Matcher faults = Pattern.compile("(?m)^faults (\\d+)").matcher(printed);
        assertTrue(faults.find(), printed);
        assertFaults(1000, Long.parseLong(faults.group(1)));
        String expected = paranoia < 2 ? "switches [1-9]" : "refused .*perf_event_paranoid";
        assertTrue(Pattern.compile(expected).matcher(printed).find(), printed);
    }
}
