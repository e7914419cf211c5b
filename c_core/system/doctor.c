/* The report on what counts here, why not, and what to do next. */
#define _GNU_SOURCE
#include "base/permissions.h"
#include "counting/counters.h"
#include "counting/user_reads.h"
#include "events/cpus.h"
#include "events/enumeration.h"
#include "events/user_events.h"
#include "libpapi/generic_pmu.h"
#include "libpapi/loader.h"
#include "libpapi/lookups.h"
#include "libpapi/patches.h"
#include "libpapi/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char call[] = "doctor";

static void print_version(pg_text *out, const char *label, int version) {
    pg_text_printf(out, "  %-15sPAPI %d.%d.%d", label, PAPI_VERSION_MAJOR(version),
                   PAPI_VERSION_MINOR(version), PAPI_VERSION_REVISION(version));
}

static void report_cpu(pg_text *out) {
    papigen_hardware_info *hardware = NULL;
    papigen_component_info *cpu = NULL;
    pg_text_add(out, "\nCPU\n");
    if (papigen_get_hardware_info(&hardware, NULL) == PAPI_OK) {
        pg_text_printf(out, "  %-15s%s (family %d, model %d), %d CPUs%s\n", "model",
                       hardware->model_string, hardware->cpuid_family, hardware->cpuid_model,
                       hardware->totalcpus, hardware->virtualized ? ", in a virtual machine" : "");
    }
    papigen_free(hardware);
    pg_text_printf(out, "  %-15s%s\n", "ID for groups", pg_cpu_id());
    pg_text_printf(out, "  %-15s", "PMU tables");
    papigen_get_component_info(0, &cpu, NULL);
    for (size_t i = 0; cpu && i < cpu->pmu_names_count; i++) {
        pg_text_printf(out, "%s%s", i ? ", " : "", cpu->pmu_names[i]);
    }
    papigen_free(cpu);
    if (pg_generic_pmu_is_on()) {
        pg_text_add(out,
                    " (libpfm does not know this CPU, so the kernel's generic events stand in)");
    } else if (pg_cpu_is_unknown()) {
        pg_text_add(out, " (libpfm does not know this CPU)");
    }
    int refusal = pg_probe_hardware();
    pg_text_printf(out, "\n  %-15s%s%s\n", "counters",
                   !refusal              ? "the kernel exposes hardware counters"
                   : pg_lacks_hardware() ? "this machine exposes no hardware counters"
                                         : "the kernel refuses to open one: ",
                   !refusal || pg_lacks_hardware() ? "" : strerror(refusal));
}

static void report_engine(pg_text *out) {
    if (pg_is_simulated()) {
        pg_text_printf(out, "\nEngines\n  %-15sthe simulator's, as asked\n  %-15s%s\n",
                       "CPU events", "model", pg_simulated_model());
        return;
    }
    const char *why = pg_why_libpapi_counts();
    pg_text_printf(out, "\nEngines\n  %-15s%s, because %s\n", "CPU events",
                   why ? "libpapi's" : "the kernel's", why ? why : "libpfm gives their encodings");
    if (!why && pg_shim_set_method()) {
        pg_text_printf(out, "  %-15slibpapi's where it counts rightly, because %s needs its sets\n",
                       "event sets", pg_shim_set_method());
    }
    pg_text_printf(out, "  %-15slibpapi's\n", "other events");
    size_t count = 0;
    const pg_core_kind *kinds = pg_core_kinds(&count);
    for (size_t i = 0; count > 1 && i < count; i++) {
        pg_text_printf(out, "  %-15s%s, on CPUs %s\n", "kind of core", kinds[i].name,
                       kinds[i].cpus);
    }
    /* Building counters is what finds out. */
    const pg_event *cycles = pg_event_named("perf::CYCLES");
    pg_counters counters = {0};
    pg_plan plan = {.events = &cycles, .count = 1};
    if (!why && cycles && pg_counters_build(&counters, &plan, call, NULL) == PAPI_OK) {
        pg_text_printf(out, "  %-15s%s\n", "counters read", pg_user_reads_state());
    }
    pg_counters_release(&counters);
}

static void report_patches(pg_text *out) {
    pg_text_add(out, "\nPatches to libpapi, and what needs them\n");
    for (pg_patch patch = 0; patch < PG_PATCH_COUNT; patch++) {
        pg_patch_facts facts = pg_patch_describe(patch);
        pg_text_printf(out, "  %-18s%-16s%s\n", facts.name, facts.state, facts.feature);
    }
}

static void report_permissions(pg_text *out) {
    int level = pg_paranoia();
    pg_text_printf(out, "\nPermissions\n  %-15s%u%s\n", "user", (unsigned)geteuid(),
                   geteuid() == 0 ? " (root)" : "");
    if (pg_is_filtered()) {
        pg_text_add(out, "  a seccomp filter refuses perf_event_open to every user\n");
    }
    if (level == PG_NO_PERF_EVENTS) {
        pg_text_add(out,
                    "  perf_event_paranoid cannot be read: this kernel may have no perf events\n");
        return;
    }
    pg_text_printf(out, "  perf_event_paranoid is %d: ordinary users may count %s\n", level,
                   level > 2    ? "nothing"
                   : level == 2 ? "their own threads, in the user domain"
                   : level == 1 ? "their own threads, in the user and kernel domains"
                                : "their own threads and whole CPUs");
}

