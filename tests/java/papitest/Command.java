package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs other programs. */
final class Command {
    /** The output holds standard output and standard error. */
    record Result(int status, String output) {}

    private Command() {}

    static String output(Object... command) {
        Result result = run(Arrays.asList(command));
        assertEquals(0, result.status(), result.output());
        return result.output();
    }

    static Result run(List<?> command) {
        return run(command, Map.of());
    }

    static Result run(List<?> command, Map<String, String> variables) {
        ProcessBuilder builder = new ProcessBuilder(command.stream().map(String::valueOf).toList());
        builder.environment().putAll(variables);
        try {
            Path log = Files.createTempFile("papitest", ".log");
            try {
                Process process =
                        builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
                if (!process.waitFor(5, TimeUnit.MINUTES)) {
                    process.destroyForcibly();
                    fail("it hangs: " + command);
                }
                String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
                return new Result(process.exitValue(), output);
            } finally {
                Files.delete(log);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
