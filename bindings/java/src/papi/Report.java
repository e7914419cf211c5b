package papi;

import java.nio.file.Path;
import java.nio.file.Paths;

/**
 * What a recorder held at one moment. It never changes, and outlives the recorder. A report that
 * the program drops is closed after a garbage collection.
 */
public final class Report extends ReportCalls {
    Report(long handle) {
        super(handle);
    }

    /**
     * Writes a file as {@link #write(String)} does.
     *
     * @param path where to write
     * @return the path that was written
     */
    public Path write(Path path) {
        return Paths.get(write(Arguments.present(path, "write", "path").toString()));
    }

    /**
     * Gives the report's table.
     *
     * @return a text for people
     */
    @Override
    public String toString() {
        try {
            return table();
        } catch (EinvalException e) {
            return "Report(closed)";
        }
    }
}
