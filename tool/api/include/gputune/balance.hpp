// libgputune's balancer for C++11 and later. balance.h says what each call does.
#ifndef GPUTUNE_BALANCE_HPP
#define GPUTUNE_BALANCE_HPP

#include "balance.h"

#include <memory>
#include <stdexcept>
#include <vector>

namespace gputune {

class Split {
public:
    /// Throws std::invalid_argument unless both counts are positive.
    Split(size_t devices, int64_t units)
        : devices_(devices), balancer_(gputune_balance_open(devices, units), gputune_balance_close) {
        if (!balancer_) {
            throw std::invalid_argument(gputune_error());
        }
    }

    gputune_portion portion(size_t device) const { return gputune_balance_portion(balancer_.get(), device); }
    /// False once no device is left. Throws std::invalid_argument unless there is a time for each device.
    bool report(const std::vector<double>& times) {
        if (times.size() != devices_) {
            throw std::invalid_argument("a report needs one time for each device");
        }
        return gputune_balance_report(balancer_.get(), times.data()) == 0;
    }

private:
    size_t devices_;
    std::unique_ptr<gputune_balancer, void (*)(gputune_balancer*)> balancer_;
};

} // namespace gputune

#endif
