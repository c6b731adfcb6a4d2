#include "profiler/job/read/yaml_job.hpp"

#include "profiler/job/read/terms.hpp"

#include <algorithm>

namespace gputune {
namespace {

const YamlNode* first_with_key_of(const YamlNode& node, JobSection section) {
    for (const std::string& key : keys_of(section)) {
        if (const YamlNode* found = node.find(key)) {
            return found;
        }
    }
    return nullptr;
}

std::vector<Expression> read_axes(const YamlNode& node) {
    std::vector<Expression> axes = read_expressions(node);
    if (axes.empty() || axes.size() > 3) {
        node.fail("'{}' takes one to three axes, and has {}", node.key, axes.size());
    }
    return axes;
}

class PipelineReader {
public:
    PipelineReader(const JobNames& names, const Pipeline* job) : names_(names), job_(job), arguments_(names, job) {}

    Pipeline read(const YamlNode& node) {
        shared_program_ = read_program(node, job_ != nullptr ? job_->programs.front() : ProgramSpec{});
        if (const YamlNode* buffers = node.find("buffers")) {
            arguments_.read_buffers(*buffers);
        }
        if (const YamlNode* steps = node.find("steps")) {
            read_steps(node, *steps);
        } else {
            const bool inherits = job_ != nullptr && job_->steps.size() == 1;
            read_step(node, inherits ? &job_->steps.front() : nullptr, use_shared_program());
        }
        pipeline_.buffers = arguments_.buffers();
        for (const ProgramSpec& program : pipeline_.programs) {
            if (program.source.empty()) {
                node.fail("'source:' is missing: name the .cu file, relative to this one");
            }
        }
        return std::move(pipeline_);
    }

private:
    void read_steps(const YamlNode& node, const YamlNode& steps) {
        if (const YamlNode* stray = first_with_key_of(node, JobSection::launch)) {
            stray->fail("with 'steps:', '{}' belongs inside a step", stray->key);
        }
        if (steps.items().empty()) {
            steps.fail("'steps' is empty");
        }
        for (const YamlNode& step : steps.items()) {
            step.check_keys(keys_of(JobSection::step));
            if (first_with_key_of(step, JobSection::program) == nullptr) {
                read_step(step, nullptr, use_shared_program());
            } else {
                pipeline_.programs.push_back(read_program(step, shared_program_));
                read_step(step, nullptr, pipeline_.programs.size() - 1);
            }
        }
    }

    std::size_t use_shared_program() {
        if (!shared_index_) {
            shared_index_ = pipeline_.programs.size();
            pipeline_.programs.push_back(shared_program_);
        }
        return *shared_index_;
    }

    [[nodiscard]] ProgramSpec read_program(const YamlNode& node, ProgramSpec program) const {
        if (const YamlNode* source = node.find("source")) {
            if (!program.source.empty() && program.source != source->text()) {
                program.symbols.clear();
            }
            program.source = source->text();
            program.place = source->place();
        }
        if (const YamlNode* defines = node.find("defines")) {
            read_defines(*defines, names_, program);
        }
        if (const YamlNode* include = node.find("include")) {
            program.include = include->texts();
        }
        if (const YamlNode* options = node.find("options")) {
            read_options(*options, names_, program);
        }
        if (const YamlNode* compiler = node.find("compiler")) {
            program.compiler = static_cast<CompilerChoice>(compiler->choice({"auto", "nvrtc", "nvcc"}));
        }
        if (const YamlNode* symbols = node.find("symbols")) {
            program.symbols = arguments_.read_symbols(*symbols);
        }
        return program;
    }

    void read_step(const YamlNode& node, const StepSpec* inherited, std::size_t program) {
        StepSpec step = inherited != nullptr ? *inherited : StepSpec{};
        const auto given = [&](const char* key) { return inherited == nullptr ? &node.at(key) : node.find(key); };
        step.program = program;
        step.place = node.place();
        if (const YamlNode* kernel = given("kernel")) {
            step.kernel = kernel->text();
            step.place = kernel->place();
            if (std::ranges::count(step.kernel, '<') > 0 && std::ranges::count(step.kernel, '>') == 0) {
                kernel->fail("'{}' is cut short; put the kernel's name in quotes", step.kernel);
            }
        }
        // A block and a grid only make sense together, and shared memory goes with them.
        if (given("block") != nullptr || node.find("grid") != nullptr) {
            step.block = read_axes(node.at("block"));
            step.grid = read_axes(node.at("grid"));
            step.shared = {};
        }
        if (const YamlNode* shared = node.find("shared")) {
            step.shared = read_expression(*shared);
        }
        if (const YamlNode* repeat = node.find("repeat")) {
            step.repeat = read_expression(*repeat);
        }
        if (const YamlNode* arguments = node.find("arguments")) {
            step.arguments = arguments_.read_arguments(*arguments);
        } else {
            std::ranges::for_each(step.arguments, [&](const ArgumentSpec& argument) { arguments_.adopt(argument); });
        }
        if (const YamlNode* swap = node.find("swap")) {
            step.swap = swap->texts();
            if (!step.swap.empty() && (step.swap.size() != 2 || step.swap[0] == step.swap[1])) {
                swap->fail("'swap' takes the names of two buffers");
            }
        }
        pipeline_.steps.push_back(std::move(step));
    }

    const JobNames& names_;
    const Pipeline* job_;
    ArgumentReader arguments_;
    Pipeline pipeline_;
    ProgramSpec shared_program_;
    std::optional<std::size_t> shared_index_;
};

} // namespace

Pipeline read_pipeline(const YamlNode& node, const JobNames& names) {
    return PipelineReader(names, nullptr).read(node);
}

Pipeline read_reference(const YamlNode& node, const JobNames& names, const Pipeline& job) {
    node.check_keys(keys_of(JobSection::reference));
    if (node.find("kernel") == nullptr && node.find("steps") == nullptr && node.find("source") == nullptr) {
        node.fail("the reference needs a 'kernel:' or a 'source:' of its own");
    }
    Pipeline reference = PipelineReader(names, &job).read(node);
    for (BufferSpec& buffer : reference.buffers) {
        // A reference's buffer keeps the job's `expect` only if it needs that for its size.
        if (buffer.size || buffer.fill.gives_size()) {
            buffer.expect = {};
        }
        buffer.per_block = buffer.halo = std::nullopt;
        buffer.feeds.clear();
    }
    return reference;
}

} // namespace gputune