static void report_components(pg_text *out) {
    pg_text_add(out, "\nComponents\n");
    for (int index = 0; pg_component(index); index++) {
        const pg_component_facts *component = pg_component(index);
        bool is_on = component->is_on;
        pg_text_printf(out, "  %d %-20s%s%s\n", index, component->name,
                       is_on ? "on" : "off: ", is_on ? "" : component->disabled_reason);
    }
}

static void report_totals(pg_text *out, const pg_event_list *all) {
    size_t listed[2] = {0};
    size_t counting[2] = {0};
    for (size_t i = 0; i < all->count; i++) {
        if (all->events[i]->is_composite) {
            continue;
        }
        size_t kind = IS_PRESET(all->events[i]->code) ? 0 : 1;
        listed[kind]++;
        counting[kind] += pg_event_try(all->events[i], call, NULL) == PAPI_OK;
    }
    pg_text_printf(out, "  %zu of %zu presets, and %zu of %zu native events\n", counting[0],
                   listed[0], counting[1], listed[1]);
}

/* Tries a few events that stand for the rest, and ends with the cure for each that fails. */
static void report_events(pg_text *out, const pg_event_list *all) {
    static const char *const samples[] = {"PAPI_TOT_CYC", "PAPI_TOT_INS", "perf::TASK-CLOCK",
                                          "perf::PAGE-FAULTS", "perf::CONTEXT-SWITCHES"};
    enum { SAMPLES = sizeof samples / sizeof *samples };
    papigen_error why[SAMPLES];
    size_t failures = 0;
    pg_text_add(out, "\nWhat counts here\n");
    for (size_t i = 0; i < SAMPLES; i++) {
        bool counts = papigen_query_event(samples[i], &why[failures]) == PAPI_OK;
        pg_text_printf(out, "  %-24s%s%s\n", samples[i],
                       !counts             ? "no: "
                       : pg_is_simulated() ? "yes, simulated"
                                           : "yes",
                       counts ? "" : why[failures].cause);
        bool is_new = !counts;
        for (size_t earlier = 0; is_new && earlier < failures; earlier++) {
            is_new = strcmp(why[earlier].cure, why[failures].cure) != 0;
        }
        failures += is_new;
    }
    report_totals(out, all);
    pg_text_add(out, "\nWhat to do next\n");
    for (size_t i = 0; i < failures; i++) {
        pg_text_printf(out, "  %s\n", why[i].cure);
    }
    if (pg_lacks_hardware()) {
        pg_text_add(
            out,
            "  For hardware events, use bare metal, or a virtual machine with its PMU enabled.\n");
    } else if (pg_generic_pmu_is_on()) {
        pg_text_add(out, "  For this CPU's own events and more presets, upgrade libpfm.\n");
    }
    if (!pg_is_simulated() && pg_probe_hardware() != 0 && !pg_lacks_hardware()) {
        pg_text_add(
            out, "  `papi simulate` needs no permission to count instructions and cache misses.\n");
    }
    if (failures < SAMPLES) {
        pg_text_add(
            out,
            "  Choose events from the events listing: `python -m papi events`, or events().\n");
    }
}

static void report_all(pg_text *out) {
    papigen_error why;
    pg_text_add(out, "PAPI\n");
    print_version(out, "generated for", PAPI_VERSION);
    pg_lock();
    pg_text_printf(out, "%s\n  %-15sPAPI %s\n",
                   PAPIGEN_USE_PAPI_H ? "" : ", and built with no papi.h", "runs on",
                   pg_served_releases());
    pg_leave();
    if (pg_enter(call, &why) != PAPI_OK) {
        pg_text_printf(out, "  %-15snone: %s\n", "loaded", why.cause);
        report_permissions(out);
        pg_text_printf(out, "\nWhat to do next\n  %s\n", why.cure);
        return;
    }
    int version = 0;
    papigen_get_lib_version(&version, NULL);
    print_version(out, "loaded", version);
    pg_text_printf(out, ", from %s\n", pg_library_path());
    report_cpu(out);
    report_engine(out);
    report_patches(out);
    report_permissions(out);
    /* Some components learn whether they work only when their events are listed. */
    pg_event_list all = {0};
    pg_list_all_events(&all);
    report_components(out);
    pg_user_events_report(out);
    report_events(out, &all);
    free(all.events);
    pg_leave();
}

int papigen_doctor(char **report, papigen_error *error) {
    PG_REQUIRE(report);
    pg_text text = {0};
    report_all(&text);
    return pg_text_result(&text, report, call, error);
}
