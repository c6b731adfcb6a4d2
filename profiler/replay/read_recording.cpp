#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/expression/lexer.hpp"
#include "profiler/replay/gzip.hpp"
#include "profiler/replay/json_faults.hpp"
#include "profiler/replay/row_table.hpp"

#include <simdjson.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

namespace gputune {
namespace {

using Element = simdjson::dom::element;
using Field = simdjson::simdjson_result<Element>;
using JsonArray = simdjson::dom::array;
using JsonObject = simdjson::dom::object;

constexpr std::size_t largest_recording = std::size_t{2} << 30U;

/// What is wrong with a part of the file. Callers put the place in front.
class Damage : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

template <class Type>
Type require(Field field, std::string_view name, std::string_view kind) {
    Type value;
    if (Field(field).get(value) != simdjson::SUCCESS) {
        throw Damage(field.error() != simdjson::SUCCESS ? fmt::format("'{}' is missing", name)
                                                        : fmt::format("'{}' is not {}", name, kind));
    }
    return value;
}

/// A look-up would take the first of two equal keys, where Python takes the last.
JsonObject require_object(Field field, std::string_view name) {
    const auto object = require<JsonObject>(field, name, "an object");
    thread_local std::vector<std::string_view> keys;
    keys.clear();
    for (const auto entry : object) {
        keys.push_back(entry.key);
    }
    std::ranges::sort(keys, [](std::string_view one, std::string_view other) {
        return one.size() != other.size() ? one.size() < other.size() : one < other;
    });
    if (const auto repeated = std::ranges::adjacent_find(keys); repeated != keys.end()) {
        throw Damage(fmt::format("duplicate key '{:.200}'; remove one", *repeated));
    }
    return object;
}

std::string_view text_or(Field field, std::string_view otherwise) {
    std::string_view text;
    return std::move(field).get(text) == simdjson::SUCCESS ? text : otherwise;
}

/// A number, quoted or not.
std::optional<double> number_in(Field field) {
    double number = 0;
    if (Field(field).get(number) == simdjson::SUCCESS) {
        return number;
    }
    const std::optional<Value> spelt = number_spelt(text_or(field, ""));
    if (!spelt) {
        return std::nullopt;
    }
    const auto* integer = std::get_if<std::int64_t>(&*spelt);
    return integer != nullptr ? static_cast<double>(*integer) : std::get<double>(*spelt);
}

double duration_in(Field field, std::string_view name) {
    const std::optional<double> number = number_in(field);
    if (!number || !std::isfinite(*number) || *number < 0) {
        throw Damage(field.error() != simdjson::SUCCESS ? fmt::format("'{}' is missing", name)
                                                        : fmt::format("'{}' holds {:.40}, which is not a time", name,
                                                                      simdjson::minify(field.value())));
    }
    return *number;
}

bool absent(Field field) {
    return field.error() != simdjson::SUCCESS || field.is_null();
}

Value value_in(Field field, std::string_view name) {
    if (absent(field)) {
        throw Damage(fmt::format("the parameter '{}' has no value", name));
    }
    const Element element = field.value();
    switch (element.type()) {
    case simdjson::dom::element_type::INT64: return element.get_int64().value();
    case simdjson::dom::element_type::UINT64:
    case simdjson::dom::element_type::DOUBLE: return element.get_double().value();
    case simdjson::dom::element_type::BOOL: return std::int64_t{element.get_bool().value() ? 1 : 0};
    case simdjson::dom::element_type::STRING: return std::string(element.get_string().value());
    default: return simdjson::minify(element);
    }
}

RecordedRow failed_row(Status status, std::string_view cause) {
    return {.status = status, .reason = fmt::format("recorded as {:.200}", cause)};
}

/// A file with only the stated time replays that for every launch.
RecordedRow timed_row(Field stated, Field launches, std::string_view launches_name, double to_ms) {
    RecordedRow row;
    if (!absent(launches)) {
        const auto list = require<JsonArray>(launches, launches_name, "a list");
        row.launches_ms.reserve(list.size());
        for (Element launch : list) {
            row.launches_ms.push_back(duration_in(Element(launch), launches_name) * to_ms);
        }
    }
    if (row.launches_ms.empty()) {
        row.launches_ms.push_back(duration_in(stated, "time") * to_ms);
    }
    const double total = std::accumulate(row.launches_ms.begin(), row.launches_ms.end(), 0.0);
    row.time_ms = absent(stated) ? total / row.launches_ms.size() : duration_in(stated, "time") * to_ms;
    return row;
}

RecordedRow cache_row(JsonObject entry) {
    const Field time = entry["time"];
    // "2,5" and "2 ms" are malformed numbers, not names of failures.
    const std::string_view word = trim(text_or(time, ""));
    const bool failed = !word.empty() && std::isalpha(static_cast<unsigned char>(word[0])) != 0;
    const std::string_view failure = text_or(entry["__error__"], failed ? word : "");
    RecordedRow row;
    if (!failure.empty()) {
        const Status status = failure == "InvalidConfig"             ? Status::limits
                              : failure == "CompilationFailedConfig" ? Status::compile
                                                                     : Status::crash;
        row = failed_row(status, failure);
    } else if (number_in(time).value_or(0) >= 1e20) {
        row = failed_row(Status::crash, "a time of 1e20, Kernel Tuner's mark for a failure");
    } else {
        row = timed_row(time, entry["times"], "times", 1);
    }
    const Field compile = entry["compile_time"];
    row.compile_ms = absent(compile) ? 0 : duration_in(compile, "compile_time");
    return row;
}

void read_cache(Element root, Recording& recording) {
    std::vector<std::string> names;
    for (Element name : require<JsonArray>(root["tune_params_keys"], "tune_params_keys", "a list")) {
        names.emplace_back(require<std::string_view>(Element(name), "tune_params_keys", "a list of names"));
        if (std::ranges::count(names, names.back()) > 1) {
            throw Damage(fmt::format("the parameter '{}' is listed twice", names.back()));
        }
    }
    RowTable table(names);
    for (const auto [key, value] : require<JsonObject>(root["cache"], "cache", "an object")) {
        try {
            const auto entry = require_object(Element(value), key);
            for (std::size_t index = 0; index < names.size(); ++index) {
                table.add_value(index, value_in(entry[names[index]], names[index]));
            }
            table.add_row(cache_row(entry));
        } catch (const Damage& damage) {
            throw Damage(fmt::format("cache[\"{:.200}\"]: {}", key, damage.what()));
        }
    }
    table.move_into(recording);
}

double milliseconds_in(std::string_view unit) {
    // "miliseconds" is how the benchmark hub's files spell it.
    static const std::map<std::string_view, double> units = {
        {"s", 1e3},   {"seconds", 1e3},       {"ms", 1},    {"milliseconds", 1}, {"miliseconds", 1},
        {"us", 1e-3}, {"microseconds", 1e-3}, {"µs", 1e-3}, {"ns", 1e-6},        {"nanoseconds", 1e-6}};
    std::string lower(unit);
    std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const auto found = units.find(lower);
    if (found == units.end()) {
        throw Damage(fmt::format("'{:.40}' is not a unit of time; use seconds, milliseconds, microseconds or "
                                 "nanoseconds",
                                 unit));
    }
    return found->second;
}

/// The measurement that holds a T4 result's time.
Field time_measurement(JsonObject result) {
    const Field measurements = result["measurements"];
    if (!absent(measurements)) {
        for (Element measurement : require<JsonArray>(measurements, "measurements", "a list")) {
            const std::string_view name = text_or(require_object(Element(measurement), "measurement")["name"], "");
            if (name == "time" || name == "TotalDuration") {
                return Element(measurement);
            }
        }
    }
    return simdjson::NO_SUCH_FIELD;
}

RecordedRow t4_row(JsonObject result, std::string_view file_unit) {
    static const std::map<std::string_view, Status> statuses = {
        {"correct", Status::ok},        {"compile", Status::compile},    {"runtime", Status::crash},
        {"correctness", Status::wrong}, {"constraints", Status::limits}, {"timeout", Status::timeout}};
    const auto invalidity = require<std::string_view>(result["invalidity"], "invalidity", "a string");
    const auto status = statuses.find(invalidity);
    if (status == statuses.end()) {
        throw Damage(fmt::format("the invalidity '{:.40}' is none of correct, compile, runtime, correctness, "
                                 "constraints and timeout",
                                 invalidity));
    }
    const Field measurement = time_measurement(result);
    const std::string_view own_unit = text_or(measurement["unit"], "");
    const double to_ms = milliseconds_in(!file_unit.empty() ? file_unit : !own_unit.empty() ? own_unit : "ms");
    const auto times = require_object(result["times"], "times");
    RecordedRow row = status->second == Status::ok
                          ? timed_row(measurement["value"], times["runtimes"], "runtimes", to_ms)
                          : failed_row(status->second, fmt::format("invalid ({})", invalidity));
    for (const char* name : {"compilation", "compilation_time"}) {
        row.compile_ms = absent(times[name]) ? row.compile_ms : duration_in(times[name], name) * to_ms;
    }
    return row;
}

void read_t4(Element root, Recording& recording) {
    const Field metadata = root["metadata"];
    const std::string_view unit = absent(metadata) ? "" : text_or(require_object(metadata, "metadata")["timeunit"], "");
    std::vector<std::string> names;
    std::optional<RowTable> table;
    std::size_t number = 0;
    for (Element element : require<JsonArray>(root["results"], "results", "a list")) {
        try {
            const auto result = require_object(Element(element), "result");
            const auto config = require_object(result["configuration"], "configuration");
            if (!table) {
                for (const auto setting : config) {
                    names.emplace_back(setting.key);
                }
                table.emplace(names);
            }
            if (config.size() > names.size()) {
                throw Damage("it has more parameters than the first result; a recording holds one kernel's results");
            }
            for (std::size_t index = 0; index < names.size(); ++index) {
                table->add_value(index, value_in(config[names[index]], names[index]));
            }
            table->add_row(t4_row(result, unit));
        } catch (const Damage& damage) {
            throw Damage(fmt::format("results[{}]: {}", number, damage.what()));
        }
        ++number;
    }
    if (table) {
        table->move_into(recording);
    }
}

void read_document(std::string_view text, Recording& recording) {
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
        throw Damage("the file is UTF-16; save it as UTF-8");
    }
    if (text.starts_with("version https://git-lfs")) {
        throw Damage("this is only a pointer to the recording; fetch that with 'git lfs pull'");
    }
    simdjson::dom::parser parser;
    Element root;
    MendedJson mended;
    if (parser.parse(text.data(), text.size(), false).get(root) != simdjson::SUCCESS) {
        mended = repair_python_json(text);
        if (const auto error = parser.parse(mended.text).get(root)) {
            const std::string fault =
                error == simdjson::EMPTY ? "the file is empty" : describe_syntax_error(mended.text);
            throw Damage(fault.empty() ? simdjson::error_message(error) : fault);
        }
    }
    if (root.is_object()) {
        require_object(Element(root), "the file");
    }
    if (!absent(root["cache"])) {
        read_cache(root, recording);
    } else if (!absent(root["results"])) {
        read_t4(root, recording);
    } else if (!absent(root["ConfigurationSpace"])) {
        throw Damage("this is a T1 job, which holds no results; tune it without --replay");
    } else {
        throw Damage("neither a Kernel Tuner cache file (no 'cache') nor T4 results (no 'results')");
    }
    if (recording.rows.empty()) {
        throw Damage("no configuration is recorded");
    }
    if (mended.was_open) {
        recording.device.notes.push_back(fmt::format(
            "The run that wrote this cache file has not finished, so it may lack part of the space. It holds {}.",
            count_of(recording.rows.size(), "configuration")));
    }
    recording.kernel = text_or(root["kernel_name"], text_or(root["metadata"]["kernel_name"], ""));
    recording.device.name = text_or(root["device_name"], text_or(root["metadata"]["device_name"], ""));
}

} // namespace

Recording read_recording(const fs::path& path) {
    const std::string contents = read_unpacked(path, largest_recording, simdjson::SIMDJSON_PADDING);
    const std::string_view text = without_byte_order_mark(contents);
    Recording recording{.device = {.kind = DeviceKind::replay, .spec = "replay", .timer = "recording"},
                        .fingerprint = hash_bytes(text)};
    try {
        read_document(text, recording);
    } catch (const Damage& damage) {
        throw InputError("{}: {}", path.string(), damage.what());
    }
    const std::string file_name = (path.extension() == ".gz" ? path.stem() : path).stem().string();
    recording.kernel = recording.kernel.empty() ? file_name : recording.kernel;
    recording.device.name = (recording.device.name.empty() ? file_name : recording.device.name) + " (recorded)";
    return recording;
}

} // namespace gputune
