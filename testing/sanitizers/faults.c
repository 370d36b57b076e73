/* Commits the fault that ISOBIT_FAULT names as it is loaded, to show that the sanitizers work. */
#include <isobit/plugin.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static volatile int shared = INT_MAX;
static char* volatile block;

static void overrun(const isobit_host* host) {
  (void)host;
  block = malloc(8);
  block[8] = 1;
}

static void overflow(const isobit_host* host) {
  (void)host;
  shared += 1;
}

static void leak(const isobit_host* host) {
  (void)host;
  for (int round = 0; round < 100; ++round) block = malloc(8);
}

/* Waits for the other task, so that the two run on different threads. The writes take turns,
 * because ThreadSanitizer can miss two at the same instant; relaxed atomics order nothing. */
static void write_unlocked(void* turn, uint64_t index, void* scratch) {
  (void)scratch;
  int* const next = turn;
  while (__atomic_load_n(next, __ATOMIC_RELAXED) != 1 - (int)index) sched_yield();
  shared = (int)index;
  __atomic_add_fetch(next, 1, __ATOMIC_RELAXED);
}

static void race(const isobit_host* host) {
  int turn = 0;
  host->parallel_for(2, 2, 0, write_unlocked, &turn);
}

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  static const struct {
    const char* name;
    void (*commit)(const isobit_host*);
  } faults[] = {{"overrun", overrun}, {"overflow", overflow}, {"leak", leak}, {"race", race}};
  const char* const wanted = getenv("ISOBIT_FAULT");
  for (size_t at = 0; wanted != NULL && at < sizeof faults / sizeof *faults; ++at) {
    if (strcmp(wanted, faults[at].name) == 0) faults[at].commit(host);
  }
  host->fail(ISOBIT_UNSUPPORTED, "the fault went unnoticed");
  return NULL;
}
