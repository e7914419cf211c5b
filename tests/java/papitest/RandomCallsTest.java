package papitest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static papitest.Support.CLOCK;
import static papitest.Support.FAULTS;
import static papitest.Support.MINOR_FAULTS;
import static papitest.Support.touchPages;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import papi.Constants;
import papi.EventSet;
import papi.PapiException;

/** Seeded random calls from several threads at once, each compared with a simple model. */
class RandomCallsTest {
    private static final List<String> EVENTS = List.of(FAULTS, MINOR_FAULTS, CLOCK);
    private static final int OK = Constants.PAPI_OK;

    @Forked(options = {"-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"})
    void theBindingAgreesWithTheModel() throws Exception {
        AtomicLong seeds = new AtomicLong();
        ThreadsTest.together(4, () -> {
            long seed = seeds.incrementAndGet();
            Random random = new Random(seed);
            for (int round = 0; round < 40; round++) {
                Model model = new Model();
                for (int step = 0; step < 40; step++) {
                    model.step(random, "seed " + seed + ", round " + round + ", step " + step);
                }
                model.set.close();
            }
            return null;
        });
    }

    private static final class Model {
        final EventSet set = EventSet.create();
        private final List<String> events = new ArrayList<>();
        private boolean isRunning;
        private boolean isClosed;
        private long pages;
        private String place;

        void step(Random random, String place) {
            this.place = place;
            String event = EVENTS.get(random.nextInt(EVENTS.size()));
            boolean isMember = events.contains(event);
            int editing = isRunning ? Constants.PAPI_EISRUN : OK;
            long[] counts = new long[EVENTS.size()];
            switch (random.nextInt(isClosed ? 7 : 8)) {
                case 0, 1 -> {
                    int duplicate = isMember ? Constants.PAPI_ECNFLCT : OK;
                    if (works(() -> set.add(event), editing, duplicate)) {
                        events.add(event);
                    }
                }
                case 2 -> {
                    if (works(() -> set.removeEvent(event), editing, invalidIf(!isMember))) {
                        events.remove(event);
                    }
                }
                case 3 -> {
                    if (works(set::start, editing, invalidIf(events.isEmpty()))) {
                        isRunning = true;
                        pages = 0;
                    }
                }
                case 4 -> pages = works(set::reset) ? 0 : pages;
                case 5 -> count(() -> set.read(counts), counts);
                case 6 -> isRunning &= !count(() -> set.stop(counts), counts);
                default -> isClosed = random.nextInt(8) == 0 && works(set::close);
            }
        }

        private static int invalidIf(boolean isInvalid) {
            return isInvalid ? Constants.PAPI_EINVAL : OK;
        }

        private boolean count(Runnable call, long[] counts) {
            touchPages(500);
            pages += 500;
            if (!works(call, isRunning ? OK : Constants.PAPI_ENOTRUN)) {
                return false;
            }
            assertEquals(events, set.eventNames(), place);
            for (int i = 0; i < events.size(); i++) {
                // The test's own allocations and exceptions take page faults too.
                boolean isClose = counts[i] >= pages && counts[i] < pages + 500;
                assertTrue(events.get(i).equals(CLOCK) ? counts[i] > 0 : isClose, place);
            }
            return true;
        }

        /** The call must fail with the first of the codes that is an error, or else succeed. */
        private boolean works(Runnable call, int... codes) {
            int expected = isClosed ? Constants.PAPI_ENOEVST
                    : Arrays.stream(codes).filter(code -> code != OK).findFirst().orElse(OK);
            int status = OK;
            try {
                call.run();
            } catch (PapiException e) {
                status = e.code();
            }
            assertEquals(expected, status, place);
            return status == OK;
        }
    }
}
