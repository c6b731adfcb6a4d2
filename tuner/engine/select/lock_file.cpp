#include "tuner/engine/select/lock_file.hpp"

#include "db/encoding.hpp"
#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace gputune {
namespace {

constexpr int lock_version = 2;
constexpr std::size_t max_lock_bytes = std::size_t{16} << 20U;

Json four_figures(double value) {
    return Json::parse(fmt::format("{:.4g}", value));
}

/// One field to a line, so that a diff shows what changed. Null fields are left out.
std::string field_lines(const Json& fields, std::string_view indent) {
    std::vector<std::string> lines;
    for (const auto& [name, value] : fields.items()) {
        if (!value.is_null() || name == "speedup") {
            lines.push_back(fmt::format("{}\"{}\": {}", indent, name, json_text(value)));
        }
    }
    return join(lines, ",\n");
}

std::string entry_text(const LockEntry& entry) {
    const Winner& winner = entry.winner;
    const Context& context = winner.context;
    Json launches = Json::array();
    for (const StepFacts& step : winner.steps) {
        launches.push_back({{"grid", step.grid},
                            {"block", step.block},
                            {"shared", step.dynamic_shared},
                            {"static_shared", step.resources.static_shared}});
    }
    const Json fields = {{"device", context.device.name},
                         {"case", context.case_name},
                         {"constants", config_to_json(context.constants)},
                         {"config", config_to_json(winner.config)},
                         {"time_ms", four_figures(winner.time_ms.value)},
                         {"speedup", winner.speedup ? four_figures(winner.speedup->value) : Json()},
                         {"withdrawn", entry.withdrawn.empty() ? Json() : Json(entry.withdrawn)},
                         {"stale", entry.stale ? Json(true) : Json()},
                         {"headers_first", entry.headers_first ? Json(true) : Json()},
                         {"default", winner.job_default ? config_to_json(*winner.job_default) : Json()},
                         {"launches", launches},
                         {"fingerprint", context.fingerprint},
                         {"source", context.source},
                         {"outline", outline_to_json(entry.outline)},
                         {"setup", setup_to_json(context.device)},
                         {"properties", properties_to_json(context.device)}};
    return "    {\n" + field_lines(fields, "      ") + "\n    }";
}

/// Keeping both sides of a merge repeats keys, and taking the last could pair a winner with the wrong fingerprint.
Json parse_without_repeats(const std::string& text) {
    constexpr int deepest = 16;
    std::vector<std::set<std::string>> keys;
    return Json::parse(text, [&](int depth, Json::parse_event_t event, const Json& parsed) {
        if (depth > deepest) {
            throw InputError("it is nested more than {} deep", deepest);
        }
        if (event == Json::parse_event_t::object_start) {
            keys.emplace_back();
        } else if (event == Json::parse_event_t::object_end) {
            keys.pop_back();
        } else if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
            throw InputError("duplicate key '{}', as a merge may leave", parsed.get<std::string>());
        }
        return true;
    });
}

LockEntry read_entry(const Json& json, const Lock& lock) {
    const Json& setup = json.at("setup");
    Winner winner{{.config = config_from_json(json.at("config")),
                   .time_ms = {json.at("time_ms")},
                   .steps = steps_from_json(json.value("launches", Json::array()))}};
    winner.context = {lock.job,
                      json.at("case"),
                      json.at("fingerprint"),
                      json.at("source"),
                      config_from_json(json.at("constants")),
                      lock.kernels,
                      {.kind = device_kind_named(setup.at("kind").get<std::string>()),
                       .name = json.at("device"),
                       .architecture = setup.at("architecture"),
                       .driver = setup.at("driver"),
                       .compiler = setup.at("compiler"),
                       .timer = setup.at("timer")}};
    read_properties(json.at("properties"), winner.context.device);
    if (!json.at("speedup").is_null()) {
        winner.speedup = Interval{json.at("speedup")};
    }
    if (json.contains("default")) {
        winner.job_default = config_from_json(json.at("default"));
    }
    return {winner, outline_from_json(json.value("outline", Json::object())), json.value("stale", false),
            json.value("withdrawn", ""), json.value("headers_first", false)};
}

} // namespace

std::vector<Winner> Lock::winners() const {
    std::vector<Winner> standing;
    for (const LockEntry& entry : entries) {
        if (entry.withdrawn.empty()) {
            standing.push_back(entry.winner);
        }
    }
    return standing;
}

std::string lock_text(Lock lock) {
    for (LockEntry& entry : lock.entries) {
        std::ranges::sort(entry.winner.context.constants, {}, &Setting::name);
    }
    std::ranges::sort(lock.entries, {}, [](const LockEntry& entry) {
        return std::pair(entry.winner.context.device.name, to_string(entry.winner.context.constants));
    });
    std::vector<std::string> texts(lock.entries.size());
    std::ranges::transform(lock.entries, texts.begin(), entry_text);
    const Json head = {{"gputune_lock", lock_version},
                       {"job", lock.job},
                       {"kernels", lock.kernels},
                       {"files", config_to_json(lock.files)}};
    return fmt::format("{{\n{},\n  \"entries\": [\n{}\n  ]\n}}\n", field_lines(head, "  "), join(texts, ",\n"));
}

Lock read_lock(const fs::path& path, const Locator& locate) {
    const std::string shown_path = path.string();
    const std::string text =
        read_settings(locate(path), shown_path, max_lock_bytes, "move it away, and run gputune best --lock");
    if (text.find("\n<<<<<<<") != std::string::npos) {
        throw InputError("{} has an unresolved merge conflict; keep either side, and run gputune best --lock",
                         shown_path);
    }
    if (text.find('\0') != std::string::npos) {
        throw InputError("{} is UTF-16, or not text at all; save it as UTF-8, or run gputune best --lock without it",
                         shown_path);
    }
    Lock lock{path.stem()};
    int version = 0;
    try {
        const Json json = parse_without_repeats(text);
        version = json.at("gputune_lock");
        if (version <= lock_version) {
            lock.job = json.value("job", lock.job);
            lock.kernels = json.value("kernels", lock.kernels);
            lock.files = config_from_json(json.value("files", Json::object()));
            for (const Json& entry : json.at("entries")) {
                lock.entries.push_back(read_entry(entry, lock));
            }
        }
    } catch (const std::exception& error) {
        // The JSON library starts its messages with a code in brackets.
        const std::string_view cause = error.what();
        throw InputError("{} is not a gputune lock file as it was written ({}); restore it, or move it away and run "
                         "gputune best --lock",
                         shown_path, cause.substr(cause.starts_with('[') ? cause.find(' ') + 1 : 0));
    }
    if (version > lock_version) {
        throw InputError("{} was written by a newer gputune (lock version {}); upgrade gputune", shown_path, version);
    }
    return lock;
}

bool may_have_withdrawals(const fs::path& path) {
    return fs::file_size(path) <= max_lock_bytes && read_file(path).find("\"withdrawn\"") != std::string::npos;
}

} // namespace gputune
