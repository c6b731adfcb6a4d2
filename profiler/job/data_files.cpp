#include "profiler/job/data_files.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/memory.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/mapped_file.hpp"
#include "profiler/job/pipeline_walk.hpp"
#include "profiler/job/prepare_run.hpp"

#include <algorithm>
#include <set>
#include <sstream>

namespace gputune {
namespace {

constexpr std::string_view prepare_log = ".output";
constexpr std::uintmax_t max_prepared_bytes = std::uintmax_t{16} << 30U;

std::string what_it_printed(std::string_view output) {
    constexpr std::size_t most = 4000;
    output = trim(output);
    if (output.empty()) {
        return "'prepare' printed nothing.";
    }
    return fmt::format("'prepare' printed:\n{}", output.substr(output.size() - std::min(most, output.size())));
}

/// Every word of the script's import lines, with "/" for ".". Those that name no file beside it do no harm.
std::vector<std::string> python_imports(const std::string& script) {
    std::vector<std::string> words;
    for (const std::string_view line : split_lines(script)) {
        std::string text(trim(line));
        if (text.starts_with("import ") || text.starts_with("from ")) {
            std::ranges::replace(text, ',', ' ');
            std::ranges::replace(text, '.', '/');
            std::istringstream stream(text);
            for (std::string word; stream >> word;) {
                words.push_back(word.substr(word.starts_with('/') ? 1 : 0));
            }
        }
    }
    return words;
}

/// Where a file's name may start in a word of a command: after the "=" of an option.
std::size_t name_start(const std::string& word) {
    return word.starts_with('-') ? word.find('=') + 1 : 0;
}

} // namespace

std::size_t host_memory_bytes() {
    static const std::size_t bytes = memory_room().total;
    return bytes;
}

std::optional<fs::path> DataFiles::beside_job(const std::string& name) const {
    const fs::path path = (job_.job->path.parent_path() / name).lexically_normal();
    std::error_code absent;
    return fs::is_regular_file(job_.job->locate(path), absent) ? std::optional(path) : std::nullopt;
}

const Hash& DataFiles::hash_of(const fs::path& path) {
    if (!hashes_.contains(path)) {
        hashes_.emplace(path, hash_bytes(MappedFile(path).bytes()));
    }
    return hashes_.at(path);
}

const DataFile& DataFiles::open(const std::string& name, const std::string& place) {
    if (const auto found = opened_.find(name); found != opened_.end()) {
        return found->second;
    }
    DataFile file{.name = name};
    file.prepared = job_.job->prepare && fs::path(name).is_relative() && fs::is_regular_file(prepared_folder() / name);
    if (file.prepared) {
        file.path = prepared_folder() / name;
    } else if (const auto path = beside_job(name)) {
        file.path = job_.job->locate(*path);
    } else if (job_.job->prepare) {
        refuse_unwritten(name, place);
    } else {
        refuse_absent(name, place);
    }
    const MappedFile mapped(file.path);
    file.bytes = mapped.bytes().size();
    try {
        file.layout = npy_layout(mapped.bytes());
    } catch (const InputError& error) {
        refuse(file, place, error.what());
    }
    static const std::set<fs::path> not_raw = {".npy", ".npz", ".pt", ".pth", ".csv", ".txt", ".json", ".gz", ".mat"};
    if (!file.layout && not_raw.contains(fs::path(name).extension())) {
        refuse(file, place, "is neither in the .npy format nor raw numbers; write it with numpy.save");
    }
    if (file.layout && !file.layout->fortran_axes.empty()) {
        fmt::print(stderr,
                   "{}: {} is stored in Fortran order, and is read row by row like any other array; for a "
                   "kernel that takes columns, save a.ravel(order='F')\n",
                   place, name);
    }
    return opened_.emplace(name, std::move(file)).first->second;
}

void DataFiles::refuse(const DataFile& file, const std::string& place, std::string_view cause) {
    if (!file.prepared) {
        throw InputError("{}: {} {}", place, file.name, cause);
    }
    throw InputError("{}: {}, which 'prepare' wrote, {}\n{}", place, file.name, cause,
                     what_it_printed(read_file(prepared_ / prepare_log)));
}

void DataFiles::refuse_absent(const std::string& name, const std::string& place) const {
    throw InputError("{}: there is no file {} (paths are relative to the job's file)", place,
                     (job_.job->path.parent_path() / name).lexically_normal().string());
}

void DataFiles::refuse_unwritten(const std::string& name, const std::string& place) {
    const std::string output = read_file(prepared_ / prepare_log);
    // The script may have failed for a passing reason without saying so, and gets another chance in the next command.
    fs::remove_all(std::exchange(prepared_, {}));
    opened_.clear();
    prepare_failure_ = std::make_exception_ptr(
        InputError("{}: 'prepare' did not write {} in its working directory, nor is it beside the job\n{}", place, name,
                   what_it_printed(output)));
    std::rethrow_exception(prepare_failure_);
}

Hash DataFiles::recipe(const std::string& name, const std::string& place) {
    const auto path = beside_job(name);
    if (!path && !job_.job->prepare) {
        refuse_absent(name, place);
    }
    // Hashing it would take minutes. The device counts too, since a small machine may answer from a large one's lock.
    const auto device_bytes = std::get<std::int64_t>(std::get<Value>(*job_.scope.find("device.memory_bytes")));
    if (const std::uintmax_t bytes = path ? fs::file_size(job_.job->locate(*path)) : 0;
        bytes > std::max(host_memory_bytes(), static_cast<std::size_t>(device_bytes))) {
        throw InputError("{}: {} takes {}, and this machine has {}; use a part of it", place, name, format_bytes(bytes),
                         format_bytes(host_memory_bytes()));
    }
    return Hasher()
        .add(path ? hash_of(job_.job->locate(*path)) : "")
        .add(job_.job->prepare ? prepare_key() : "")
        .finish();
}

std::vector<fs::path> DataFiles::prepare_inputs() const {
    std::vector<fs::path> inputs;
    if (!job_.job->prepare) {
        return inputs;
    }
    const PrepareSpec& prepare = *job_.job->prepare;
    for (const std::string& name : prepare.inputs) {
        if (!beside_job(name)) {
            refuse_absent(name, prepare.place);
        }
    }
    std::vector<std::string> words = prepare.command;
    words.insert(words.end(), prepare.inputs.begin(), prepare.inputs.end());
    for (const Setting& constant : job_.constants) {
        words.push_back(to_string(constant.value));
    }
    for (const std::string& word : words) {
        if (const auto path = beside_job(word.substr(name_start(word)))) {
            inputs.push_back(*path);
        }
    }
    for (std::size_t next = 0; next < inputs.size(); ++next) {
        const fs::path script = inputs[next];
        for (const std::string& module : script.extension() == ".py"
                                             ? python_imports(read_file(job_.job->locate(script)))
                                             : std::vector<std::string>{}) {
            const auto path = beside_job(script.parent_path() / (module + ".py"));
            if (path && std::ranges::count(inputs, *path) == 0) {
                inputs.push_back(*path);
            }
        }
    }
    return inputs;
}

/// The script runs in a folder of its own, so a word that names a file beside the job must say where that is.
std::string DataFiles::with_whole_path(const std::string& word) const {
    const std::size_t start = name_start(word);
    const auto path = beside_job(word.substr(start));
    return path ? word.substr(0, start) + job_.job->locate(*path).string() : word;
}

Hash DataFiles::prepare_key() {
    Hasher key;
    for (const std::string& word : job_.job->prepare->command) {
        key.add(word);
    }
    key.add(to_string(job_.constants));
    for (const fs::path& input : prepare_inputs()) {
        key.add(hash_of(job_.job->locate(input)));
    }
    return key.finish();
}

const fs::path& DataFiles::prepared_folder() {
    if (prepare_failure_) {
        std::rethrow_exception(prepare_failure_);
    }
    if (prepared_.empty()) {
        const fs::path folder = cache_directory("prepared") / prepare_key();
        prepared_hold_ = hold_prepared(folder);
        if (!fs::exists(folder / prepare_log)) {
            try {
                run_prepare(folder);
                prepared_hold_ = hold_prepared(folder);
                prune_prepared(folder.parent_path(), max_prepared_bytes);
            } catch (...) {
                prepare_failure_ = std::current_exception();
                throw;
            }
        }
        prepared_ = folder;
    }
    return prepared_;
}

void DataFiles::run_prepare(const fs::path& folder) {
    const Job& job = *job_.job;
    const DraftFolder draft(folder.parent_path());
    Command command{.directory = draft.path()};
    std::vector<fs::path> links;
    for (const std::string& name : job.prepare->inputs) {
        const fs::path relative = fs::path(name).lexically_normal();
        const bool below = relative.is_relative() && *relative.begin() != "..";
        const fs::path& link = links.emplace_back(draft.path() / (below ? relative : relative.filename()));
        fs::create_directories(link.parent_path());
        fs::remove(link);
        fs::create_symlink(job.locate(*beside_job(name)), link);
    }
    for (const std::string& word : job.prepare->command) {
        command.arguments.push_back(with_whole_path(word));
    }
    for (const Setting& constant : job_.constants) {
        command.arguments.push_back(constant.name + "=" + with_whole_path(to_string(constant.value)));
    }
    const auto stamps_beside_job = [&] {
        std::map<std::string, fs::file_time_type> stamps;
        walk(job.pipeline, {[&](const Expression& term, Role role) {
                 const std::string name = role == Role::file ? to_string(term.value(job_.scope)) : "";
                 if (const auto path = name.empty() ? std::nullopt : beside_job(name)) {
                     stamps[name] = fs::last_write_time(job.locate(*path));
                 }
             }});
        return stamps;
    };
    auto before = stamps_beside_job();

    const std::string title = join(job.prepare->command, " ");
    const auto [status, output] = run_prepare_script(command, title, job.prepare->timeout_ms);
    if (!status) {
        throw InputError(
            "{}: '{}' did not end within {}. To allow more, write 'prepare: {{command: ..., timeout: 8h}}'\n{}",
            job.prepare->place, title, format_time(job.prepare->timeout_ms), what_it_printed(output));
    }
    if (*status != 0) {
        throw InputError("{}: '{} {}' failed with exit code {}. It runs in a folder of its own, which has only the "
                         "files listed under 'inputs:'\n{}",
                         job.prepare->place, title, to_string(job_.constants), *status, what_it_printed(output));
    }
    for (const auto& [name, stamp] : stamps_beside_job()) {
        if (!before.contains(name) || before[name] != stamp) {
            throw InputError("{}: 'prepare' wrote {} beside the job, where other constants would overwrite it; have "
                             "it write in its working directory",
                             job.prepare->place, name);
        }
    }
    std::ranges::for_each(links, [](const fs::path& link) { fs::remove(link); });
    write_file(draft.path() / prepare_log, output);
    // Whole or not at all. If another process got there first, its files are as good.
    std::error_code error;
    fs::rename(draft.path(), folder, error);
    if (!fs::exists(folder / prepare_log)) {
        throw SystemError("cannot keep the files of 'prepare' as {}: {}", folder.string(), error.message());
    }
}

} // namespace gputune
