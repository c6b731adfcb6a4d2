#include "tool/best/lock_file.hpp"

#include "db/encoding.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/yaml_tree.hpp"
#include "tool/best/old_winner.hpp"
#include "tool/report/filter.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace gputune {
namespace {

constexpr int lock_version = 1;
constexpr std::size_t max_lock_bytes = std::size_t{16} << 20U;

Json four_figures(double value) {
    return Json::parse(fmt::format("{:.4g}", value));
}

/// One field to a line, so that a diff shows what changed.
std::string entry_text(const Answer& entry) {
    const Context& context = entry.context;
    const DeviceInfo& device = context.device;
    const Json fields = {{"device", device.name},
                         {"case", context.case_name},
                         {"constants", config_to_json(context.constants)},
                         {"config", config_to_json(entry.winner.config)},
                         {"time_ms", four_figures(entry.winner.time_ms.value)},
                         {"speedup", entry.winner.speedup ? four_figures(entry.winner.speedup->value) : Json()},
                         {"fingerprint", context.fingerprint},
                         {"source", context.source},
                         {"setup", setup_to_json(device)},
                         {"properties", properties_to_json(device)}};
    std::vector<std::string> lines;
    for (const auto& [name, value] : fields.items()) {
        lines.push_back(fmt::format("      \"{}\": {}", name, json_text(value)));
    }
    return "    {\n" + join(lines, ",\n") + "\n    }";
}

/// Keeping both sides of a merge repeats keys, and the last of each could pair one's winner with another's fingerprint.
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

Answer read_entry(const Json& json) {
    const Json& setup = json.at("setup");
    Answer entry{{.case_name = json.at("case"),
                  .fingerprint = json.at("fingerprint"),
                  .source = json.at("source"),
                  .constants = config_from_json(json.at("constants")),
                  .device = {.kind = device_kind_named(setup.at("kind").get<std::string>()),
                             .name = json.at("device"),
                             .architecture = setup.at("architecture"),
                             .driver = setup.at("driver"),
                             .compiler = setup.at("compiler"),
                             .timer = setup.at("timer")}},
                 {.config = config_from_json(json.at("config")), .time_ms = {json.at("time_ms")}}};
    read_properties(json.at("properties"), entry.context.device);
    if (!json.at("speedup").is_null()) {
        entry.winner.speedup = Estimate{json.at("speedup")};
    }
    return entry;
}

/// Newest first, and each driver and compiler apart.
std::vector<DeviceInfo> devices_of(const Store& store, const Job& job, const std::string& filter) {
    constexpr std::int64_t considered = 10'000;
    std::vector<DeviceInfo> devices;
    for (const StoredContext& stored : recent_contexts(store, job.name, considered)) {
        const DeviceInfo& device = stored.context.device;
        const auto known = [&](const DeviceInfo& other) { return same_setup(device, other); };
        if (stored.context.job == job.name && device.kind != DeviceKind::replay && device_passes(device, filter) &&
            std::ranges::none_of(devices, known)) {
            devices.push_back(device);
        }
    }
    return devices;
}

void replace_entry(std::vector<Answer>& entries, const Answer& winner) {
    const Context& context = winner.context;
    const auto old = std::ranges::find_if(entries, [&](const Answer& entry) {
        return entry.context.device.name == context.device.name &&
               size_distance(entry.context.constants, context.constants) == 0;
    });
    if (old == entries.end()) {
        entries.push_back(winner);
    } else if (match_of(old->context, context) != Match::exact ||
               !same_settings(old->winner.config, winner.winner.config)) {
        // A new time alone would only be noise in the file's history.
        *old = winner;
    }
}

} // namespace

std::string lock_text(std::vector<Answer> entries) {
    for (Answer& entry : entries) {
        std::ranges::sort(entry.context.constants, {}, &Setting::name);
    }
    std::ranges::sort(entries, {}, [](const Answer& entry) {
        return std::pair(entry.context.device.name, to_string(entry.context.constants));
    });
    std::vector<std::string> texts(entries.size());
    std::ranges::transform(entries, texts.begin(), entry_text);
    return fmt::format("{{\n  \"gputune_lock\": {},\n  \"entries\": [\n{}\n  ]\n}}\n", lock_version,
                       join(texts, ",\n"));
}

std::vector<Answer> read_lock(const fs::path& path, const Locator& locate) {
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
    std::vector<Answer> entries;
    int version = 0;
    try {
        const Json json = parse_without_repeats(text);
        version = json.at("gputune_lock");
        if (version == lock_version) {
            std::ranges::transform(json.at("entries"), std::back_inserter(entries), read_entry);
        }
    } catch (const std::exception& error) {
        // The JSON library starts its messages with a code in brackets.
        const std::string_view cause = error.what();
        throw InputError("{} is not a gputune lock file as it was written ({}); restore it, or move it away and run "
                         "gputune best --lock",
                         shown_path, cause.substr(cause.starts_with('[') ? cause.find(' ') + 1 : 0));
    }
    if (version != lock_version) {
        throw InputError("{} was written by a newer gputune (lock version {}); upgrade gputune", shown_path, version);
    }
    return entries;
}

LockUpdate update_lock(std::vector<Answer> entries, const Store& store, const Job& job, const CommonOptions& options) {
    LockUpdate update{std::move(entries)};
    std::set<std::string> complete;
    std::map<std::string, std::vector<std::string>> gaps;
    Hash source;
    for (const DeviceInfo& device : devices_of(store, job, options.device)) {
        if (complete.contains(device.name)) {
            continue;
        }
        std::vector<std::string> missing;
        for (const BoundJob& one_case : bind_job(job, device)) {
            const Subject subject(one_case, device);
            source = subject.context.source;
            const std::optional<Choice> choice = choose_from_store(store, subject);
            const auto objection =
                choice ? objection_to(*choice, subject, device.kind == DeviceKind::cpu ? "cpu" : "", options)
                       : std::nullopt;
            if (objection) {
                missing.push_back(fmt::format("not locked for {}: {}", device.name, *objection));
            } else if (choice && choice->match == Match::exact) {
                replace_entry(update.entries, choice->origin);
            } else {
                missing.push_back(fmt::format("not locked for {}: {}", device.name, describe_choice(choice, subject)));
            }
        }
        if (missing.empty()) {
            complete.insert(device.name);
        }
        gaps.emplace(device.name, std::move(missing));
    }
    for (const auto& [device, missing] : gaps) {
        if (!complete.contains(device)) {
            update.warnings.insert(update.warnings.end(), missing.begin(), missing.end());
        }
    }
    std::erase_if(update.entries, [&](const Answer& entry) {
        return entry.context.source != source && complete.contains(entry.context.device.name);
    });
    for (const Answer& entry : update.entries) {
        if (!source.empty() && entry.context.source != source) {
            update.warnings.push_back(fmt::format("the entry for {} on {} is stale: tune and lock it on that device",
                                                  size_label(entry.context), entry.context.device.name));
        }
    }
    update.complete_devices = complete.size();
    return update;
}

} // namespace gputune
