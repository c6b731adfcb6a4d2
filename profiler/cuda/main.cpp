#include "profiler/cuda/cuda_compiler.hpp"
#include "profiler/cuda/cuda_device.hpp"
#include "profiler/cuda/gpu_info.hpp"

namespace gputune {
namespace {

class CudaBackend : public Backend {
public:
    std::vector<std::string> list_devices() override {
        std::vector<std::string> uuids;
        for (int ordinal = 0, count = count_gpus(); ordinal < count; ++ordinal) {
            CUdevice device = 0;
            CUuuid uuid{};
            GPUTUNE_CU(cuDeviceGet, &device, ordinal);
            GPUTUNE_CU(cuDeviceGetUuid_v2, &uuid, device);
            uuids.emplace_back(uuid.bytes, sizeof uuid.bytes);
        }
        return uuids;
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
