#include "profiler/cpu/runtime/kernel_services.hpp"

#include "profiler/base/error.hpp"
#include "profiler/cpu/runtime/guarded_memory.hpp"

#include <ucontext.h>
#include <unistd.h>

#include "profiler/cpu/runtime/kernel_services.hpp"
#include <atomic>
#include <bit>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <vector>

namespace gputune::cpu {
namespace {

constexpr unsigned type_shift = 61;

template <class T>
constexpr std::uintptr_t type_code = 4 + 2 * std::is_floating_point_v<T> + (sizeof(T) == 8);

template <class T>
T read_as(const std::byte* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

template <class T>
void add_now(T* address, T amount) {
    std::atomic_ref(*address).fetch_add(amount, std::memory_order_relaxed);
}

template <class T>
void apply_as(std::uintptr_t key, const std::byte* sum) {
    if (key >> type_shift == type_code<T>) {
        add_now(reinterpret_cast<T*>(key ^ type_code<T> << type_shift), read_as<T>(sum));
    }
}

class PackedValues {
public:
    explicit PackedValues(const std::byte* values) : values_(values) {}

    template <class T>
    T take() {
        T value{};
        offset_ = round_up(offset_, sizeof value);
        std::memcpy(&value, values_ + offset_, sizeof value);
        offset_ += sizeof value;
        return value;
    }

private:
    const std::byte* values_;
    std::size_t offset_ = 0;
};

template <class T>
std::string printed(const std::string& conversion, T value) {
    std::string text(std::max(0, std::snprintf(nullptr, 0, conversion.c_str(), value)), '\0');
    std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
    return text;
}

std::string print_one(const std::string& conversion, PackedValues& values) {
    const char letter = conversion.back();
    if (std::strchr("diouxXc", letter) != nullptr) {
        const bool wide = conversion.find_first_of("lzjt") != std::string::npos;
        return wide ? printed(conversion, values.take<long long>()) : printed(conversion, values.take<int>());
    }
    if (std::strchr("aAeEfFgG", letter) != nullptr) {
        return printed(conversion, values.take<double>());
    }
    if (letter == 's' || letter == 'p') {
        return printed(conversion, values.take<const char*>());
    }
    return letter == '%' ? "%" : conversion;
}

/// Several cores may fail at once; only the first reports.
[[noreturn]] void abort_with(const std::string& reason) {
    static std::atomic_flag dying;
    while (dying.test_and_set()) {
        pause();
    }
    const std::string line = reason + "\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
    _exit(1);
}

// Allocating is safe here: a kernel that faults holds none of the allocator's locks.
void explain_fault(int signal, siginfo_t* info, void* context) {
    if (signal == SIGFPE) {
        abort_with("integer division by zero");
    }
    if (signal == SIGILL) {
        abort_with("the kernel trapped");
    }
    const auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    const auto* address = static_cast<const std::byte*>(info->si_addr);
    if (std::abs(reinterpret_cast<greg_t>(address) - registers[REG_RSP]) < 65536) {
        abort_with("stack overflow");
    }
    if (info->si_code == SI_KERNEL) {
        abort_with("illegal memory access through a wild pointer");
    }
    const std::string place = GuardedMemory::locate(address);
    const char* access = (registers[REG_ERR] & 2) != 0 ? "write" : "read";
    abort_with(fmt::format("illegal memory access: a {} {}", access,
                           place.empty() ? fmt::format("at {}, which is in no buffer", info->si_addr) : place));
}

/// An alternate stack, so that the handler can run after a stack overflow.
class SignalStack {
public:
    SignalStack() {
        const stack_t stack{.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = memory_.size()};
        sigaltstack(&stack, nullptr);
    }
    SignalStack(const SignalStack&) = delete;
    SignalStack& operator=(const SignalStack&) = delete;
    ~SignalStack() {
        const stack_t none{.ss_flags = SS_DISABLE};
        sigaltstack(&none, nullptr);
    }

private:
    std::vector<char> memory_ = std::vector<char>(65536);
};

} // namespace

template <class T>
void PendingSums::add(LaunchState* state, T* const* addresses, const T* amounts, std::uint64_t lanes) {
    PendingSums* const pending = state->pending;
    for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        T amount = amounts[lane];
        if (pending == nullptr) [[unlikely]] {
            add_now(addresses[lane], amount);
            continue;
        }
        const auto place = reinterpret_cast<std::uintptr_t>(addresses[lane]);
        const std::uintptr_t key = place | type_code<T> << type_shift;
        // The high bits are mixed in, so that small buffers at the same offset in their pages do not collide.
        Entry& entry = pending->entries_[(place / sizeof(T) + (place >> 16U)) % pending->entries_.size()];
        if (entry.key == key) [[likely]] {
            amount += read_as<T>(entry.sum.data());
        } else {
            pending->claim(entry, key);
        }
        std::memcpy(entry.sum.data(), &amount, sizeof amount);
    }
}

template void PendingSums::add(LaunchState*, std::uint32_t* const*, const std::uint32_t*, std::uint64_t);
template void PendingSums::add(LaunchState*, std::uint64_t* const*, const std::uint64_t*, std::uint64_t);
template void PendingSums::add(LaunchState*, float* const*, const float*, std::uint64_t);
template void PendingSums::add(LaunchState*, double* const*, const double*, std::uint64_t);

void PendingSums::claim(Entry& entry, std::uintptr_t key) {
    if (entry.key != 0) {
        apply(entry);
    } else {
        used_.push_back(&entry);
    }
    entry.key = key;
}

void PendingSums::apply(const Entry& entry) {
    apply_as<std::uint32_t>(entry.key, entry.sum.data());
    apply_as<std::uint64_t>(entry.key, entry.sum.data());
    apply_as<float>(entry.key, entry.sum.data());
    apply_as<double>(entry.key, entry.sum.data());
}

void PendingSums::flush() {
    for (Entry* entry : used_) {
        apply(*entry);
        entry->key = 0;
    }
    used_.clear();
}

std::string format_like_printf(const char* format, const std::byte* values) {
    PackedValues packed(values);
    std::string text;
    while (*format != '\0') {
        if (*format != '%') {
            text += *format++;
            continue;
        }
        std::string conversion(1, *format++);
        for (; *format != '\0' && std::strchr("-+ #0123456789.*hlzjt", *format) != nullptr; ++format) {
            conversion += *format == '*' ? std::to_string(packed.take<int>()) : std::string(1, *format);
        }
        if (*format == '\0') {
            return text + conversion;
        }
        text += print_one(conversion + *format++, packed);
    }
    return text;
}

int kernel_print(const char* format, const std::byte* values) {
    const std::string text = format_like_printf(format, values);
    std::fwrite(text.data(), 1, text.size(), stdout);
    return 0;
}

void kernel_fail(const char* reason) {
    std::fflush(stdout);
    abort_with(reason);
}

void kernel_assert(const char* condition, const char* file, unsigned line, const char* function) {
    kernel_fail(fmt::format("{}:{}: assertion `{}` failed in {}", file, line, condition, function).c_str());
}

void explain_faults_of_this_thread() {
    thread_local const SignalStack stack;
    struct sigaction action{};
    action.sa_sigaction = explain_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
        sigaction(signal, &action, nullptr);
    }
}

} // namespace gputune::cpu
