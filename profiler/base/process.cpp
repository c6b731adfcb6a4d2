#include "profiler/base/process.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <unistd.h>

namespace gputune {
namespace {

std::vector<std::string> merged_environment(const std::map<std::string, std::string>& additions) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (!additions.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
            entries.emplace_back(*entry);
        }
    }
    for (const auto& [name, value] : additions) {
        entries.push_back(fmt::format("{}={}", name, value));
    }
    return entries;
}

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& text : strings) {
        pointers.push_back(const_cast<char*>(text.c_str()));
    }
    pointers.push_back(nullptr);
    return pointers;
}

std::atomic<bool> interrupt_seen;
std::atomic<unsigned> seconds_to_stop;

} // namespace

Process::Process(const Command& command) {
    const std::vector<std::string> environment = merged_environment(command.environment);
    const std::vector<char*> envp = null_terminated(environment);
    const std::vector<char*> argv = null_terminated(command.arguments);
    // Duplicate the descriptors above every target number first, so that no dup2 overwrites another's source.
    constexpr int first_spare_number = 16;
    std::vector<std::pair<int, Descriptor>> handed;
    handed.reserve(command.descriptors.size());
    for (const auto& [theirs, ours] : command.descriptors) {
        if (!handed.emplace_back(theirs, Descriptor(::fcntl(ours, F_DUPFD_CLOEXEC, first_spare_number))).second) {
            throw_errno("cannot start " + command.arguments.front() + " (see ulimit -n)");
        }
    }
    const pid_t parent = ::getpid();

    // posix_spawn cannot set a parent-death signal, and fork would copy the page tables for gigabytes of memory.
    volatile int failure = 0;
    const pid_t child = ::vfork(); // NOLINT(bugprone-unsafe-functions)
    if (child == 0) {
        bool ready = ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == parent;
        ready = ready && (command.directory.empty() || ::chdir(command.directory.c_str()) == 0);
        for (const auto& [theirs, ours] : handed) {
            ready = ready && ::dup2(ours.get(), theirs) >= 0;
        }
        if (ready) {
            ::execvpe(argv[0], argv.data(), envp.data());
        }
        failure = errno;
        ::_exit(127);
    }
    if (child < 0) {
        throw_errno("cannot start " + command.arguments.front());
    }
    id_ = child;
    if (failure != 0) {
        wait();
        throw InputError("cannot run {}: {}", command.arguments.front(), std::strerror(failure));
    }
}

Process::~Process() {
    send_signal(SIGKILL);
    wait();
}

void Process::send_signal(int signal) const {
    if (status_ < 0) {
        ::kill(id_, signal);
    }
}

int Process::wait() {
    if (status_ < 0) {
        int raw = 0;
        while (::waitpid(id_, &raw, 0) < 0 && errno == EINTR) {
        }
        status_ = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
    }
    return status_;
}

Finished run_command(Command command) {
    const Descriptor in = memory_file();
    const Descriptor out = memory_file();
    const Descriptor err = memory_file();
    command.descriptors = {{0, in.get()}, {1, out.get()}, {2, err.get()}};
    const int status = Process(command).wait();
    return {status, read_all(out), read_all(err)};
}

void reset_inherited_state() {
    std::signal(SIGCHLD, SIG_DFL);
    for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(number, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) != number) {
            throw_errno("cannot open /dev/null");
        }
    }
}

Descriptor memory_file() {
    Descriptor file(::memfd_create("gputune", MFD_CLOEXEC));
    if (!file) {
        throw_errno("cannot create shared memory");
    }
    return file;
}

std::string read_all(const Descriptor& file) {
    return read_file(fmt::format("/proc/self/fd/{}", file.get()));
}

void catch_interrupts() {
    struct sigaction action{};
    action.sa_handler = [](int) {
        if (!interrupt_seen.exchange(true)) {
            ::alarm(seconds_to_stop);
        }
    };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    ::sigaction(SIGINT, &action, nullptr);
    ::sigaction(SIGTERM, &action, nullptr);
}

void limit_time_to_stop(unsigned seconds) {
    std::signal(SIGALRM, [](int) { ::_exit(static_cast<int>(ExitCode::interrupted)); });
    seconds_to_stop = seconds;
}

bool interrupted() {
    return interrupt_seen;
}

void check_interrupt() {
    if (interrupted()) {
        throw Interrupted("interrupted");
    }
}

} // namespace gputune
