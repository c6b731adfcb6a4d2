/* libgputune: tuned configurations for a running program.
 *
 * No function throws, prints or ends the program. Every one takes NULL for its handle, so a program whose store is
 * missing or broken runs on its own fallbacks with no checks. gputune_error says what went wrong. */
#ifndef GPUTUNE_GPUTUNE_H
#define GPUTUNE_GPUTUNE_H

#include <stddef.h>
#include <stdint.h>

#define GPUTUNE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

GPUTUNE_API const char* gputune_version(void);

/* Why this thread's last open, look-up, report or save gave NULL or -1, or "" if it worked. */
GPUTUNE_API const char* gputune_error(void);

/* Looking up */

typedef struct gputune_store gputune_store;   /* Thread-safe. */
typedef struct gputune_config gputune_config; /* Valid until its store is closed. */

/* A NULL path is $GPUTUNE_DB, else ./gputune.db. A path that ends in .lock is a job's lock file. The file need not
 * exist or be writable, and is not kept open. Each kernel's winners are read at its first look-up; open it again to see
 * later ones. */
GPUTUNE_API gputune_store* gputune_open(const char* path);
GPUTUNE_API void gputune_close(gputune_store* store);

enum { GPUTUNE_EXACT_ONLY = 0, GPUTUNE_NEAREST = 1 };

/* The best configuration, or NULL when there is none.
 *   kernel  a job's name, or a kernel's
 *   device  "cuda:N", "cpu", "cpu:N", a name such as cudaDeviceProp's, or NULL for the first GPU, else the CPU
 *   size    the job's constants, as in "M=1024 N=512". Those that the job derives from them are worked out.
 *           Others that are left out, or all with NULL, are taken to be as tuned.
 *   flags   GPUTUNE_NEAREST accepts an unverified match of another size, device or version, if it passes the job's
 *           constraints and the device's limits at this size. */
GPUTUNE_API const gputune_config* gputune_lookup(gputune_store* store, const char* kernel, const char* device,
                                                 const char* size, int flags);

/* Each returns `fallback` when the configuration is NULL, or has no such parameter of that type. */
GPUTUNE_API int64_t gputune_int(const gputune_config* config, const char* name, int64_t fallback);
GPUTUNE_API double gputune_number(const gputune_config* config, const char* name, double fallback);
/* Any value as source code text. A NULL name returns them all: "BLOCK=256 COARSEN=2". */
GPUTUNE_API const char* gputune_text(const gputune_config* config, const char* name, const char* fallback);

/* "exact", "other_size", "other_device", "stale", or "none" for NULL. */
GPUTUNE_API const char* gputune_match(const gputune_config* config);
/* The time at the size and on the device where it was tuned; 0 for NULL. */
GPUTUNE_API double gputune_time_ms(const gputune_config* config);

typedef struct gputune_launch {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes;
} gputune_launch;

/* A step's launch, counting from 0. NULL past the last step, or if the match is not exact, since a launch depends on
 * the size. */
GPUTUNE_API const gputune_launch* gputune_launch_of(const gputune_config* config, size_t step);

/* Tuning while running */

typedef struct gputune_online gputune_online; /* Thread-safe. */

/* A bandit over distinct values, such as block sizes or stream counts, all of which must give right results. It starts
 * from what earlier runs saved under this name and device. With a NULL store or a lock file it saves nothing. NULL
 * only for a missing name, or values that are missing or repeated. */
GPUTUNE_API gputune_online* gputune_online_open(gputune_store* store, const char* name, const char* device,
                                                const int64_t* values, size_t count);
/* The value to use next. It may be called again before the last one is reported. */
GPUTUNE_API int64_t gputune_online_next(gputune_online* online);
/* Reports the time of a fixed amount of work, always in the same unit. A time that is not positive means that the value
 * failed, and it is not offered again while another works. 0, or -1 for a value that is not one of the bandit's. */
GPUTUNE_API int gputune_online_report(gputune_online* online, int64_t value, double time);
/* The fastest value so far, or the first value before any has a time. */
GPUTUNE_API int64_t gputune_online_best(gputune_online* online);
/* Creates the store if needed. Returns 0, or -1 if it cannot be written. */
GPUTUNE_API int gputune_online_save(gputune_online* online);
/* Saves the bandit, and frees it even if saving fails. */
GPUTUNE_API int gputune_online_close(gputune_online* online);

#ifdef __cplusplus
}
#endif

#endif
