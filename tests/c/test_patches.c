/* A libpapi in which the core does not find what it relies on. */
#define _GNU_SOURCE
#include "harness.h"

#include <link.h>
#include <sys/mman.h>

/* Misspells a symbol's name in each of PAPI's libraries. They are bound already, so they work on.
 */
static int misspell(struct dl_phdr_info *info, size_t size, void *name) {
    (void)size;
    char whole[64] = "";
    size_t length = (size_t)snprintf(whole + 1, sizeof whole - 1, "%s", (const char *)name) + 2;
    const ElfW(Phdr) *segment = info->dlpi_phdr;
    if (!strstr(info->dlpi_name, "libpapi.") && !strstr(info->dlpi_name, "libpfm.")) {
        return 0;
    }
    for (; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        char *start = (char *)info->dlpi_addr + segment->p_vaddr;
        char *found =
            segment->p_type == PT_LOAD ? memmem(start, segment->p_filesz, whole, length) : NULL;
        if (found++) {
            char *page = found - (uintptr_t)found % (uintptr_t)getpagesize();
            CHECK(mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
            *found = '?';
        }
    }
    return 0;
}

static void hide(const char *name) {
    raw_libpapi();
    dl_iterate_phdr(misspell, (void *)name);
}

static void the_doctor_lists_the_patches(void) {
    CONTAINS(doctor(), "  syscall           in use ");
    CONTAINS(doctor(), "  __cxa_atexit      ready ");
    CONTAINS(doctor(), "  process ID        in use ");
}

static void libpapis_counters_are_refused_if_they_would_leak(void) {
    hide("syscall");
    FAILS(papigen_query_event(FAULTS, &error), PAPI_ENOSUPP, "calls to syscall");
}

static void libpapis_table_of_sets_never_grows_unguarded(void) {
    papigen_set set = 0;
    for (int i = 0; i < 4096; i++) {
        OK(papigen_create_eventset(&set, &error));
        OK(papigen_assign_eventset_component(set, 0, &error));
    }
    FAILS(papigen_query_event(FAULTS, &error), PAPI_ECOUNT, "which is the most");
    OK(papigen_close(set, &error));
    ABOUT(count_touching(SET(FAULTS), 100), 100);
}

static void regions_are_refused_if_their_events_cannot_be_respelled(void) {
    hide("getenv");
    FAILS(papigen_hl_region_begin("work", &error), PAPI_ENOSUPP, "calls to getenv");
}

static void libpapi_counts_where_no_encoding_can_be_had(void) {
    hide("pfm_get_os_event_encoding");
    papigen_set set = SET(FAULTS);
    ABOUT(count_touching(set, 1000), 1000);
    FAILS(papigen_set_inherit(set, true, &error), PAPI_ENOSUPP, "libpapi's engine");
    CONTAINS(doctor(), "libpapi's, because this libpapi keeps libpfm's encodings");
}

static void list_libraries(void *unused) {
    (void)unused;
    papigen_shared_lib_info *libraries = NULL;
    FAILS(papigen_get_shared_lib_info(&libraries, &error), PAPI_ENOSUPP, "the parent's libraries");
    CONTAINS(doctor(), "  process ID        not found ");
}

static void a_child_never_lists_its_parents_libraries(void) {
    void *(*hardware)(void) = NULL;
    OK(papigen_init(&error));
    find_function(raw_libpapi(), "PAPI_get_hardware_info", (void *)&hardware);
    ((pid_t *)hardware())[-1] = 0;
    in_child(list_libraries, NULL);
}

MAIN(TEST(the_doctor_lists_the_patches, PLAIN),
     TEST(libpapis_counters_are_refused_if_they_would_leak, LIBPAPI_ENGINE),
     TEST(libpapis_table_of_sets_never_grows_unguarded, LIBPAPI_ENGINE),
     TEST(regions_are_refused_if_their_events_cannot_be_respelled, "PAPI_EVENTS=page-faults"),
     TEST(libpapi_counts_where_no_encoding_can_be_had, PLAIN),
     TEST(a_child_never_lists_its_parents_libraries, PLAIN))
