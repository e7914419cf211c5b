package papi;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Paths;

/** Loads the native library that papi.jar holds. */
final class NativeLibrary {
    private static final String NAME = "libpapijni.so";
    private static final String FOLDER_PROPERTY = "papi.tmpdir";
    private static final String OTHER_FOLDER =
            "Name a writable folder that allows programs to run, with -Dpapi.tmpdir=FOLDER.";
    private static final String REBUILD =
            "Build papi.jar on this machine, with bindings/java/build.sh.";

    private NativeLibrary() {}

    /** Copies the library to a new folder that only this user can enter, and leaves no trace. */
    static void load() {
        String system = System.getProperty("os.name");
        if (!"Linux".equals(system)) {
            throw failure("it needs Linux, and this is " + system, "Run it on Linux.", null);
        }
        String parent = System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir"));
        try (InputStream library = NativeLibrary.class.getResourceAsStream(NAME)) {
            if (library == null) {
                throw failure("the jar lacks papi/" + NAME, REBUILD, null);
            }
            File folder = Files.createTempDirectory(Paths.get(parent), "papi").toFile();
            File copy = new File(folder, NAME).getAbsoluteFile();
            try {
                Files.copy(library, copy.toPath());
                loadCopy(copy, parent);
            } finally {
                copy.delete();
                folder.delete();
            }
        } catch (IOException | InvalidPathException e) {
            throw failure("it cannot be unpacked into " + parent + " (" + e + ")", OTHER_FOLDER, e);
        }
    }

    @SuppressWarnings("restricted")
    private static void loadCopy(File copy, String parent) {
        // Checked first, because the JVM prints misleading warnings about a foreign library.
        String builtFor = architectureOf(copy);
        String running = architectureOf(new File("/proc/self/exe"));
        if (builtFor != null && running != null && !builtFor.equals(running)) {
            String problem = "it was built for " + builtFor + ", and this JVM is for " + running;
            throw failure(problem, REBUILD, null);
        }
        try {
            System.load(copy.getPath());
        } catch (UnsatisfiedLinkError e) {
            if (copy.setExecutable(true) && !copy.canExecute()) {
                throw failure(parent + " is mounted noexec", OTHER_FOLDER, e);
            }
            throw failure(e.getMessage(), REBUILD, e);
        } catch (RuntimeException e) {
            throw failure("the JVM refused (" + e + ")", "Run java with --enable-native-access="
                    + "ALL-UNNAMED, or on the module path with --enable-native-access=papi.", e);
        }
    }

    /** Names the processor that an ELF file is for, or gives null if that cannot be read. */
    private static String architectureOf(File file) {
        ByteBuffer header = ByteBuffer.allocate(20);
        try (DataInputStream in = new DataInputStream(new FileInputStream(file))) {
            in.readFully(header.array());
        } catch (IOException e) {
            return null;
        }
        if (header.getInt(0) != 0x7f454c46) {
            return null;
        }
        header.order(header.get(5) == 1 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        return (header.get(4) == 1 ? "32-bit " : "64-bit ") + machineName(header.getShort(18));
    }

    private static String machineName(int machine) {
        switch (machine) {
            case 3:
            case 62:
                return "x86";
            case 40:
            case 183:
                return "Arm";
            case 20:
            case 21:
                return "POWER";
            case 243:
                return "RISC-V";
            default:
                return "ELF machine " + machine;
        }
    }

    private static UnsatisfiedLinkError failure(String problem, String cure, Throwable cause) {
        UnsatisfiedLinkError error = new UnsatisfiedLinkError(
                "cannot load the native library of papi.jar: " + problem + ". " + cure);
        error.initCause(cause);
        return error;
    }
}
