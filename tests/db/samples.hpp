#pragma once

// Made-up results, for the tests of all that reads a store.

#include "db/connection.hpp"
#include "db/tuning.hpp"

#include <fmt/core.h>

namespace gputune::samples {

inline DeviceInfo gpu(const std::string& name = "Sample GPU") {
    return {DeviceKind::cuda, "cuda:0", name, "sm_90", "580.1", "NVRTC 13.0", "cupti", 132};
}

inline Context context(std::int64_t size = 1000, const std::string& source = "v1", const std::string& job = "saxpy") {
    return {job, "", fmt::format("{}-{}", source, size), source, {{"N", size}}, {"blas::axpy<float, TILE>"}, gpu()};
}

inline Config block(std::int64_t threads) {
    return {{"BLOCK", threads}};
}

inline Trial timed(Config config, double ms) {
    return {.config = std::move(config),
            .samples_ms = {ms * 0.99, ms, ms * 1.01},
            .time_ms = ms,
            .score = ms,
            .launches = 5,
            .compile_ms = 40};
}

inline Trial failed(Config config, Status status, const std::string& reason = "it went wrong") {
    return {.config = std::move(config), .status = status, .reason = reason};
}

inline Winner winner(Config config, double ms) {
    return {{std::move(config),
             {ms, ms * 0.98, ms * 1.02},
             ms,
             0,
             {{"axpy", {8, 1, 1}, {128, 1, 1}, 256}},
             Interval{2, 1.9, 2.1}},
            block(32),
            2 * ms};
}

inline RunSpec spec(std::vector<Value> blocks = {32, 64, 128, 256}) {
    return {.commit = "0123456789ab", .strategy = "ucb", .parameters = {{"BLOCK", std::move(blocks)}}, .space = 4};
}

/// A whole run of one trial, which wins.
inline void tune(const Store& store, const Context& where, const Config& config, double ms = 1,
                 const RunSpec& asked = spec()) {
    Run run(store, where, asked);
    run.add(timed(config, ms), 1);
    run.finish("converged", winner(config, ms));
}

inline std::int64_t rows_in(const Store& store, const std::string& table) {
    return store.connection().integer("SELECT count(*) FROM " + table).value();
}

} // namespace gputune::samples
