#include "tuner/engine/output_guard.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/data/data_files.hpp"
#include "profiler/job/resolve/sources.hpp"
#include "tuner/engine/select/lock_file.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <fstream>
#include <set>

namespace gputune {
namespace {

struct InputEndings {
    std::string_view endings; ///< Each has a space on both sides.
    std::string_view what;
    std::optional<Output::Kind> replaced_by;
};

constexpr std::array<InputEndings, 6> input_endings = {{
    {" .yaml .yml ", "a job or a workload by its name", Output::Kind::job},
    {" .json ", "a job or other JSON that gputune did not write", Output::Kind::job},
    {" .cu .cuh .c .cc .cpp .cxx .h .hh .hpp .hxx .inc .inl ", "source code by its name"},
    {" .py .sh ", "a script by its name"},
    {" .lock ", "a lock file by its name"},
    {" .npy .npz .bin .raw .mtx ", "data by its name", Output::Kind::array},
}};

constexpr std::array<std::string_view, 3> store_log_suffixes = {"-wal", "-shm", "-journal"};

/// Removes whitespace and byte-order marks, so that text compares equal in any layout and in UTF-16.
std::string squeezed(std::string text) {
    std::erase_if(text, [](unsigned char letter) { return std::isgraph(letter) == 0; });
    return text;
}

/// Empty for anything but a regular file, since reading a pipe or a terminal would wait.
std::string first_bytes_of(const fs::path& file) {
    std::error_code absent;
    if (!fs::is_regular_file(file, absent)) {
        return "";
    }
    std::string start(4096, '\0');
    start.resize(static_cast<std::size_t>(std::ifstream(file).read(start.data(), std::ssize(start)).gcount()));
    return start;
}

bool is_generated_header(const fs::path& file) {
    return squeezed(first_bytes_of(file)).starts_with(squeezed(std::string(generated_header_mark)));
}

/// Text, CSV and HTML start with a tag, or with a word that is no key. JSON, a job and a workload never do.
bool starts_as_a_text_report(const fs::path& file) {
    const std::string start = first_bytes_of(file);
    const auto after_word = std::ranges::find_if_not(start, is_word_character);
    const std::string_view rest = trim({after_word, start.end()});
    return start.starts_with('<') || (after_word != start.begin() && !rest.empty() && rest[0] > ' ' && rest[0] != ':');
}

bool is_a_database(const fs::path& file) {
    return first_bytes_of(file).starts_with(std::string_view("SQLite format 3\0", 16));
}

/// Where a write would land. Unlike weakly_canonical alone, it follows a link to a file that does not exist yet.
fs::path destination_of(const fs::path& path) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
    if (error) {
        return fs::absolute(path);
    }
    return fs::is_symlink(real, error) && fs::status(real, error).type() == fs::file_type::not_found
               ? destination_of(real.parent_path() / fs::read_symlink(real))
               : real;
}

bool is_same_file(const fs::path& one, const fs::path& other) {
    std::error_code absent;
    return fs::exists(one, absent) ? fs::equivalent(one, other, absent) : destination_of(one) == destination_of(other);
}

[[noreturn]] void refuse_output(const Output& output, std::string_view what) {
    throw InputError("{} is {}, which {} would write over: name another {}", output.path.string(), what, output.flag,
                     output.kind == Output::Kind::array ? "folder" : "file");
}

/// The output's own name, the one that its symbolic links lead to, and its hard links in that folder.
std::vector<fs::path> names_of(const Output& output) {
    const fs::path real = destination_of(output.path);
    std::vector<fs::path> names = {output.path, real};
    std::error_code unreadable;
    if (!fs::is_regular_file(real, unreadable) || fs::hard_link_count(real) == 1) {
        return names;
    }
    names.pop_back();
    for (const fs::directory_entry& entry : fs::directory_iterator(real.parent_path(), unreadable)) {
        if (!entry.is_symlink() && fs::equivalent(entry, real, unreadable)) {
            names.push_back(entry);
        }
    }
    if (names.size() - 1 < fs::hard_link_count(real) && !is_blank_file(real) && !is_written_by_gputune(real)) {
        throw InputError("{} is a hard link to a file in another folder, which {} would write over: remove the link, "
                         "or name another file",
                         output.path.string(), output.flag);
    }
    return names;
}

void refuse_by_name(const Output& output, const fs::path& name) {
    for (const std::string_view suffix : store_log_suffixes) {
        if (const std::string text = name;
            text.ends_with(suffix) && is_a_database(text.substr(0, text.size() - suffix.size()))) {
            refuse_output(output, "a part of a store");
        }
    }
    // A source may include a generated header, so only another header may take its place.
    const bool own = is_generated_header(name) ? output.kind == Output::Kind::header : is_written_by_gputune(name);
    const std::string ending = ending_of(name);
    const bool text_as_json = ending == ".json" && starts_as_a_text_report(name);
    if (own || text_as_json || is_blank_file(name)) {
        return;
    }
    for (const auto& [endings, what, replaced_by] : input_endings) {
        if (endings.find(" " + ending + " ") != std::string_view::npos && replaced_by != output.kind) {
            refuse_output(output, what);
        }
    }
}

/// Errors are ignored here: a command that runs the job reports them later, and a report needs no source.
void ignoring_faults(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch)
    }
}

