/* libgputune: the balancer of `gputune run --device A,B`, for a program's own loop.
 *
 *   gputune_balancer* balancer = gputune_balance_open(devices, rows);
 *   for (each iteration) {
 *       for (each device d) start it on gputune_balance_portion(balancer, d);
 *       wait for them all;
 *       gputune_balance_report(balancer, times);
 *   }
 */
#ifndef GPUTUNE_BALANCE_H
#define GPUTUNE_BALANCE_H

#include "gputune.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Several threads may read portions at once, but not during a report. */
typedef struct gputune_balancer gputune_balancer;

/* Units [first, first + count). */
typedef struct gputune_portion {
    int64_t first;
    int64_t count;
} gputune_portion;

/* Starts from an even split of the units, which may be rows, blocks or anything else. NULL unless both are above 0. */
GPUTUNE_API gputune_balancer* gputune_balance_open(size_t devices, int64_t units);
/* Portions are contiguous and in device order. A device that only slows the others down gets an empty one, until it is
 * tried again later. */
GPUTUNE_API gputune_portion gputune_balance_portion(const gputune_balancer* balancer, size_t device);
/* Rebalances, given each device's time for its portion, all in the same unit. The times of empty portions are
 * not read. A time that is not above zero says that the device failed: it gets no more work, and redoing its portion is
 * up to the caller. 0, or -1 once no device is left. */
GPUTUNE_API int gputune_balance_report(gputune_balancer* balancer, const double* times);
GPUTUNE_API void gputune_balance_close(gputune_balancer* balancer);

#ifdef __cplusplus
}
#endif

#endif
