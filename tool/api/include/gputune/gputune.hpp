// libgputune for C++11 and later. gputune.h says what each call does.
#ifndef GPUTUNE_GPUTUNE_HPP
#define GPUTUNE_GPUTUNE_HPP

#include "gputune.h"

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace gputune {

/// A configuration, possibly empty. Valid for as long as the Results that returned it.
class Best {
public:
    explicit Best(const gputune_config* config = nullptr) : config_(config) {}

    explicit operator bool() const { return config_ != nullptr; }
    int64_t integer(const char* name, int64_t fallback) const { return gputune_int(config_, name, fallback); }
    double number(const char* name, double fallback) const { return gputune_number(config_, name, fallback); }
    const char* text(const char* name = nullptr, const char* fallback = "") const {
        return gputune_text(config_, name, fallback);
    }
    const char* match() const { return gputune_match(config_); }
    double time_ms() const { return gputune_time_ms(config_); }
    const gputune_launch* launch(size_t step = 0) const { return gputune_launch_of(config_, step); }

private:
    const gputune_config* config_;
};

class Results {
public:
    explicit Results(const char* path = nullptr) : store_(gputune_open(path), gputune_close) {}

    Best exact(const char* kernel, const std::string& size, const char* device = nullptr) const {
        return Best(gputune_lookup(handle(), kernel, device, size.c_str(), GPUTUNE_EXACT_ONLY));
    }
    Best nearest(const char* kernel, const std::string& size, const char* device = nullptr) const {
        return Best(gputune_lookup(handle(), kernel, device, size.c_str(), GPUTUNE_NEAREST));
    }
    gputune_store* handle() const { return store_.get(); }

private:
    std::unique_ptr<gputune_store, void (*)(gputune_store*)> store_;
};

/// Saves what it has learned when it is destroyed.
class Online {
public:
    /// Throws std::invalid_argument for values that are missing or repeated.
    Online(const Results& results, const std::string& name, const std::vector<int64_t>& values,
           const char* device = nullptr)
        : online_(gputune_online_open(results.handle(), name.c_str(), device, values.data(), values.size()),
                  gputune_online_close) {
        if (!online_) {
            throw std::invalid_argument(gputune_error());
        }
    }

    int64_t next() { return gputune_online_next(online_.get()); }
    bool report(int64_t value, double time) { return gputune_online_report(online_.get(), value, time) == 0; }
    int64_t best() const { return gputune_online_best(online_.get()); }
    bool save() { return gputune_online_save(online_.get()) == 0; }

private:
    std::unique_ptr<gputune_online, int (*)(gputune_online*)> online_;
};

} // namespace gputune

#endif
