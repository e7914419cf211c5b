package papi;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides which regions of virtual threads are counted, and which are only timed.
 *
 * <p>A counted call keeps its carrier, even while it waits, and there are only as many carriers as
 * CPUs. So each region is watched. One that does not wait is always counted. One that waits is
 * counted now and then, and never on the last free carrier.
 */
final class Carriers {
    private static final int COUNT = Integer.getInteger(
            "jdk.virtualThreadScheduler.parallelism", Runtime.getRuntime().availableProcessors());
    private static final long LONG_WAIT_NS = 5_000_000, LONGEST_WATCH_NS = 500_000_000;
    /** After a counted call that waited, its region is only timed for this many times as long. */
    private static final int REST = 20;
    /** Brief waits, as for a lock, may owe this much rest before they have to take any. */
    private static final long CREDIT_NS = 2_000_000_000;
    private static final int MOST_HABITS = 4096;

    private static final ConcurrentHashMap<String, Habit> HABITS = new ConcurrentHashMap<>();
    private static final Set<Call> PINNED = ConcurrentHashMap.newKeySet();
    private static final AtomicInteger PINNED_COUNT = new AtomicInteger();
    private static final AtomicInteger TIMED_COUNT = new AtomicInteger();
    /** Whether the thread's outermost call is counted, or null if it has none. */
    private static final ThreadLocal<Boolean> IS_COUNTED = new ThreadLocal<>();

    private Carriers() {}

    /** How a region's counted calls have behaved. */
    private static final class Habit {
        volatile boolean isKnown, waits;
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

        boolean isParked(long now) {
            if (thread.getState() == Thread.State.RUNNABLE) {
                return false;
            }
            if (!wasSeenParked) {
                firstSeenParked = now;
                wasSeenParked = true;
            }
            waits = waits || habit.waits || now - firstSeenParked > LONG_WAIT_NS;
            return true;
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
        for (long start = System.nanoTime(), now = start;; now = System.nanoTime()) {
            int pinned = PINNED_COUNT.get();
            boolean isAlone = pinned == 0 && TIMED_COUNT.get() == 0 && COUNT > 1;
            if (!isAlone && pinned >= COUNT / 4) {
                boolean ownWaits = now - habit.restsUntil < 0 || (habit.waits && pinned > 0);
                boolean anyWaits = false, anyIsParked = false;
                for (Call call : PINNED) {
                    anyIsParked |= call.isParked(now);
                    anyWaits |= call.waits;
                    ownWaits |= call.waits && call.habit == habit;
                }
                boolean isLast = pinned > 0 && pinned + 1 >= COUNT;
                if (ownWaits || (isLast && anyWaits && !habit.isKnown)) {
                    TIMED_COUNT.incrementAndGet();
                    return false;
                }
                // The calls that hold the other carriers will soon show whether they wait.
                boolean isUnsure = !habit.isKnown || (anyIsParked && !anyWaits);
                if (isLast && isUnsure && now - start < LONGEST_WATCH_NS) {
                    Thread.yield();
                    continue;
                }
            }
            if (PINNED_COUNT.compareAndSet(pinned, pinned + 1)) {
                return true;
            }
        }
    }

    private static void runCounted(Call call, Runnable work) {
        // With one carrier, no other virtual thread runs to see this one wait.
        long sleeps = COUNT == 1 ? Native.sleeps() : 0, cpuNs = COUNT == 1 ? Native.cpuNs() : 0;
        PINNED.add(call);
        try {
            Native.runPinned(work);
        } finally {
            PINNED.remove(call);
            long now = System.nanoTime(), duration = now - call.start;
            if (COUNT == 1 && Native.sleeps() > sleeps && Native.cpuNs() - cpuNs < duration / 2) {
                call.wasSeenParked = true;
            }
            Habit habit = call.habit;
            if (call.wasSeenParked) {
                long credit = call.waits ? 0 : Math.min(now - habit.restsUntil, CREDIT_NS);
                habit.restsUntil = now - credit + REST * duration;
            }
            habit.waits = call.waits;
            habit.isKnown = true;
        }
    }
}