/// Collects the files of a job that fails to load, so that one missing file does not leave the rest unprotected.
void add_files_of_faulty_job(const BoundJob& one, std::set<fs::path>& files) {
    const Job& job = *one.job;
    const auto add = [&](const std::vector<fs::path>& more) { files.insert(more.begin(), more.end()); };
    ignoring_faults([&] { add(DataFiles(one).files()); });
    for (const Pipeline& pipeline : {job.pipeline, job.reference.value_or(Pipeline())}) {
        for (const ProgramSpec& program : pipeline.programs) {
            files.insert(job.path.parent_path() / program.source);
            ignoring_faults([&] { add(load_sources(job.path.parent_path(), program, {}, job.locate).paths); });
        }
    }
}

} // namespace

OutputGuard::OutputGuard(std::vector<Output> outputs, const fs::path& store) {
    for (Output& output : outputs) {
        // Nothing is lost by writing to a terminal, a pipe or /dev/null.
        if (std::error_code absent; output.path.empty() || fs::is_other(output.path, absent)) {
            continue;
        }
        for (const Output& other : outputs_) {
            if (is_same_file(output.path, other.path)) {
                throw InputError("{} and {} both name {}: give each a file of its own", other.flag, output.flag,
                                 output.path.string());
            }
        }
        if (is_a_database(output.path)) {
            refuse_output(output, "a store");
        }
        for (const fs::path& name : names_of(output)) {
            refuse_by_name(output, name);
        }
        outputs_.push_back(std::move(output));
    }
    protect(store, "the store");
    for (const std::string_view suffix : store_log_suffixes) {
        protect(destination_of(store) += suffix, "a part of the store");
    }
}

void OutputGuard::protect(const fs::path& input, std::string_view what) const {
    for (const Output& output : outputs_) {
        if (is_same_file(output.path, input)) {
            refuse_output(output, what);
        }
    }
}

void OutputGuard::protect_command(const std::vector<std::string>& words) const {
    constexpr std::string_view what = "a part of the program's command";
    constexpr const char* separators = "=,:;@<>|&()'\" \t";
    for (const std::string& word : words) {
        protect(word, what);
        // A name may follow a short option, as in -iFILE, or any separator. It may also have separators in it.
        std::vector<std::string> parts = {word.starts_with('-') && word.size() > 2 ? word.substr(2) : ""};
        for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
            end = word.find_first_of(separators, start);
            parts.insert(parts.end(), {word.substr(start, end - start), word.substr(start, PATH_MAX)});
        }
        for (const std::string& part : parts) {
            if (std::error_code absent; fs::is_regular_file(part, absent)) {
                protect(part, what);
            }
        }
    }
}

void OutputGuard::protect(const Resolver& resolver) const {
    if (!outputs_.empty()) {
        protect_files(*resolver.job().job, resolver.files());
    }
}

void OutputGuard::protect(const Job& job, const DeviceInfo& device) const {
    if (outputs_.empty()) {
        return;
    }
    std::set<fs::path> files;
    // If the constants cannot be worked out, the names that need none are still known.
    std::vector<BoundJob> cases = {{.job = std::make_shared<const Job>(job)}};
    ignoring_faults([&] { cases = bind_job(job, device); });
    for (const BoundJob& one : cases) {
        try {
            std::ranges::copy(Resolver(one).files(), std::inserter(files, files.end()));
        } catch (const InputError&) {
            add_files_of_faulty_job(one, files);
        }
    }
    protect_files(job, {files.begin(), files.end()});
}

void OutputGuard::protect_files(const Job& job, const std::vector<fs::path>& files) const {
    protect(job.path, "a job");
    protect(lock_path_of(job.path), "the lock file of " + job.name);
    for (const fs::path& file : files) {
        // A source may include the header that is being regenerated, or an empty placeholder for it.
        const auto renews = [&](const Output& output) {
            return output.kind == Output::Kind::header && is_same_file(output.path, file) &&
                   (is_generated_header(file) || is_blank_file(file));
        };
        if (std::ranges::none_of(outputs_, renews)) {
            protect(file, fmt::format("an input of the job {} ({})", job.name, file.filename().string()));
        }
    }
}

bool is_blank_file(const fs::path& file) {
    std::error_code absent;
    const std::string start = first_bytes_of(file);
    return !fs::is_regular_file(file, absent) ||
           (start.size() == fs::file_size(file) && start.find_first_not_of(" \t\r\n") == std::string::npos);
}

bool is_written_by_gputune(const fs::path& file) {
    const std::string text = first_bytes_of(file);
    const std::string start = squeezed(text);
    const bool flags = (text.starts_with("-D") || text.starts_with("'-D")) && split_lines(text).size() == 1;
    // Other tuners write T4 too, but do not list the constants before the results.
    const bool t4 = start.starts_with(R"({"schema_version":"1.0.0","metadata":{"timeunit":"milliseconds",)") &&
                    start.find(R"(,"constants":{)") < start.find(R"("results":[)");
    return flags || t4 || is_generated_header(file) || start.starts_with(R"({"schema":1,)") ||
           text.starts_with(R"({"displayTimeUnit":"ns","traceEvents":[)");
}

} // namespace gputune
