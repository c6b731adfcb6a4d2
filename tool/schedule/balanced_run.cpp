#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "profiler/client/slicing.hpp"
#include "tool/output/checks.hpp"
#include "tool/output/terminal.hpp"
#include "tool/schedule/job_run.hpp"
#include "tool/schedule/timeline_output.hpp"
#include "tuner/balance/balancer.hpp"
#include "tuner/schedule/split_run.hpp"

#include <deque>

namespace gputune {
namespace {

/// What an iteration takes once the split has had time to settle.
double settled_ms_of(const std::vector<Iteration>& iterations) {
    std::vector<double> times;
    std::ranges::transform(std::span(iterations).subspan(iterations.size() / 2), std::back_inserter(times),
                           &Iteration::time_ms);
    return median(times);
}

std::string iterations_text(const std::vector<Iteration>& iterations, const Devices& devices) {
    constexpr std::size_t shown_at_each_end = 8;
    std::vector<std::string> headings = {">iteration", ">time"};
    for (const std::string& name : devices.names) {
        headings.insert(headings.end(), {">" + name, ">its time"});
    }
    headings.emplace_back(">imbalance");
    Table table(headings);
    for (std::size_t index = 0; index < iterations.size(); ++index) {
        const Iteration& iteration = iterations[index];
        if (index >= shown_at_each_end && index + shown_at_each_end < iterations.size()) {
            continue;
        }
        std::vector<std::string> row = {std::to_string(index + 1), format_time(iteration.time_ms)};
        for (std::size_t device = 0; device < devices.size(); ++device) {
            row.insert(row.end(), {fmt::format("{:.1f}%", 100 * iteration.shares[device]),
                                   iteration.device_ms[device] > 0 ? format_time(iteration.device_ms[device]) : "-"});
        }
        row.push_back(fmt::format("{:.0f}%", 100 * imbalance_of(iteration.device_ms)));
        table.add(std::move(row));
    }
    return table.text("  ");
}

Json iteration_json(const Iteration& iteration) {
    return {{"time_ms", iteration.time_ms},           {"shares", iteration.shares},
            {"device_ms", iteration.device_ms},       {"imbalance", imbalance_of(iteration.device_ms)},
            {"balancing_ms", iteration.balancing_ms}, {"verified", iteration.verified}};
}

/// A run that starts from a stored split never times the even one, so it could not find its way back there.
std::optional<PlanRecord> useful_split(const Store& store, const Hash& fingerprint) {
    const std::optional<PlanRecord> plan = stored_plan(store, "split", fingerprint);
    return plan && plan->time_ms <= (1 + BestSplit::clearly_slower) * plan->baseline_ms ? plan : std::nullopt;
}

std::vector<double> shares_of(const PlanRecord& plan) {
    try {
        return Json::parse(plan.details).at("shares");
    } catch (const Json::exception&) {
        return {};
    }
}

std::vector<SplitDevice> compile_for_each(std::deque<ChosenJob>& chosen, const Devices& devices) {
    std::vector<SplitDevice> parts(devices.size());
    for (std::size_t device = 0; device < devices.size(); ++device) {
        auto compiled = chosen[device].compile();
        if (const auto* reason = std::get_if<std::string>(&compiled)) {
            throw NegativeAnswer("on {}, {}", devices.names[device], *reason);
        }
        parts[device] = {devices.stations[device], devices.names[device], std::get<Variant>(std::move(compiled))};
    }
    return parts;
}

void time_split(Outcome& outcome, std::deque<ChosenJob>& chosen, const Devices& devices,
                const std::optional<Store>& store, const RunSettings& settings) {
    const bool split = devices.size() > 1;
    const ChosenJob& first = chosen.front();
    const BoundJob& job = first.subject.resolver.job();
    const auto is_cpu = [](const auto& station) { return station->info().kind == DeviceKind::cpu; };
    SplitOptions options{
        .axis = split
                    ? cut_axis(job, first.subject.resolver.resolve_without_data(first.config), "split between devices")
                    : 0,
        .iterations = settings.iterations,
        .verify_every = settings.verify_every,
        .rebalance = settings.split != SplitChoice::even,
        .verify_meanwhile = split && settings.iterations > 1 && std::ranges::none_of(devices.stations, is_cpu),
        .on_note = say};
    // The first device's configuration is verified against the job's truth, and the others' through the joined outputs.
    const std::vector<OutputCheck> checks = verify_chosen(chosen.front(), [](MeasureRequest&) {}).checks;
    const std::vector<SplitDevice> parts = compile_for_each(chosen, devices);
    Hasher hasher;
    std::ranges::for_each(chosen, [&](const ChosenJob& one) { hasher.add(one.fingerprint()); });
    const std::optional<PlanRecord> earlier =
        split && settings.split == SplitChoice::stored ? useful_split(*store, hasher.finish()) : std::nullopt;
    options.shares = earlier ? shares_of(*earlier) : std::vector<double>{};
    if (is_terminal(stderr)) {
        options.on_iteration = [&, done = 0](const Iteration& iteration) mutable {
            const std::string progress = fmt::format("iteration {}: {}", ++done, format_time(iteration.time_ms));
            show_progress(done < settings.iterations ? progress : "");
        };
    }
    const SplitResult result = run_split(parts, options);

    const double settled_ms = settled_ms_of(result.iterations);
    const double even_ms = earlier ? earlier->baseline_ms : result.starting_ms;
    outcome.timeline = result.timeline;
    outcome.outputs = changed_buffers(parts.front().variant, result.outputs);
    outcome.json.update({{"time_ms", settled_ms},
                         {"devices", devices.json()},
                         {"units", result.units},
                         {"shares", result.next_shares},
                         {"reused", earlier.has_value()},
                         {"even_ms", split ? Json(even_ms) : Json()},
                         {"lost", result.lost},
                         {"verification", checks_to_json(checks)}});
    std::ranges::transform(result.iterations, std::back_inserter(outcome.json["iterations"]), iteration_json);
    outcome.text = styled(outcome.title, Style::bold) + "\n";
    for (std::size_t device = 0; device < devices.size(); ++device) {
        outcome.text += fmt::format("  {}: {}\n", devices.names[device], chosen[device].description());
        outcome.json["devices"][device].update(
            {{"config", config_to_json(chosen[device].config)}, {"match", chosen[device].match()}});
    }
    outcome.text += fmt::format("\n{}\n  {} an iteration, with transfers", iterations_text(result.iterations, devices),
                                format_time(settled_ms));
    if (split && options.rebalance && result.lost.empty()) {
        if (settings.iterations > 1 || earlier) {
            outcome.text += fmt::format(": {:.2f}x the speed of the even split ({}{})", even_ms / settled_ms,
                                        format_time(even_ms), earlier ? ", timed by an earlier run" : "");
        }
        save_plan(*store,
                  {.kind = "split",
                   .name = outcome.title,
                   .fingerprint = hasher.finish(),
                   .devices = devices.description(),
                   .time_ms = settled_ms,
                   .baseline_ms = even_ms,
                   .details = json_text(
                       {{"shares", result.next_shares}, {"units", result.units}, {"devices", outcome.json["devices"]}}),
                   .timeline = spans_to_store(result.timeline)});
    }
    outcome.text += fmt::format(".\n  {} verified against {}",
                                split ? "The unsliced run was" : "The first iteration was", first.examiner.truth());
    outcome.text +=
        split ? fmt::format(", and {} against the unsliced run.\n",
                            count_of(std::ranges::count(result.iterations, true, &Iteration::verified), "iteration"))
              : ".\n";
    outcome.text += checks_text(checks, "    ");
}

} // namespace

Outcome run_balanced(const BoundJob& job, const Devices& devices, const RunSettings& settings) {
    const std::optional<Store> store =
        devices.size() > 1 ? Store::open_to_write(settings.store_path) : Store::open_to_read(settings.store_path);
    std::deque<ChosenJob> chosen;
    for (Station* station : devices.stations) {
        chosen.emplace_back(rebind(job, station->info()), *station, store);
    }
    return outcome_of(chosen.front(), [&](Outcome& outcome) { time_split(outcome, chosen, devices, store, settings); });
}

} // namespace gputune
