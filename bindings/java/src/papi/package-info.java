/**
 * Hardware and software performance counters, through PAPI.
 *
 * <pre>{@code
 * Counts counts = Papi.measure(() -> work(), "perf::PAGE-FAULTS");
 * long faults = counts.get("perf::PAGE-FAULTS");
 * }</pre>
 *
 * <p>{@link papi.Papi} has the functions of papi.h, and {@link papi.EventSet} has those that take
 * an event set. PAPI is loaded and initialised on first use. Every failure is a
 * {@link papi.PapiException} that gives its cause and its cure.
 */
package papi;
