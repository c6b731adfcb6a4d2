#pragma once

#include "profiler/job/resolve/resolver.hpp"

namespace gputune {

/// The first line of the headers that `best` writes.
constexpr std::string_view generated_header_mark = "// Written by gputune best. Do not edit.\n";

struct Output {
    /// A header, a job or an array may replace an earlier one, where a report may not.
    enum class Kind : std::uint8_t { report, header, job, array };

    std::string flag;
    fs::path path; ///< Empty when the flag was not given.
    Kind kind = Kind::report;
};

/// Prevents a command from overwriting the user's files, under any path or link. Every refusal is an InputError.
class OutputGuard {
public:
    /// Refuses two outputs in one file, a store, and a file named like a job, source, script, lock or data file. It
    /// opens the outputs, which would release this process's locks on a store, so construct it while none is open.
    OutputGuard(std::vector<Output> outputs, const fs::path& store);

    /// `what` is for the message: "the workload".
    void protect(const fs::path& input, std::string_view what) const;
    /// Protects the files that a program's command names, in whole words or as in --input=FILE.
    void protect_command(const std::vector<std::string>& words) const;
    /// Protects all that a case reads, and its job's lock file.
    void protect(const Resolver& resolver) const;
    /// The same for every case.
    void protect(const Job& job, const DeviceInfo& device) const;

private:
    void protect_files(const Job& job, const std::vector<fs::path>& files) const;

    std::vector<Output> outputs_;
};

/// Whether overwriting the file would lose nothing. Also true if it does not exist.
bool is_blank_file(const fs::path& file);

/// Whether the file starts like the JSON, header or flags that a gputune command writes.
bool is_written_by_gputune(const fs::path& file);

} // namespace gputune
