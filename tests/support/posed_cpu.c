/* For LD_PRELOAD on x86-64: makes the real libpapi and libpfm, and the core, see another CPU. It
 * shows what they ask of the kernel, and whether that CPU's rules admit it. It shows no real count:
 * every hardware event counts the page faults of the counted thread, and every event of a socket
 * those of the thread that opened it.
 *
 * POSED_CPU       a name in posed_cpus.py. Without it, nothing changes.
 * POSED_REQUESTS  a file that gets a line for each request of a hardware event
 * POSED_CLOCK     hardware events count the task clock instead
 * POSED_RDPMC     their pages allow rdpmc, which gives the count, or with "wrong" too high a one
 * POSED_OLD_KERNEL  a generic event cannot name a kind of core, as on Arm before Linux 6.6
 * POSED_TAKEN     groups run only on CPU 0, as when another tool holds the other CPUs' counters
 * POSED_NO_SOCKETS  this user is not permitted to count a socket */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#define EXPORTED __attribute__((visibility("default")))
/* Declares `real`, the function that this one stands in front of. */
#define FIND_REAL(name)                                                                            \
    static __typeof__(name) *real;                                                                 \
    if (!real) {                                                                                   \
        void *address = dlsym(RTLD_NEXT, #name);                                                   \
        memcpy((void *)&real, (void *)&address, sizeof real);                                      \
    }

/* The types of posed_cpus.py's PMUs. */
enum { BIG = 9, LITTLE = 10, FIRST_OF_SOCKET = 20 };

static char folder[PATH_MAX]; /* empty unless a CPU is posed */
static struct {
    char vendor[13];
    int family, model, counters, kinds;
} cpu;

static bool is_made_by(const char *vendor) {
    return strstr(cpu.vendor, vendor) != NULL;
}

__attribute__((constructor)) static void read_identity(void) {
    const char *name = getenv("POSED_CPU");
    Dl_info library;
    char path[PATH_MAX + 16], line[64];
    if (!name || !dladdr(folder, &library) || !realpath(library.dli_fname, path)) {
        return;
    }
    snprintf(folder, sizeof folder, "%.*s/cpus/%s", (int)(strrchr(path, '/') - path), path, name);
    snprintf(path, sizeof path, "%s/identity", folder);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, sizeof line, file)) {
        perror(path);
        _exit(EXIT_FAILURE);
    }
    fclose(file);
    memcpy(cpu.vendor, line, sizeof cpu.vendor - 1);
    char *rest = line + strlen(cpu.vendor);
    int *numbers[] = {&cpu.family, &cpu.model, &cpu.counters, &cpu.kinds};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        *numbers[i] = (int)strtol(rest, &rest, 10);
    }
}

/* The kernel's files. */

static const char *after(const char *path, const char *start) {
    return strncmp(path, start, strlen(start)) == 0 ? path + strlen(start) : NULL;
}

static const char *moved(const char *path, char room[2 * PATH_MAX]) {
    if (!folder[0] || !path || after(path, "/sys/devices/system")) {
        return path;
    }
    const char *device = after(path, "/sys/bus/event_source/devices");
    device = device ? device : after(path, "/sys/devices");
    if (!device && strcmp(path, "/proc/cpuinfo") != 0) {
        return path;
    }
    snprintf(room, (size_t)2 * PATH_MAX, "%s/%s%s", folder, device ? "devices" : "cpuinfo",
             device ? device : "");
    return room;
}
#define MOVED(path) moved(path, (char[2 * PATH_MAX]){0})

#define OPEN(name)                                                                                 \
    EXPORTED int name(const char *path, int flags, ...) {                                          \
        FIND_REAL(name);                                                                           \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        int mode = va_arg(rest, int);                                                              \
        va_end(rest);                                                                              \
        return real(MOVED(path), flags, mode);                                                     \
    }
OPEN(open)
OPEN(open64)

#define FOPEN(name)                                                                                \
    EXPORTED FILE *name(const char *path, const char *mode) {                                      \
        FIND_REAL(name);                                                                           \
        return real(MOVED(path), mode);                                                            \
    }
FOPEN(fopen)
FOPEN(fopen64)

