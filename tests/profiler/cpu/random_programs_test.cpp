// Random kernels with every kind of control flow and addressing, against an interpreter that runs one thread at a time.

#include "profiler/base/files.hpp"
#include "tests/profiler/cpu/harness.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <functional>
#include <random>

using namespace gputune;

namespace {

constexpr unsigned variable_count = 4;
constexpr unsigned table_size = 4096;
constexpr unsigned local_size = 8;
constexpr unsigned uniform_value = 5;

struct Thread {
    std::array<unsigned, 3> id;
    unsigned block;
    std::array<unsigned, variable_count> variables;
    std::array<unsigned, local_size> local{};
    std::array<unsigned, 4> counters{};
    /// Where this thread alone may write.
    unsigned* own;
};

unsigned table_entry(unsigned index) {
    return index * 2654435761U >> 7U;
}

struct Term {
    std::string text;
    std::function<unsigned(const Thread&)> value;
};

enum class Flow : std::uint8_t { on, breaks, continues, returns };

struct Statement {
    std::string text;
    std::function<Flow(Thread&)> run;
};

struct Operator {
    const char* pattern;
    unsigned (*apply)(unsigned, unsigned);
};

const std::vector<Operator> operators = {
    {"({} + {})", [](unsigned a, unsigned b) { return a + b; }},
    {"({} - {})", [](unsigned a, unsigned b) { return a - b; }},
    {"({} * {})", [](unsigned a, unsigned b) { return a * b; }},
    {"({} & {})", [](unsigned a, unsigned b) { return a & b; }},
    {"({} | {})", [](unsigned a, unsigned b) { return a | b; }},
    {"({} ^ {})", [](unsigned a, unsigned b) { return a ^ b; }},
    {"({} >> ({} & 7))", [](unsigned a, unsigned b) { return a >> (b & 7U); }},
    {"({} << ({} & 7))", [](unsigned a, unsigned b) { return a << (b & 7U); }},
    {"({} / max({}, 1u))", [](unsigned a, unsigned b) { return a / std::max(b, 1U); }},
    {"({} % max({}, 1u))", [](unsigned a, unsigned b) { return a % std::max(b, 1U); }},
    {"min({}, {})", [](unsigned a, unsigned b) { return std::min(a, b); }},
    {"unsigned(int({}) < int({}))",
     [](unsigned a, unsigned b) { return unsigned{static_cast<int>(a) < static_cast<int>(b)}; }},
    {"unsigned((size_t({}) + {}) >> 3)",
     [](unsigned a, unsigned b) { return static_cast<unsigned>((std::size_t{a} + b) >> 3U); }},
    {"table[({} + {}) % 4096]", [](unsigned a, unsigned b) { return table_entry((a + b) % table_size); }},
    {"guarded(table, {} - {})", [](unsigned a, unsigned b) { return a - b < table_size ? table_entry(a - b) : 1; }},
    {"guarded(table, {} * 3 + {})",
     [](unsigned a, unsigned b) { return a * 3 + b < table_size ? table_entry(a * 3 + b) : 1; }},
};

class Generator {
public:
    explicit Generator(unsigned seed) : random_(seed) {}

    unsigned below(std::size_t limit) { return random_() % limit; }

    /// `converged` where all threads that have not returned are sure to get here together.
    Statement block(unsigned depth, unsigned loops, bool converged) {
        std::vector<Statement> parts;
        std::string text = "{\n";
        for (unsigned left = depth == 0 ? 6 : 1 + below(3); left > 0; --left) {
            parts.push_back(statement(depth, loops, converged));
            converged = converged && (loops == 0 || (parts.back().text.find("break") == std::string::npos &&
                                                     parts.back().text.find("continue") == std::string::npos));
            text += parts.back().text + "\n";
        }
        return {text + "}", [parts](Thread& thread) {
                    Flow flow = Flow::on;
                    for (auto part = parts.begin(); part != parts.end() && flow == Flow::on; ++part) {
                        flow = part->run(thread);
                    }
                    return flow;
                }};
    }

private:
    Term leaf() {
        const unsigned which = below(4);
        const unsigned number = std::array{1U, 2U, 3U, 4U, 7U, 8U, 15U, 16U, 31U, 32U, 100U, 0xfffffff0U}[below(12)];
        switch (below(9)) {
        case 0:
        case 1: return {"threadIdx.x", [](const Thread& thread) { return thread.id[0]; }};
        case 2: return {"threadIdx.y", [](const Thread& thread) { return thread.id[1]; }};
        case 3: return {"(n + blockIdx.x)", [](const Thread& thread) { return uniform_value + thread.block; }};
        case 4: return {fmt::format("i{}", which), [=](const Thread& thread) { return thread.counters[which]; }};
        case 5:
        case 6: return {fmt::format("v{}", which), [=](const Thread& thread) { return thread.variables[which]; }};
        default: return {fmt::format("{}u", number), [=](const Thread&) { return number; }};
        }
    }

    Term term(unsigned depth) {
        if (depth == 0) {
            return leaf();
        }
        const Term left = term(depth - 1);
        if (below(12) == 0) {
            return {"local[" + left.text + " % 8]",
                    [left](const Thread& thread) { return thread.local[left.value(thread) % local_size]; }};
        }
        const Term right = term(below(depth));
        const Operator chosen = operators[below(operators.size())];
        return {fmt::format(fmt::runtime(chosen.pattern), left.text, right.text),
                [=](const Thread& thread) { return chosen.apply(left.value(thread), right.value(thread)); }};
    }

