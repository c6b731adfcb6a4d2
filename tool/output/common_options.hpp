#pragma once

#include "profiler/job/setting_text.hpp"
#include "tool/command.hpp"
#include "tuner/engine/job_case.hpp"

namespace gputune {

/// The flags that mean the same in every command. Each command lists the ones that it uses.
struct CommonOptions {
    std::string device;            ///< Empty for the default device.
    std::vector<std::string> sets; ///< NAME=VALUE
    bool json = false;

    Option device_option();
    Option db_option();
    Option set_option();
    Option json_option();
    Option timeout_option();

    /// --db, else GPUTUNE_DB, else ./gputune.db.
    [[nodiscard]] std::string store_path() const;
    /// How long one launch may take.
    [[nodiscard]] double timeout_ms() const;
    /// The environment's notes go to standard error.
    [[nodiscard]] Environment environment() const;
    /// Starts the device that --device names, catches Ctrl-C from now on, and tells the user what the device lacks.
    [[nodiscard]] std::unique_ptr<Executor> open_device() const;

private:
    std::string db_;
    std::string timeout_ = "10s";
};

} // namespace gputune
