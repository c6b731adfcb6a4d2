#include "profiler/cpu/compiler/cpu_compiler.hpp"
#include "profiler/cpu/runtime/cpu_device.hpp"

namespace gputune {
namespace {

class CpuBackend final : public Backend {
public:
    std::unique_ptr<Device> open_device(const std::string& spec) override { return cpu::open_device(spec); }
    std::unique_ptr<Compiler> open_compiler(const std::string& architecture) override {
        return cpu::open_compiler(architecture);
    }
};

} // namespace
} // namespace gputune

int main() {
    gputune::CpuBackend backend;
    return gputune::run_worker(backend);
}
