// A program for `profile` to trace, which acts out its launches on the stand-in CUPTI. Its argument picks how it
// behaves.

#include "tests/stand_in/cupti/cupti.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

using namespace gputune::stand_in;

namespace {

/// Reading counters needs a context, which the program would have made before it launched anything.
void make_context() {
    void* driver = ::dlopen("libcuda.so.1", RTLD_NOW);
    CUcontext context = nullptr;
    reinterpret_cast<decltype(&cuInit)>(::dlsym(driver, "cuInit"))(0);
    reinterpret_cast<decltype(&cuDevicePrimaryCtxRetain)>(::dlsym(driver, "cuDevicePrimaryCtxRetain"))(&context, 0);
    reinterpret_cast<decltype(&cuCtxSetCurrent)>(::dlsym(driver, "cuCtxSetCurrent"))(context);
}

void work() {
    cupti::initialise();
    for (int launch = 0; launch < 3; ++launch) {
        cupti::launch("_ZN3app4blurIfEEvPT_i", 0, 20'000);
    }
    cupti::launch("plain", 0, 100'000);
}

} // namespace

int main(int argc, char** argv) {
    const std::string mode = argc > 1 ? argv[1] : "";
    if (mode == "held") {
        cupti::hold();
    } else if (mode == "context") {
        make_context();
    } else if (mode == "taken") {
        cupti::take_records();
    } else if (mode == "child" && ::fork() == 0) {
        work();
        cupti::synchronise();
        ::_exit(0);
    }
    work();
    if (mode == "child" && ::fork() == 0) {
        // It inherits the library, and must not write its parent's records a second time.
        return 0;
    }
    while (::wait(nullptr) > 0) {
    }
    if (mode == "gpus") {
        cupti::launch("plain", 1, 50'000);
    } else if (mode == "streams") {
        std::printf("read %c\n", std::getchar());
        std::fputs("a warning\n", stderr);
    } else if (mode == "crash") {
        std::raise(SIGSEGV);
    } else if (mode == "killed") {
        cupti::synchronise();
        std::raise(SIGKILL);
    } else if (mode == "stopped") {
        ::kill(::getppid(), SIGTERM);
        ::sleep(60);
    }
    return mode == "fails" ? 42 : 0;
}
