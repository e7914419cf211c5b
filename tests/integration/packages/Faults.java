import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import papi.EventSet;
import papi.Papi;

/** Prints the page faults counted while touching 1,000 fresh pages. */
final class Faults {
    public static void main(String[] arguments) throws IOException {
        int page = (int) Papi.getDmemInfo().pagesize();
        try (EventSet events = EventSet.create("perf::PAGE-FAULTS")) {
            count(events, page); // loads the classes, which takes page faults too
            System.out.println(count(events, page));
        }
    }

    private static long count(EventSet events, int page) throws IOException {
        Path file = Files.createTempFile("pages", null);
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            ByteBuffer memory = open.getChannel().map(FileChannel.MapMode.PRIVATE, 0, 1000L * page);
            events.start();
            for (int at = 0; at < memory.limit(); at += page) {
                memory.put(at, (byte) 1);
            }
            return events.stop()[0];
        } finally {
            Files.delete(file);
        }
    }
}
