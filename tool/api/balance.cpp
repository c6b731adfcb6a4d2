#include "gputune/balance.h"

#include "profiler/base/error.hpp"
#include "tool/api/boundary.hpp"
#include "tuner/balance/balancer.hpp"

using namespace gputune;

struct gputune_balancer : Balancer {
    using Balancer::Balancer;
};

gputune_balancer* gputune_balance_open(size_t devices, int64_t units) {
    return guarded<gputune_balancer*>(nullptr, [&] {
        if (devices == 0 || units < 1) {
            throw InputError("a balancer needs at least one device and one unit of work");
        }
        return new gputune_balancer(devices, units);
    });
}

gputune_portion gputune_balance_portion(const gputune_balancer* balancer, size_t device) {
    if (balancer == nullptr || device >= balancer->portions().size()) {
        return {0, 0};
    }
    return {balancer->portions()[device].first, balancer->portions()[device].count};
}

int gputune_balance_report(gputune_balancer* balancer, const double* times) {
    return guarded(-1, [&] {
        if (balancer == nullptr || times == nullptr) {
            throw InputError("a report needs a balancer, and a time for each of its devices");
        }
        balancer->report({times, balancer->portions().size()});
        if (!balancer->any_left()) {
            throw NegativeAnswer("every device has failed");
        }
        return 0;
    });
}

void gputune_balance_close(gputune_balancer* balancer) {
    delete balancer;
}
