#pragma once

#include "profiler/base/descriptor.hpp"

#include <map>
#include <string>
#include <vector>

namespace gputune {

struct Command {
    std::vector<std::string> arguments;             ///< The first is looked up in PATH. No shell sees them.
    std::string directory;                          ///< Empty for the caller's.
    std::map<std::string, std::string> environment; ///< Added to the caller's.
    std::map<int, int> descriptors;                 ///< The child's number, then ours. 0 to 2 are inherited otherwise.
};

/// A child that cannot outlive its owner: it is killed with this object, and when the thread that started it dies.
class Process {
public:
    /// Throws InputError when the program cannot be started.
    explicit Process(const Command& command);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    [[nodiscard]] int id() const { return id_; }
    void send_signal(int signal) const;
    /// The exit code, or 128 plus the signal that ended it, as a shell reports it.
    int wait();

private:
    int id_ = -1;
    int status_ = -1;
};

struct Finished {
    int status = 0; ///< As Process::wait gives it.
    std::string out;
    std::string err;
};

/// Runs a command to its end, with nothing on standard input.
Finished run_command(Command command);

/// For a `main`. With SIGCHLD ignored every child would seem to succeed, and with one of descriptors 0 to 2 closed,
/// messages would go into the next file to be opened.
void reset_inherited_state();

/// An unnamed file in memory.
Descriptor memory_file();
/// All that the file holds, wherever its position is.
std::string read_all(const Descriptor& file);

} // namespace gputune
