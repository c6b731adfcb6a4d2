#pragma once

#include "profiler/base/descriptor.hpp"

#include <map>
#include <string>
#include <vector>

namespace gputune {

struct Command {
    std::vector<std::string> arguments;             ///< The first is looked up in PATH. No shell sees them.
    std::string directory;                          ///< Empty to inherit the working directory.
    std::map<std::string, std::string> environment; ///< Added to the inherited environment.
    std::map<int, int> descriptors;                 ///< Maps child to parent descriptors. 0 to 2 default to inherited.
};

/// A child process that is killed when this object is destroyed, or when the thread that started it exits.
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
    int status = 0; ///< As returned by Process::wait.
    std::string out;
    std::string err;
};

/// Runs a command to its end, with nothing on standard input.
Finished run_command(Command command);

/// Call at the start of `main`. If SIGCHLD were ignored, every child would seem to succeed. If one of descriptors 0 to
/// 2 were closed, messages would go into the next file opened.
void reset_inherited_state();

Descriptor memory_file();
/// Reads the whole file, regardless of its current offset.
std::string read_all(const Descriptor& file);

/// Makes the first SIGINT or SIGTERM only set a flag, so that a command can stop cleanly. A second signal kills.
void catch_interrupts();
/// Ends the process this long after the first signal, even if it is stuck in code that never checks the flag.
void limit_time_to_stop(unsigned seconds);
bool interrupted();
/// Throws Interrupted once the flag is set.
void check_interrupt();

} // namespace gputune
