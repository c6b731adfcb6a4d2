#include "profiler/job/data/data_files.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/machine.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/data/mapped_file.hpp"
#include "profiler/job/data/prepare_inputs.hpp"
#include "profiler/job/pipeline_walk.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace gputune {
namespace {

constexpr std::string_view prepare_log = ".output";
/// Lists each file that `prepare` wrote and each module that it imported, one per line: a hash, a mark and a path.
/// Paths of written files are relative to the output folder, and those of modules to the job's folder.
constexpr std::string_view prepare_manifest = ".manifest";
constexpr std::string_view written_mark = " > ";
constexpr std::string_view imported_mark = " < ";
constexpr std::uintmax_t max_prepared_bytes = std::uintmax_t{16} << 30U;

std::string what_it_printed(std::string_view output) {
    constexpr std::size_t most = 4000;
    output = trim(output);
    if (output.empty()) {
        return "'prepare' printed nothing.";
    }
    return fmt::format("'prepare' printed:\n{}", output.substr(output.size() - std::min(most, output.size())));
}

/// Where a file's name may start in a word of a command: after the "=" of an option.
std::size_t name_start(const std::string& word) {
    return word.starts_with('-') ? word.find('=') + 1 : 0;
}

std::string output_mark(const Job& job) {
    return " # gputune run " + hash_bytes(job.name).substr(0, 8);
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

std::optional<fs::path> DataFiles::data_beside_job(const std::string& name) const {
    const Job& job = *job_.job;
    const auto path = beside_job(name);
    constexpr std::size_t header_bytes = 128;
    const bool marked =
        path && job.prepare && path->extension() == ".npy" &&
        MappedFile(job.locate(*path)).bytes().substr(0, header_bytes).find(output_mark(job)) != std::string_view::npos;
    return marked ? std::nullopt : path;
}

std::vector<std::string> DataFiles::names() const {
    std::vector<std::string> found;
    const PipelineVisitor visitor{[&](const Expression& term, Role role) {
        try {
            if (role == Role::file) {
                found.push_back(to_string(term.value(job_.scope)));
            }
        } catch (const InputError&) { // NOLINT(bugprone-empty-catch)
            // Whatever needs this file reports the fault.
        }
    }};
    walk(job_.job->pipeline, visitor);
    if (job_.job->reference) {
        walk(*job_.job->reference, visitor);
    }
    return found;
}

std::vector<fs::path> DataFiles::files() const {
    std::vector<fs::path> paths = prepare_inputs();
    for (const std::string& name : names()) {
        if (const auto path = data_beside_job(name)) {
            paths.push_back(*path);
        }
    }
    return paths;
}

std::string DataFiles::comment_for_output(const fs::path& path) const {
    const auto is_there = [&](const std::string& name) {
        std::error_code unreadable;
        return fs::weakly_canonical(job_.job->path.parent_path() / name, unreadable) ==
               fs::weakly_canonical(fs::absolute(path));
    };
    return job_.job->prepare && std::ranges::any_of(names(), is_there) ? output_mark(*job_.job) : "";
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
    } else if (const auto path = data_beside_job(name)) {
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
    if (!file.layout) {
        // The file may have been truncated by a write error that the script did not notice.
        fs::remove(prepared_ / prepare_manifest);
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
    // The script may have had a silent, transient failure, so the next command runs it again.
    fs::remove_all(std::exchange(prepared_, {}));
    opened_.clear();
    prepare_failure_ = std::make_exception_ptr(InputError(
        "{}: 'prepare' did not write {} in its working directory, {}\n{}", place, name,
        beside_job(name) ? "and the one beside the job is this job's own output; remove it, and save it again"
                         : "nor is it beside the job",
        what_it_printed(output)));
    std::rethrow_exception(prepare_failure_);
}

Hash DataFiles::recipe(const std::string& name, const std::string& place) {
    const auto path = data_beside_job(name);
    if (!path && !job_.job->prepare) {
        refuse_absent(name, place);
    }
    // Hashing such a file would take minutes. Device memory counts too: a small machine may use a large one's lock.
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
    std::vector<std::string> words = prepare.command;
    words.insert(words.end(), prepare.inputs.begin(), prepare.inputs.end());
    for (const Setting& constant : job_.constants) {
        words.push_back(to_string(constant.value));
    }
    // For each input, the folder of the script that led to it.
    std::vector<fs::path> tops;
    for (const std::string& word : words) {
        if (const auto path = beside_job(word.substr(name_start(word)))) {
            inputs.push_back(*path);
            tops.push_back(path->parent_path());
        }
    }
    for (std::size_t next = 0; next < inputs.size(); ++next) {
        const fs::path script = inputs[next];
        const fs::path top = tops[next];
        if (script.extension() != ".py") {
            continue;
        }
        for (const fs::path& module : imported_files(read_file(job_.job->locate(script)), script.parent_path(), top)) {
            if (const auto path = beside_job(module); path && std::ranges::count(inputs, *path) == 0) {
                inputs.push_back(*path);
                tops.push_back(top);
            }
        }
    }
    return inputs;
}

/// The script runs in a separate folder, so a word that names a file beside the job becomes an absolute path.
std::string DataFiles::with_whole_path(const std::string& word, PrepareInputs& inputs) const {
    const std::size_t start = name_start(word);
    const auto path = beside_job(word.substr(start));
    return path ? word.substr(0, start) + inputs.whole_path(*path).string() : word;
}

Hash DataFiles::prepare_key() {
    for (const std::string& name : job_.job->prepare->inputs) {
        if (!beside_job(name)) {
            refuse_absent(name, job_.job->prepare->place);
        }
    }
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

void DataFiles::write_manifest(const fs::path& folder, const std::vector<fs::path>& modules) const {
    std::string text;
    const auto add = [&](const fs::path& file, std::string_view mark, const fs::path& base) {
        text +=
            fmt::format("{}{}{}\n", hash_bytes(MappedFile(file).bytes()), mark, file.lexically_relative(base).string());
    };
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file()) {
            add(entry, written_mark, folder);
        }
    }
    const auto is_in_cache = [](const fs::path& path) {
        return std::ranges::any_of(std::array{"prepared", "staging"}, [&](const char* name) {
            return path.native().starts_with(cache_directory(name).native()) ||
                   path.native().starts_with(fs::canonical(cache_directory(name)).native());
        });
    };
    for (const fs::path& module : modules) {
        // A module in the cache is a temporary link, or a copy of an input that the folder's name already covers.
        const fs::path lasting = is_in_cache(module) ? fs::weakly_canonical(module) : module;
        if (!is_in_cache(lasting)) {
            add(lasting, imported_mark, job_.job->path.parent_path());
        }
    }
    // The first line is a checksum of the manifest.
    write_file(folder / prepare_manifest, hash_bytes(text) + "\n" + text);
}

bool DataFiles::is_whole_and_current(const fs::path& folder) {
    const std::string text = fs::exists(folder / prepare_manifest) ? read_file(folder / prepare_manifest) : "";
    const std::string_view lines = std::string_view(text).substr(text.find('\n') + 1);
    return text.starts_with(hash_bytes(lines)) && std::ranges::all_of(split_lines(lines), [&](std::string_view line) {
               const std::string_view rest = line.substr(std::min(line.find(' '), line.size()));
               const fs::path base = rest.starts_with(written_mark) ? folder : job_.job->path.parent_path();
               const fs::path file = base / rest.substr(std::min(written_mark.size(), rest.size()));
               // Another process may have recreated the folder since the last check.
               hashes_.erase(file);
               return fs::is_regular_file(file) && line.starts_with(hash_of(file));
           });
}

const fs::path& DataFiles::prepared_folder() {
    if (prepare_failure_) {
        std::rethrow_exception(prepare_failure_);
    }
    if (prepared_.empty()) {
        const fs::path folder = cache_directory("prepared") / prepare_key();
        prepared_hold_ = hold_prepared(folder);
        if (!is_whole_and_current(folder)) {
            try {
                run_prepare(folder);
                std::erase_if(hashes_,
                              [&](const auto& known) { return known.first.native().starts_with(folder.native()); });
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
    PrepareInputs inputs(job, prepare_inputs(), draft.path());
    Command command{.directory = draft.path(), .environment = bytecode_environment(inputs.scratch())};
    for (const std::string& word : job.prepare->command) {
        command.arguments.push_back(with_whole_path(word, inputs));
    }
    for (const Setting& constant : job_.constants) {
        command.arguments.push_back(constant.name + "=" + with_whole_path(to_string(constant.value), inputs));
    }
    const auto stamps_beside_job = [&] {
        std::map<std::string, fs::file_time_type> stamps;
        for (const std::string& name : names()) {
            if (const auto path = beside_job(name)) {
                stamps[name] = fs::last_write_time(job.locate(*path));
            }
        }
        return stamps;
    };
    auto before = stamps_beside_job();

    const std::string title = join(job.prepare->command, " ");
    const auto [status, output] = run_prepare_script(command, title, job.prepare->timeout_ms);
    inputs.refuse_changes();
    const std::vector<fs::path> modules = collect_compiled_modules(inputs.scratch());
    check_interrupt();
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
    inputs.keep_only_results();
    write_file(draft.path() / prepare_log, output);
    write_manifest(draft.path(), modules);
    // If another process got there first, its files are as good, and it may be reading them.
    draft.keep_as(folder, [&] { return !is_whole_and_current(folder); });
}

} // namespace gputune
