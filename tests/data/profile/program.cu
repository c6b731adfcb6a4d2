// A program that knows nothing of gputune. Its argument picks what it does after its ordinary work.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace app {

template <class Real>
__global__ void increment(Real* data, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        data[i] += 1;
    }
}

} // namespace app

__global__ void chain(float* out, int steps) {
    float a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
    for (int step = 0; step < steps; ++step) {
        a = a * 0.5f + 1, b = b * 0.5f + 1, c = c * 0.5f + 1, d = d * 0.5f + 1;
    }
    out[blockIdx.x * blockDim.x + threadIdx.x] = a + b + c + d;
}

__global__ void in_graph(float* out) {
    out[threadIdx.x] = 1;
}

__global__ void stray(float* nowhere) {
    *nowhere = 1;
}

constexpr int n = 1 << 25;

int ordinary_work() {
    float *data, *scratch;
    cudaMalloc(&data, n * sizeof(float));
    cudaMalloc(&scratch, n * sizeof(float));
    cudaMemset(data, 0, n * sizeof(float));
    for (int launch = 0; launch < 10; ++launch) {
        app::increment<<<n / 256, 256>>>(data, n);
    }
    for (int launch = 0; launch < 5; ++launch) {
        chain<<<16384, 32>>>(scratch, 4096);
    }

    cudaStream_t streams[2];
    for (cudaStream_t& stream : streams) {
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    }
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    in_graph<<<1, 32, 0, streams[0]>>>(scratch);
    in_graph<<<1, 32, 0, streams[0]>>>(scratch);
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&executable, graph);
    for (int launch = 0; launch < 3; ++launch) {
        cudaGraphLaunch(executable, streams[0]);
    }
    std::thread([&] { chain<<<1, 32, 0, streams[1]>>>(scratch, 20000); }).join();
    chain<<<1, 32, 0, streams[0]>>>(scratch, 20000);
    cudaDeviceSynchronize();

    std::vector<float> host(1 << 18);
    cudaMemcpy(host.data(), data, host.size() * sizeof(float), cudaMemcpyDeviceToHost);
    std::fprintf(stderr, "result %g, %s\n", host.back(), cudaGetErrorName(cudaGetLastError()));
    return host.back() == 10 ? 0 : 1;
}

int main(int argc, char** argv) {
    const std::string mode = argc > 1 ? argv[1] : "";
    if (mode == "fork") {
        if (fork() == 0) {
            _exit(ordinary_work());
        }
        wait(nullptr);
    }
    const int status = ordinary_work();
    if (mode == "abort") {
        app::increment<double><<<1, 32>>>(nullptr, 0);
        usleep(20000);
        std::abort();
    }
    if (mode == "stray") {
        stray<<<1, 1>>>(nullptr);
        return cudaDeviceSynchronize() == cudaSuccess ? 0 : 7;
    }
    if (mode == "reset") {
        cudaDeviceReset();
        return ordinary_work();
    }
    return status;
}
