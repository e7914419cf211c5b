import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import papi.Recorder;

/** Each request waits 50 ms on a virtual thread. Those for /region do it inside a region. */
final class Server {
    private Server() {}

    public static void main(String[] arguments) throws Exception {
        Recorder recorder = Recorder.create("task-clock", "page-faults");
        Runnable wait = () -> LockSupport.parkNanos(50_000_000);
        System.setProperty("sun.net.httpserver.maxIdleConnections", "1000");
        InetSocketAddress loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        HttpServer server = HttpServer.create(loopback, 1000);
        // By reflection, because lint compiles this with Java 17.
        server.setExecutor((Executor)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null));
        server.createContext("/", exchange -> {
            if (exchange.getRequestURI().getPath().equals("/region")) {
                recorder.run("request", wait);
            } else {
                wait.run();
            }
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        server.start();
        System.out.println(server.getAddress().getPort());
    }
}
