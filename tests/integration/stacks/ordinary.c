/* A program that was not built for profiling. Its argument says where it spends its time. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;

static int has_time(void) {
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): only raise() runs the handler */
    return clock() < CLOCKS_PER_SEC / 5;
}

static __attribute__((noinline)) void grind(int unused) {
    while (has_time()) {
        for (int i = 0; i < 500000; i++) {
            sink += unused;
        }
    }
}

static __attribute__((noinline)) void descend(int depth) {
    volatile char room[512] = {0};
    (depth ? descend : grind)(depth - 1);
    sink += room[0];
}

static __attribute__((noinline)) void in_kernel(void) {
    static char room[1 << 20];
    while (has_time()) {
        sink += syscall(SYS_getrandom, room, sizeof room, 0); /* a newer libc's uses the vDSO */
    }
}

static __attribute__((noinline)) void in_vdso(void) {
    struct timespec resolution;
    while (has_time()) {
        for (int i = 0; i < 100000; i++) {
            sink += clock_getres(CLOCK_MONOTONIC, &resolution);
        }
    }
}

static __attribute__((used, section("model"))) void pattern(void) {
    for (volatile int i = 0; i < 500000; i++) {
    }
}
extern char model_start[] __asm__("__start_model"), model_end[] __asm__("__stop_model");

/* As a JVM does, it writes its map at the end. */
static void in_generated_code(void) {
    size_t size = (size_t)(model_end - model_start);
    char *code =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, model_start, size);
    __builtin___clear_cache(code, code + size);
    while (has_time()) {
        ((void (*)(void))code)();
    }
    printf("%p %zx generated loop\n", (void *)code, size);
}

int main(int count, char **words) {
    const char *where = count > 1 ? words[1] : "";
    if (strcmp(where, "deep") == 0) {
        descend(80);
    } else if (strcmp(where, "signal") == 0) {
        signal(SIGUSR1, grind);
        raise(SIGUSR1);
    } else if (strcmp(where, "kernel") == 0) {
        in_kernel();
    } else if (strcmp(where, "vdso") == 0) {
        in_vdso();
    } else if (strcmp(where, "generated") == 0) {
        in_generated_code();
    } else {
        if (strcmp(where, "later") == 0) {
            puts("ready");
            fflush(stdout);
            sink += getchar();
        }
        grind(1);
    }
    return sink == 1;
}
