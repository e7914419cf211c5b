package papi;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Decides which regions of virtual threads are counted, and which are only timed.
 *
 * <p>A counted call keeps its carrier, even while it waits, and there are only as many carriers as
 * CPUs. So each region is watched. One that does not wait is always counted. One that waits is
 * counted now and then.
 */
final class Carriers {
    private static final int COUNT = Integer.getInteger(
            "jdk.virtualThreadScheduler.parallelism", Runtime.getRuntime().availableProcessors());
    private static final long LONG_WAIT_NS = 5_000_000;
    private static final int IDLE_LOOKS = 200;
    /** After a counted call that waited, its region is only timed for this many times as long. */
    private static final int REST = 20;
    /** Brief waits, as for a lock, may owe this much rest before they have to take any. */
    private static final long CREDIT_NS = 2_000_000_000;
    private static final int MOST_HABITS = 4096;

    private static final ConcurrentHashMap<String, Habit> HABITS = new ConcurrentHashMap<>();
    private static final Set<Call> PINNED = ConcurrentHashMap.newKeySet();
    private static final AtomicInteger PINNED_COUNT = new AtomicInteger();
    private static final AtomicInteger TIMED_COUNT = new AtomicInteger();
    private static final AtomicBoolean IS_WATCHED = new AtomicBoolean();
    /** Whether the thread's outermost call is counted, or null if it has none. */
    private static final ThreadLocal<Boolean> IS_COUNTED = new ThreadLocal<>();

    private Carriers() {}

    /** How a region's counted calls have behaved. */
    private static final class Habit {
        volatile boolean waits;
        volatile long restsUntil = System.nanoTime() - CREDIT_NS;
    }

    /** An outermost call that is counted. */
    private static final class Call {
        final Thread thread = Thread.currentThread();
        final long start = System.nanoTime();
        final Habit habit;
        volatile boolean wasSeenParked, waits;
        volatile long firstSeenParked;

        Call(Habit habit) {
            this.habit = habit;
        }

        /** Looks at the thread, and tells whether the call has been seen to wait for long. */
        boolean look(long now) {
            if (thread.getState() != Thread.State.RUNNABLE) {
                if (!wasSeenParked) {
                    firstSeenParked = now;
                    wasSeenParked = true;
                }
                waits = waits || habit.waits || now - firstSeenParked > LONG_WAIT_NS;
            }
            return waits;
        }
    }

    /** Tells whether this virtual thread is within a call that is only timed. */
    static boolean isTiming() {
        return Boolean.FALSE.equals(IS_COUNTED.get());
    }

    /** Runs a region's call on a virtual thread, pinned unless {@link #isTiming} says otherwise. */
    static void run(String name, Runnable call) {
        if (IS_COUNTED.get() != null) {
            call.run();
            return;
        }
        if (HABITS.size() >= MOST_HABITS) {
            HABITS.clear();
        }
        Habit habit = HABITS.computeIfAbsent(name, unused -> new Habit());
        boolean isCounted = takeCarrier(habit);
        try {
            IS_COUNTED.set(isCounted);
            if (isCounted) {
                runCounted(new Call(habit), call);
            } else {
                call.run();
            }
        } finally {
            IS_COUNTED.remove();
            (isCounted ? PINNED_COUNT : TIMED_COUNT).decrementAndGet();
        }
    }

    private static boolean takeCarrier(Habit habit) {
        for (;;) {
            int pinned = PINNED_COUNT.get();
            boolean isAlone = pinned == 0 && TIMED_COUNT.get() == 0 && COUNT > 1;
            if (!isAlone && pinned >= COUNT / 4 && mustTime(habit, pinned)) {
                TIMED_COUNT.incrementAndGet();
                return false;
            }
            if (pinned >= COUNT) {
                Thread.yield(); // This is the spare carrier, and the other calls are running.
            } else if (PINNED_COUNT.compareAndSet(pinned, pinned + 1)) {
                return true;
            }
        }
    }

    private static boolean mustTime(Habit habit, int pinned) {
        long now = System.nanoTime();
        boolean must = now - habit.restsUntil < 0 || (habit.waits && pinned > 0);
        for (Call call : PINNED) {
            must |= call.look(now) && (call.habit == habit || pinned + 1 >= COUNT);
        }
        return must;
    }

    private static void runCounted(Call call, Runnable work) {
        PINNED.add(call);
        try {
            if (needsWatcher()) {
                Thread watcher = new Thread(Carriers::watch, "papi-carriers");
                watcher.setDaemon(true);
                watcher.start();
            }
            Native.runPinned(work);
        } finally {
            PINNED.remove(call);
            Habit habit = call.habit;
            if (call.wasSeenParked) {
                long now = System.nanoTime();
                long credit = call.waits ? 0 : Math.min(now - habit.restsUntil, CREDIT_NS);
                habit.restsUntil = now - credit + REST * (now - call.start);
            }
            habit.waits = call.waits;
        }
    }

    /** With every carrier pinned, no virtual thread runs to see the calls wait. */
    private static boolean needsWatcher() {
        return PINNED_COUNT.get() >= COUNT && !IS_WATCHED.get() && !IS_WATCHED.getAndSet(true);
    }

    private static void watch() {
        SpareCarrier spare = new SpareCarrier();
        do {
            for (int idleLooks = 0; idleLooks < IDLE_LOOKS; idleLooks++) {
                LockSupport.parkNanos(LONG_WAIT_NS);
                boolean isFull = PINNED_COUNT.get() >= COUNT, anyWaits = false;
                for (Call call : PINNED) {
                    anyWaits |= call.look(System.nanoTime());
                }
                spare.setLent(isFull && anyWaits);
                idleLooks = isFull ? 0 : idleLooks;
            }
            IS_WATCHED.set(false);
        } while (needsWatcher());
    }
}