EXPORTED DIR *opendir(const char *path) {
    FIND_REAL(opendir);
    return real(MOVED(path));
}

EXPORTED int access(const char *path, int mode) {
    FIND_REAL(access);
    return real(MOVED(path), mode);
}

EXPORTED int scandir(const char *path, struct dirent ***list, int (*keep)(const struct dirent *),
                     int (*order)(const struct dirent **, const struct dirent **)) {
    FIND_REAL(scandir);
    return real(MOVED(path), list, keep, order);
}

/* cpuid. While libpfm detects the CPU, each cpuid in its code is an illegal instruction, which is
 * answered here. Not every host can make cpuid itself fault. */

static void answer_cpuid(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint32_t leaf = (uint32_t)registers[REG_RAX], a = 0, b = 0, c = 0, d = 0;
    if (leaf == 0) {
        a = 0x20;
        memcpy(&b, cpu.vendor, 4), memcpy(&d, cpu.vendor + 4, 4), memcpy(&c, cpu.vendor + 8, 4);
    } else if (leaf == 1) {
        int family = cpu.family > 15 ? (cpu.family - 15) << 20 | 15 << 8 : cpu.family << 8;
        a = (uint32_t)(family | cpu.model >> 4 << 16 | (cpu.model & 15) << 4 | 4);
    } else if (leaf == 0xa && is_made_by("Intel")) { /* version 5, and four fixed counters */
        a = 0x08300005 | (uint32_t)cpu.counters << 8, c = 0xf, d = 0x8604;
    }
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

typedef struct libpfm {
    void *handle;
    unsigned char *code;
    size_t size;
} libpfm;

static int find_libpfm(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    libpfm *found = data;
    for (size_t i = 0; strstr(info->dlpi_name, "libpfm.so") && i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            *found =
                (libpfm){(void *)info->dlpi_name,
                         (unsigned char *)(info->dlpi_addr + segment->p_vaddr), segment->p_memsz};
            return 1;
        }
    }
    return 0;
}

