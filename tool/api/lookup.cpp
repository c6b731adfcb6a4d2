#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"
#include "profiler/job/setting_text.hpp"
#include "tool/api/boundary.hpp"
#include "tool/api/device_name.hpp"
#include "tool/api/store_handle.hpp"

#include <mutex>

namespace gputune {
namespace {

using Found = gputune_store::Found;

/// Parses "M=1024 N=2**9", separated by spaces or commas.
Config parse_size(std::string_view text) {
    constexpr std::string_view separators = " ,\t";
    Config size;
    for (std::size_t begin = 0; (begin = text.find_first_not_of(separators, begin)) != std::string_view::npos;) {
        const std::string_view word = text.substr(begin, text.find_first_of(separators, begin) - begin);
        size.push_back(parse_setting(word, "a size"));
        begin += word.size();
    }
    return size;
}

const gputune_config* hand_out(gputune_store& store, const Winner& winner) {
    const Context& tuned = winner.context;
    const auto [slot, is_new] = store.configs.try_emplace(fmt::format("{} {} {} {} {} {}", tuned.job, tuned.fingerprint,
                                                                      to_string(tuned.constants), tuned.device.name,
                                                                      to_string(winner.config), name_of(winner.match)));
    if (gputune_config& config = slot->second; is_new) {
        config = {winner, {{"", to_string(winner.config)}}};
        for (const Setting& setting : winner.config) {
            config.texts[setting.name] = to_string(setting.value);
        }
        for (const StepFacts& step : winner.match == Match::exact ? winner.steps : std::vector<StepFacts>{}) {
            gputune_launch& launch = config.launches.emplace_back(
                gputune_launch{.shared_bytes = static_cast<std::uint32_t>(step.dynamic_shared)});
            std::ranges::copy(step.grid, std::begin(launch.grid));
            std::ranges::copy(step.block, std::begin(launch.block));
        }
    }
    return &slot->second;
}

Found search(gputune_store& store, std::string_view kernel, std::string_view device, std::string_view size, int flags) {
    try {
        if (kernel.empty()) {
            throw InputError("a look-up needs the name of a kernel or job");
        }
        auto name = store.devices.find(device);
        if (name == store.devices.end()) {
            name = store.devices.emplace(device, asked_device(device)).first;
        }
        const Catalogue& catalogue =
            store.catalogues.try_emplace(std::string(kernel), store.path, std::string(kernel)).first->second;
        return {hand_out(store, catalogue.find(name->second, parse_size(size), (flags & GPUTUNE_NEAREST) != 0))};
    } catch (const Error& error) {
        return {.why_not = error.what()};
    }
}

const gputune_config* answer_with(const Found& found) {
    set_api_error(found.why_not);
    return found.config;
}

const gputune_config* look_up(gputune_store& store, std::string_view kernel, std::string_view device,
                              std::string_view size, int flags) {
    thread_local std::string key;
    key.assign(1, static_cast<char>(flags)).append(kernel).append(1, '\0').append(device).append(1, '\0').append(size);
    {
        const std::shared_lock reading(store.mutex);
        if (const auto known = store.answers.find(key); known != store.answers.end()) {
            return answer_with(known->second);
        }
    }
    const std::scoped_lock writing(store.mutex);
    // Bound the cache, in case the program keeps asking for new sizes.
    if (constexpr std::size_t most = 65536; store.answers.size() >= most) {
        store.answers.clear();
    }
    return answer_with(store.answers[key] = search(store, kernel, device, size, flags));
}

template <class Type>
const Type* value_of(const gputune_config* config, const char* name) {
    return config != nullptr ? std::get_if<Type>(find_setting(config->winner.config, or_empty(name))) : nullptr;
}

} // namespace
} // namespace gputune

using namespace gputune;

gputune_store* gputune_open(const char* path) {
    return guarded<gputune_store*>(
        nullptr, [&] { return new gputune_store{fs::absolute(or_empty(path).empty() ? default_store_path() : path)}; });
}

void gputune_close(gputune_store* store) {
    delete store;
}

const gputune_config* gputune_lookup(gputune_store* store, const char* kernel, const char* device, const char* size,
                                     int flags) {
    return guarded<const gputune_config*>(nullptr, [&] {
        return store != nullptr ? look_up(*store, or_empty(kernel), or_empty(device), or_empty(size), flags)
                                : answer_with({.why_not = "no store is open"});
    });
}

int64_t gputune_int(const gputune_config* config, const char* name, int64_t fallback) {
    const auto* value = value_of<std::int64_t>(config, name);
    return value != nullptr ? *value : fallback;
}

double gputune_number(const gputune_config* config, const char* name, double fallback) {
    if (const auto* integer = value_of<std::int64_t>(config, name)) {
        return static_cast<double>(*integer);
    }
    const auto* value = value_of<double>(config, name);
    return value != nullptr ? *value : fallback;
}

const char* gputune_text(const gputune_config* config, const char* name, const char* fallback) {
    if (config == nullptr) {
        return fallback;
    }
    const auto found = config->texts.find(or_empty(name));
    return found != config->texts.end() ? found->second.c_str() : fallback;
}

const char* gputune_match(const gputune_config* config) {
    // The names are string literals, so they are null-terminated.
    return config != nullptr ? name_of(config->winner.match).data()
                             : "none"; // NOLINT(bugprone-suspicious-stringview-data-usage)
}

double gputune_time_ms(const gputune_config* config) {
    return config != nullptr ? config->winner.time_ms.value : 0;
}

const gputune_launch* gputune_launch_of(const gputune_config* config, size_t step) {
    return config != nullptr && step < config->launches.size() ? &config->launches[step] : nullptr;
}
