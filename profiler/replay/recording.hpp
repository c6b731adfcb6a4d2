#pragma once

// A search space that was measured once, on a real GPU, and saved.

#include "profiler/base/files.hpp"
#include "profiler/device/trial.hpp"

#include <span>

namespace gputune {

struct RecordedRow {
    Status status = Status::ok;
    std::string reason;
    double compile_ms = 0;
    double time_ms = 0;              ///< As the file states it. Only benchmarks read it: a search sees launches.
    std::vector<double> launches_ms; ///< Never empty when the status is ok.
};

struct Recording {
    std::string kernel; ///< The file's name if the file names no kernel.
    DeviceInfo device;
    Hash fingerprint; ///< A hash of the uncompressed contents.
    /// Each parameter's values are sorted, and so are the rows, so that nothing depends on the order in the file.
    std::vector<Parameter> parameters;
    /// For each row in turn, the position of its value in each parameter's list.
    std::vector<std::uint32_t> positions;
    std::vector<RecordedRow> rows;

    [[nodiscard]] std::span<const std::uint32_t> positions_of(std::size_t row) const;
    [[nodiscard]] Config config(std::size_t row) const;
    /// The configuration of every row, for building a Space.
    [[nodiscard]] std::vector<Config> configs() const;
    [[nodiscard]] std::optional<std::size_t> find(const Config& config) const;
};

/// Reads a Kernel Tuner cache file or T4 results, plain or gzipped. Throws InputError with the place and the cause.
Recording read_recording(const fs::path& path);

} // namespace gputune
