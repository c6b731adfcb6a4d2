#include "profiler/cuda/cuda_compiler.hpp"
#include "profiler/cuda/cuda_device.hpp"
#include "profiler/cuda/gpu_info.hpp"

namespace gputune {
namespace {

class CudaBackend : public Backend {
public:
    std::vector<std::string> list_devices() override {
        std::vector<std::string> specs(count_gpus());
        for (std::size_t ordinal = 0; ordinal < specs.size(); ++ordinal) {
            specs[ordinal] = "cuda:" + std::to_string(ordinal);
        }
        return specs;
    }
    std::unique_ptr<Device> open_device(const std::string& spec) override {
        return open_cuda_device(std::stoi(spec.substr(spec.find(':') + 1)));
    }
    std::unique_ptr<Compiler> open_compiler(const std::string& architecture) override {
        return make_cuda_compiler(architecture);
    }
};

} // namespace
} // namespace gputune

int main() {
    gputune::CudaBackend backend;
    return gputune::run_worker(backend);
}
