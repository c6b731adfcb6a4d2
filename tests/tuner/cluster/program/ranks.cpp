#include "tests/tuner/cluster/program/ranks.hpp"

#include <fmt/core.h>

#include <csignal>
#include <thread>

namespace gputune {

void write_cluster_job(const Sandbox& sandbox, int values, int crashing, int hanging) {
    sandbox.write("offset.cuh", "constexpr int offset = V;");
    sandbox.write("x.bin", std::string(3'000'000, '\1'));
    sandbox.write("k.cu", R"(#include "offset.cuh"
__global__ void k(const volatile int* x, int* y) {
    if (V == CRASH) y[1ll << 40] = 1;
    while (V == HANG && x[0]) {}
    y[threadIdx.x] = x[749000 + threadIdx.x + offset];
})");
    sandbox.write("job.yaml", fmt::format(R"(source: k.cu
kernel: k
parameters: {{V: 'list(range({}))'}}
defines: {{CRASH: {}, HANG: {}}}
block: [32]
grid: [1]
arguments:
  - {{name: x, type: int32, fill: {{file: x.bin}}}}
  - {{name: y, type: int32, size: 32, expect: 0x01010101}}
)",
                                          values, crashing, hanging));
}

void write_cluster_recording(const Sandbox& sandbox, int values) {
    std::string rows;
    for (int value = 0; value < values; ++value) {
        rows += fmt::format(R"({2}"{0}": {{"V": {0}, "time": {1}.0, "times": [{1}.0], "compile_time": 100.0}})", value,
                            1 + std::abs(value - 7), value > 0 ? ",\n" : "");
    }
    sandbox.write("recording.json",
                  R"({"device_name": "Card", "kernel_name": "k", "tune_params_keys": ["V"], "cache": {)" + rows + "}}");
}

std::vector<std::string> tune_words(const std::vector<std::string>& more) {
    std::vector<std::string> words = {"tune",        "--json", "--strategy", "exhaustive", "--job-parameters-only",
                                      "--no-verdict"};
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

std::multiset<int> values_where(const Json& tuned, const std::function<bool(const Json&)>& test) {
    std::multiset<int> values;
    for (const Json& trial : tuned.at("trials")) {
        if (test(trial)) {
            values.insert(trial.at("config").at("V").get<int>());
        }
    }
    return values;
}

Ranks::Ranks(const Sandbox& sandbox, Command command) : sandbox_(sandbox) {
    constexpr const char* move_apart = R"(
        echo $$ > pid$OMPI_COMM_WORLD_RANK
        if [ $OMPI_COMM_WORLD_RANK != 0 ]; then
            mkdir -p rank$OMPI_COMM_WORLD_RANK && cd rank$OMPI_COMM_WORLD_RANK && export GPUTUNE_CACHE=$PWD/cache
        fi
        exec "$@")";
    command.arguments.insert(command.arguments.begin(), {"mpirun", "--allow-run-as-root", "--oversubscribe",
                                                         "--bind-to", "none", "-n", "3", "sh", "-c", move_apart, "sh"});
    command.environment.insert({{"OMPI_MCA_btl", "self,tcp"},
                                {"OMPI_MCA_btl_tcp_if_include", "lo"},
                                {"OMPI_MCA_oob_tcp_if_include", "lo"},
                                {"TMPDIR", sandbox.path()}});
    const Descriptor nothing = memory_file();
    command.descriptors = {{0, nothing.get()}, {1, out_.get()}, {2, err_.get()}};
    launcher_.emplace(command);
}

Ranks::~Ranks() {
    // mpirun ends its ranks when it is asked to stop, and cannot when it is killed.
    launcher_->send_signal(SIGTERM);
    launcher_->wait();
}

std::set<int> Ranks::await_trials(std::size_t count) const {
    std::set<int> values;
    for (int tries = 0; tries < 12000 && values.size() < count; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        std::string text = log();
        text.resize(text.rfind('\n') + 1);
        for (std::size_t at = text.find("V="); at != std::string::npos; at = text.find("V=", at + 1)) {
            values.insert(std::atoi(text.c_str() + at + 2));
        }
    }
    REQUIRE_MESSAGE(values.size() >= count, log());
    return values;
}

void Ranks::signal(int rank, int signal) const {
    REQUIRE(::kill(std::stoi(read_file(sandbox_.path(fmt::format("pid{}", rank)))), signal) == 0);
}

Json Ranks::answer() {
    REQUIRE_MESSAGE(wait() == 0, log());
    const std::string out = read_all(out_);
    CHECK_MESSAGE(out.find('\n') == out.size() - 1, "the output is laid out for a terminal");
    return Json::parse(out);
}

} // namespace gputune
