// A program on the mock driver. Its argument picks how it behaves.

#include "tests/inject/mock/mock.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

void work() {
    mock::initialise();
    for (int launch = 0; launch < 3; ++launch) {
        mock::launch("_ZN3app4blurIfEEvPT_i", 0, 20'000);
    }
    mock::launch("plain", 0, 100'000);
}

} // namespace

int main(int argc, char** argv) {
    const std::string mode = argc > 1 ? argv[1] : "";
    if (mode == "held") {
        mock::hold_cupti();
    } else if (mode == "taken") {
        mock::take_records();
    } else if (mode == "child" && ::fork() == 0) {
        work();
        mock::synchronise();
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
        mock::launch("plain", 1, 50'000);
    } else if (mode == "streams") {
        std::printf("read %c\n", std::getchar());
        std::fputs("a warning\n", stderr);
    } else if (mode == "crash") {
        std::raise(SIGSEGV);
    } else if (mode == "killed") {
        mock::synchronise();
        std::raise(SIGKILL);
    } else if (mode == "stopped") {
        ::kill(::getppid(), SIGTERM);
        ::sleep(60);
    }
    return mode == "fails" ? 42 : 0;
}