EXPORTED int pfm_initialize(void) {
    enum { CPUID = 0xa2, ILLEGAL = 0x0b, MOST_PLACES = 64 };
    libpfm library = {0};
    if (!dl_iterate_phdr(find_libpfm, &library) ||
        mprotect(library.code, library.size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        fputs("posing needs a shared libpfm whose code can be changed\n", stderr);
        _exit(EXIT_FAILURE);
    }
    int (*real)(void) = NULL;
    void *address = dlsym(dlopen(library.handle, RTLD_LAZY | RTLD_NOLOAD), "pfm_initialize");
    memcpy((void *)&real, (void *)&address, sizeof real);
    unsigned char *places[MOST_PLACES];
    size_t count = 0;
    for (unsigned char *at = library.code; folder[0] && at + 4 < library.code + library.size;
         at++) {
        /* The same two bytes may start a 32-bit displacement, whose last byte is its sign. */
        if (at[0] == 0x0f && at[1] == CPUID && at[3] != 0 && at[3] != 0xff && count < MOST_PLACES) {
            *(places[count++] = at + 1) = ILLEGAL;
        }
    }
    struct sigaction answer = {.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO}, earlier;
    sigaction(SIGILL, &answer, &earlier);
    int status = real();
    sigaction(SIGILL, &earlier, NULL);
    while (count > 0) {
        *places[--count] = CPUID;
    }
    return status;
}

/* perf_event_open. */

enum { MOST_DESCRIPTORS = 4096, SLOTS = 0x400, L1_LOAD_MISSES = 0x10000 };

typedef struct counter {
    bool is_hardware, is_topdown, is_slots;
    int leader, place;  /* its place in the group, from 1 */
    int members, needs; /* of a leader: its group's size, and how many general counters it takes */
    struct perf_event_mmap_page *page;
} counter;
static counter counters[MOST_DESCRIPTORS];

static bool is_generic(const struct perf_event_attr *asked) {
    return asked->type == PERF_TYPE_HARDWARE || asked->type == PERF_TYPE_HW_CACHE;
}

static bool is_for_little_core(const struct perf_event_attr *asked) {
    return (is_generic(asked) ? asked->config >> 32 : asked->type) == LITTLE;
}

static bool is_intels(const struct perf_event_attr *asked, uint64_t mask, uint64_t config) {
    return is_made_by("Intel") && asked->type == PERF_TYPE_RAW && (asked->config & mask) == config;
}

static bool is_topdown(const struct perf_event_attr *asked) {
    return is_intels(asked, 0xf8ff, 0x8000);
}

/* Some events have a counter of their own, and Zen's floating-point event takes two. */
static int general_counters(const struct perf_event_attr *asked) {
    bool is_plain = asked->type == PERF_TYPE_HARDWARE;
    bool is_cycles = is_plain && (uint32_t)asked->config == PERF_COUNT_HW_CPU_CYCLES;
    bool is_instructions = is_plain && (uint32_t)asked->config == PERF_COUNT_HW_INSTRUCTIONS;
    if (is_made_by("AMD")) {
        return !is_generic(asked) && (asked->config & 0xf000000ff) == 0x03 ? 2 : 1;
    }
    if (is_made_by("Arm")) {
        return !is_cycles;
    }
    return !(is_cycles || is_instructions || is_intels(asked, 0xff, 0) ||
             is_intels(asked, 0xffff, 0x3c) || is_intels(asked, 0xffff, 0xc0));
}

static int refusal_in_core(const struct perf_event_attr *asked, const counter *leader) {
    if (getenv("POSED_OLD_KERNEL") && is_generic(asked) && asked->config >> 32) {
        return ENOENT;
    }
    if (is_made_by("Intel") && is_for_little_core(asked) && asked->type == PERF_TYPE_HW_CACHE &&
        (uint32_t)asked->config == L1_LOAD_MISSES) {
        return ENOENT;
    }
    bool is_refused = (asked->precise_ip && (!asked->sample_period || is_made_by("AMD"))) ||
                      (is_topdown(asked) && !(leader && leader->is_slots)) ||
                      (leader && leader->needs + general_counters(asked) > cpu.counters);
    return is_refused ? EINVAL : 0;
}

static int refusal_in_socket(const struct perf_event_attr *asked, int thread, int on_cpu) {
    bool excludes = asked->exclude_user || asked->exclude_kernel || asked->exclude_hv ||
                    asked->exclude_guest || asked->exclude_idle;
    return getenv("POSED_NO_SOCKETS")                                       ? EACCES
           : thread != -1 || on_cpu < 0 || excludes || asked->sample_period ? EINVAL
                                                                            : 0;
}

static void log_request(const struct perf_event_attr *asked, int on_cpu, bool is_opened) {
    const char *path = getenv("POSED_REQUESTS");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) {
        fprintf(log,
                "type=%u config=%#llx cpu=%d format=%llu precise=%u period=%llu inherit=%u %s\n",
                asked->type, asked->config, on_cpu, asked->read_format, (unsigned)asked->precise_ip,
                asked->sample_period, (unsigned)asked->inherit, is_opened ? "opened" : "refused");
        fclose(log);
    }
}

static long open_event(long (*real)(long, ...), const struct perf_event_attr *given, int thread,
                       int on_cpu, int leader, long flags) {
    struct perf_event_attr asked = {0};
    size_t size = given->size ? given->size : PERF_ATTR_SIZE_VER0;
    memcpy(&asked, given, size < sizeof asked ? size : sizeof asked);
    asked.size = sizeof asked;
    bool is_of_socket = asked.type >= FIRST_OF_SOCKET;
    bool is_of_core = is_generic(&asked) || asked.type == PERF_TYPE_RAW || asked.type == BIG ||
                      asked.type == LITTLE;
    struct perf_event_attr made = asked;
    on_cpu = getenv("POSED_TAKEN") ? 0 : on_cpu;
    int refusal = 0, made_cpu = on_cpu;
    if (is_of_core || is_of_socket) {
        made.type = PERF_TYPE_SOFTWARE;
        made.config = getenv("POSED_CLOCK") ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
        made.precise_ip = made.config1 = 0;
    }
    if (is_of_socket) {
        refusal = refusal_in_socket(&asked, thread, on_cpu);
        thread = 0, made_cpu = -1, made.exclude_kernel = true;
    } else if (is_of_core) {
        refusal = refusal_in_core(&asked, leader < 0 ? NULL : &counters[leader % MOST_DESCRIPTORS]);
        made_cpu = cpu.kinds > 1 && on_cpu < 0 ? is_for_little_core(&asked) : on_cpu;
    }
    long result = refusal ? -1
                          : real(SYS_perf_event_open, &made, (long)thread, (long)made_cpu,
                                 (long)leader, flags);
    int error = refusal ? refusal : errno;
    if (is_of_core || is_of_socket) {
        log_request(&asked, on_cpu, result >= 0);
    }
    if (result >= 0) {
        counter *opened = &counters[result % MOST_DESCRIPTORS];
        *opened = (counter){is_of_core, is_topdown(&asked), is_intels(&asked, 0xffff, SLOTS),
                            .leader = leader < 0 ? (int)result : leader};
        counter *first = &counters[opened->leader % MOST_DESCRIPTORS];
        opened->place = ++first->members;
        first->needs += is_of_core ? general_counters(&asked) : 0;
    }
    errno = error;
    return result;
}

