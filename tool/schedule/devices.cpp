#include "tool/schedule/devices.hpp"

#include "profiler/base/interrupt.hpp"
#include "profiler/base/text.hpp"
#include "tool/best/lock_file.hpp"
#include "tool/output/terminal.hpp"
#include "tuner/cluster/device_choice.hpp"

#include <nlohmann/json.hpp>

#include <future>
#include <sstream>

namespace gputune {

Devices::Devices(const CommonOptions& options) {
    // A run has nothing to store at an interrupt, so it needs only a moment to remove its temporary files.
    limit_time_to_stop(2);
    catch_interrupts();
    std::vector<std::future<std::unique_ptr<Station>>> opening;
    // Unlike a search, a split or a placement can make sense of two workers on one device.
    std::istringstream list((options.device == "all" ? join(cluster::device_specs("all"), ",") : options.device) + ",");
    for (std::string item; std::getline(list, item, ',');) {
        CommonOptions one = options;
        one.device = trim(item);
        if (one.device.empty() && !options.device.empty()) {
            throw InputError("'{}' lacks a device between its commas: write it as cuda:0,cuda:1,cpu", options.device);
        }
        opening.push_back(std::async(std::launch::async, [one] { return open_chosen_station(one); }));
    }
    std::map<std::string, int> seen;
    for (auto& future : opening) {
        stations.push_back(owned.emplace_back(future.get()).get());
        const DeviceInfo& info = stations.back()->info();
        const int times = ++seen[info.spec];
        names.push_back(times == 1 ? info.spec : fmt::format("{} ({})", info.spec, times));
        say(device_headline(info, !options.device.empty()));
    }
}

std::string Devices::description() const {
    std::vector<std::string> parts;
    std::ranges::transform(stations, std::back_inserter(parts),
                           [](const Station* station) { return station->info().name; });
    return join(parts, " + ");
}

Json Devices::json() const {
    Json list = Json::array();
    for (const Station* station : stations) {
        list.push_back(device_to_json(station->info()));
    }
    return list;
}

ChosenJob::ChosenJob(const BoundJob& job, Station& device, const std::optional<Store>& store)
    : station(device), subject(job, device.info()), examiner(subject.resolver, subject.defaults()),
      choice(store ? choose_from_store(*store, subject) : std::nullopt) {
    check_interrupt();
    const fs::path lock = lock_path_of(job.job->path);
    if ((!choice || choice->match != Match::exact) && fs::exists(lock)) {
        std::optional<Choice> locked = choose_from_lock(read_lock(lock), subject);
        if (locked && (!choice || locked->match == Match::exact)) {
            choice = std::move(locked);
        }
    }
    config = choice ? choice->config : subject.default_config;
}

std::variant<Variant, std::string> ChosenJob::compile() const {
    Variant variant = subject.resolver.resolve(config);
    if (const std::optional<Fault> fault = compile_variant(station, variant)) {
        return fmt::format("{} fails ({}): {}", config.empty() ? "the kernel" : to_string(config),
                           name_of(fault->status), fault->reason);
    }
    return variant;
}

std::string ChosenJob::match() const {
    return std::string(choice ? name_of(choice->match) : "default");
}

std::string ChosenJob::description() const {
    if (config.empty()) {
        return "no parameters";
    }
    return fmt::format("{} ({})", to_string(config),
                       !choice                         ? "the default, since `gputune tune` has stored no best"
                       : choice->match == Match::exact ? "the stored best"
                                                       : describe_choice(choice, subject));
}

Hash ChosenJob::fingerprint() const {
    const Context& context = subject.context;
    return Hasher()
        .add(context.fingerprint)
        .add(to_string(context.constants))
        .add(to_string(config))
        .add(context.device.name)
        .add(context.device.driver)
        .add(context.device.compiler)
        .finish();
}

BoundJob rebind(const BoundJob& job, const DeviceInfo& device) {
    Job pinned = *job.job;
    pinned.cases.clear();
    pinned.constants.clear();
    for (const Setting& constant : job.constants) {
        pinned.constants.push_back({constant.name, Expression::constant(constant.value)});
    }
    BoundJob bound = bind_job(pinned, device).front();
    bound.case_name = job.case_name;
    return bound;
}

} // namespace gputune
