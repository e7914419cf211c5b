/* A process, its descendants and their threads, as /proc lists them. */
#ifndef PG_BASE_FAMILY_H
#define PG_BASE_FAMILY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero is an empty list. Free its `ids`. */
typedef struct pg_ids {
    int *ids;
    size_t count, capacity;
} pg_ids;

/* Those that give an int give 0 or an errno. A process that has gone has an empty list. */
int pg_ids_add(pg_ids *list, int id);
void pg_ids_sort(pg_ids *list);
/* For a sorted list. */
bool pg_ids_have(const pg_ids *list, int id);

/* Adds the process's threads. It may miss some while others end. */
int pg_list_threads(pg_ids *threads, int process);
/* Their exact number at one moment. */
size_t pg_count_threads(int process);
/* Makes the list that of the process and its descendants, sorted. */
int pg_list_family(pg_ids *processes, int process);
/* A number from a process's stat file, or else 0. The fields are numbered as in proc(5). */
enum { PG_STAT_PARENT = 4, PG_STAT_FLAGS = 9, PG_STAT_START = 22 };
int64_t pg_stat_number(int process, int field);
/* The last number on a line of its status file, such as "NSpid:", or else `otherwise`. */
int64_t pg_status_number(int process, const char *label, int64_t otherwise);
/* Whether it is running, or waits for a CPU or a device. */
bool pg_thread_is_busy(int thread);

/* In a simulation, these count each instruction as a nanosecond. */

/* Gives a clock of the calling thread's CPU time, which any thread can read. */
int pg_own_cpu_clock(void);
int64_t pg_cpu_clock_ns(int clock);
/* The CPU time of this process and of its descendants, those that it has waited for included. */
int64_t pg_family_cpu_ns(void);

#endif