EXPORTED __attribute__((no_sanitize("address", "thread"))) long syscall(long number, ...) {
    FIND_REAL(syscall);
    long given[6];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < 6; i++) {
        given[i] = va_arg(rest, long);
    }
    va_end(rest);
    return number == SYS_perf_event_open && folder[0]
               ? open_event(real, (const void *)given[0], (int)given[1], (int)given[2],
                            (int)given[3], given[4])
               : real(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

/* rdpmc. No CPU has such counters, so reading one faults on every host, and is answered here. */

enum { FIRST_REGISTER = 0x10000, WIDTH = 48 };
/* As in the kernel, a counter starts far below zero, and the page's offset makes up for that. */
static const int64_t offset = (INT64_C(1) << (WIDTH - 1)) - 1;
static long traps;

EXPORTED long posed_traps(void) {
    return traps;
}

/* As when the kernel takes the events off their counters, and puts them back. */
EXPORTED void posed_scheduling(int is_on) {
    for (int i = 0; i < MOST_DESCRIPTORS; i++) {
        if (counters[i].page) {
            counters[i].page->index = is_on ? FIRST_REGISTER + i + 1 : 0;
            counters[i].page->lock += 2;
        }
    }
}

static void answer_rdpmc(int number, siginfo_t *info, void *context) {
    (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (memcmp((const void *)registers[REG_RIP], "\x0f\x33", 2) != 0) {
        signal(number, SIG_DFL);
        return;
    }
    const counter *read = &counters[(uint32_t)registers[REG_RCX] - FIRST_REGISTER];
    uint64_t reading[32] = {0};
    syscall(SYS_read, read->leader, reading, sizeof reading, 0, 0, 0);
    const char *mode = getenv("POSED_RDPMC");
    uint64_t count = reading[2 + read->place] + (mode && strcmp(mode, "wrong") == 0 ? 1000000 : 0);
    /* A topdown event's register holds eight packed fractions, and no count. */
    uint64_t value =
        read->is_topdown ? 0x30200810602c1360 : (count - (uint64_t)offset) % (UINT64_C(1) << WIDTH);
    registers[REG_RAX] = (uint32_t)value;
    registers[REG_RDX] = (greg_t)(value >> 32);
    registers[REG_RIP] += 2;
    traps++;
}

EXPORTED void *mmap(void *place, size_t size, int rights, int flags, int file, off_t start) {
    FIND_REAL(mmap);
    if (file < 0 || file >= MOST_DESCRIPTORS || !counters[file].is_hardware ||
        !(flags & MAP_SHARED) || size != (size_t)getpagesize() || !getenv("POSED_RDPMC")) {
        return real(place, size, rights, flags, file, start);
    }
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer_rdpmc, .sa_flags = SA_SIGINFO},
              NULL);
    struct perf_event_mmap_page *page =
        real(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page->cap_user_rdpmc = 1;
    page->pmc_width = WIDTH;
    page->offset = counters[file].is_topdown ? 0 : offset;
    page->index = FIRST_REGISTER + file + 1;
    return counters[file].page = page;
}
EXPORTED void *mmap64(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap")));
#endif
