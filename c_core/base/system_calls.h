/* The system calls around a count, made in place. Where the kernel guards against speculation,
 * every function that is open across a system call ends in a mispredicted return, libc's wrapper
 * too. */
#ifndef PG_BASE_SYSTEM_CALLS_H
#define PG_BASE_SYSTEM_CALLS_H

#include <stddef.h>
#include <sys/syscall.h>

/* Marks a function that must become part of its caller for that reason. */
#define PG_QUICK __attribute__((always_inline)) static inline
/* The same for a public function, which link-time optimisation makes part of a binding's glue. */
#define PG_INLINED extern inline __attribute__((always_inline))

/* Gives the result, or minus an errno. */
#if defined(__x86_64__)
PG_QUICK long pg_system_call(long number, long first, long second, long third) {
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return number;
}
#elif defined(__aarch64__)
PG_QUICK long pg_system_call(long number, long first, long second, long third) {
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
}
#else
#include <errno.h>
long syscall(long number, ...);
PG_QUICK long pg_system_call(long number, long first, long second, long third) {
    long result = syscall(number, first, second, third);
    return result < 0 ? -errno : result;
}
#endif

#endif