    Statement assignment() {
        const Term value = term(1 + below(3));
        const Term index = term(below(2));
        const unsigned which = below(variable_count);
        const auto assign = [&](const std::string& target, const auto& place) {
            return Statement{target + " = " + value.text + ";", [=](Thread& thread) {
                                 const unsigned result = value.value(thread);
                                 place(thread) = result;
                                 return Flow::on;
                             }};
        };
        switch (below(6)) {
        case 0:
            return assign("local[" + index.text + " % 8]",
                          [=](Thread& thread) -> auto& { return thread.local[index.value(thread) % local_size]; });
        case 1: return assign("*own", [](Thread& thread) -> auto& { return *thread.own; });
        default:
            return assign(fmt::format("v{}", which), [=](Thread& thread) -> auto& { return thread.variables[which]; });
        }
    }

    Statement loop(unsigned depth, unsigned loops, bool converged) {
        const bool even = below(2) == 0;
        const Term limit = even ? Term{"n", [](const Thread&) { return uniform_value; }} : term(1);
        const Statement body = block(depth + 1, loops + 1, false);
        const bool waits = converged && even && body.text.find("break") == std::string::npos;
        return {fmt::format("for (i{0} = 0; i{0} < {1} % 6; ++i{0}) {{ {2} {3} }}", loops, limit.text,
                            waits ? "__syncthreads();" : "", body.text),
                [=](Thread& thread) {
                    for (unsigned& i = thread.counters[loops] = 0; i < limit.value(thread) % 6; ++i) {
                        if (const Flow flow = body.run(thread); flow == Flow::breaks || flow == Flow::returns) {
                            return flow == Flow::returns ? flow : Flow::on;
                        }
                    }
                    return Flow::on;
                }};
    }

    Statement statement(unsigned depth, unsigned loops, bool converged) {
        const unsigned kind = depth >= 3 ? 3 + below(6) : below(9);
        if (kind == 0 || (kind == 1 && depth == 0)) {
            return loop(depth, loops, converged);
        }
        if (kind == 4 && converged) {
            return {"__syncthreads();", [](Thread&) { return Flow::on; }};
        }
        if (kind > 3) {
            return assignment();
        }
        const Term test = term(below(3));
        if (kind == 3) {
            const auto flow = static_cast<Flow>(loops == 0 ? 3 : 1 + below(3));
            const char* word = std::array{"", "break", "continue", "return"}[static_cast<int>(flow)];
            return {fmt::format("if ({} % 5 == 3) {};", test.text, word),
                    [=](Thread& thread) { return test.value(thread) % 5 == 3 ? flow : Flow::on; }};
        }
        const Statement yes = block(depth + 1, loops, false);
        const Statement no = block(depth + 1, loops, false);
        return {fmt::format("if ({} & 1) {} else {}", test.text, yes.text, no.text),
                [=](Thread& thread) { return (test.value(thread) % 2 != 0 ? yes : no).run(thread); }};
    }

    std::mt19937 random_;
};

constexpr const char* frame = R"(
__device__ unsigned guarded(const unsigned* table, unsigned index) {{ return index < 4096 ? table[index] : 1; }}
__global__ void k(const unsigned* table, unsigned* out, unsigned n) {{
    unsigned* own = out + (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    unsigned v0 = threadIdx.x, v1 = threadIdx.y, v2 = n, v3 = 0, i0 = 0, i1 = 0, i2 = 0, i3 = 0, local[8] = {{}};
    {}
    *own += v0 + 3 * v1 + 5 * v2 + 7 * v3;
}})";

std::vector<unsigned> interpret(const Statement& program, const Extent& block, unsigned blocks) {
    std::vector<unsigned> out(blocks * volume(block));
    for (unsigned index = 0; index < out.size(); ++index) {
        const unsigned x = index % block[0];
        const unsigned y = index / block[0] % block[1];
        Thread thread{.id = {x, y, 0},
                      .block = static_cast<unsigned>(index / volume(block)),
                      .variables = {x, y, uniform_value, 0},
                      .own = &out[index]};
        if (program.run(thread) != Flow::returns) {
            const auto& [v0, v1, v2, v3] = thread.variables;
            out[index] += v0 + 3 * v1 + 5 * v2 + 7 * v3;
        }
    }
    return out;
}

} // namespace

TEST_CASE("random kernels compute what their threads would, one by one") {
    const std::vector<Extent> blocks = {{64, 1, 1}, {100, 1, 1}, {16, 6, 1}, {8, 8, 1},
                                        {32, 3, 1}, {5, 9, 1},   {4, 2, 1}};
    DeviceArray<unsigned> table(table_size);
    for (unsigned index = 0; index < table_size; ++index) {
        table[index] = table_entry(index);
    }
    const unsigned programs = std::stoul(environment_variable("GPUTUNE_RANDOM_KERNELS").value_or("60"));
    for (unsigned seed = 0; seed < programs; ++seed) {
        Generator generator(seed);
        const Extent block = blocks[generator.below(blocks.size())];
        const std::int64_t lanes = std::array{0, 1, 16, 32, 32, 64}[generator.below(6)];
        const Statement program = generator.block(0, 0, true);
        CompileRequest request = request_for(fmt::format(frame, program.text), block);
        request.device_settings = {{"cpu.lanes", lanes}};
        INFO("seed ", seed, ", block ", block[0], " x ", block[1], ", lanes ", lanes, "\n", program.text);
        const DeviceArray<unsigned> out(3 * volume(block));
        TestKernel(request, seed % 4 == 0 ? "x86-64-v3" : "").run(3, table, out, uniform_value);
        CHECK(out.values() == interpret(program, block, 3));
    }
}
