#include "tuner/engine/compare/pairing.hpp"

#include "profiler/base/text.hpp"

#include "tuner/engine/selection.hpp"
#include <algorithm>
#include <set>

namespace gputune::gate {
namespace {

/// The constants that determine the sizes of inputs and results. Others may be implementation details of the kernel.
std::set<std::string> size_constants(const Job& job) {
    std::set<std::string> names;
    for (const BufferSpec& buffer : job.pipeline.buffers) {
        if (buffer.size && buffer.verify == Verify::elements) {
            names.insert(buffer.size->names().begin(), buffer.size->names().end());
        }
    }
    for (std::size_t known = 0; known != names.size();) {
        known = names.size();
        for (const NamedExpression& constant : job.constants) {
            if (names.contains(constant.name)) {
                names.insert(constant.value.names().begin(), constant.value.names().end());
            }
        }
    }
    return names;
}

/// Gives the baseline the working tree's sizes, so that halving the problem cannot hide a slowdown, and doubling it
/// cannot cause a false alarm.
BoundJob at_the_same_size(const BoundJob& before, const BoundJob& now, const DeviceInfo& device,
                          std::vector<std::string>& notes) {
    const std::set<std::string> sizes = size_constants(*before.job);
    Job job = *before.job;
    job.cases = {{}};
    Config resized;
    for (const Setting& constant : before.constants) {
        const Value* value = find_setting(now.constants, constant.name);
        const bool differs = value != nullptr && *value != constant.value && sizes.contains(constant.name);
        if (differs) {
            resized.push_back({constant.name, *value});
        }
        if (differs || !before.job->cases.empty()) {
            job.cases.front().push_back({constant.name, Expression::constant(differs ? *value : constant.value)});
        }
    }
    if (resized.empty()) {
        return before;
    }
    notes.push_back("The baseline had another size, and ran at " + to_string(resized) + " like the working tree.");
    return bind_job(job, device).front();
}

class Pairer {
public:
    Pairer(Revision* baseline, const DeviceInfo& device, const Environment& environment)
        : baseline_(baseline), device_(device), environment_(environment) {}

    void add(const JobVersions& job) {
        if (!job.now) {
            pairing.vanished.push_back({job.before ? job.before->name : job.path.stem().string(), "", job.path});
            return;
        }
        std::string error = job.baseline_error;
        std::vector<BoundJob> unpaired;
        try {
            unpaired = job.before ? bind_job(*job.before, device_) : unpaired;
        } catch (const InputError& unusable) {
            error = unusable.what();
        }
        for (const BoundJob& now : bind_job(*job.now, device_)) {
            Pair& pair = pairing.pairs.emplace_back(Pair{job.path, side_of(now, nullptr), nullptr, error});
            auto before = std::ranges::find(unpaired, now.case_name, &BoundJob::case_name);
            if (before == unpaired.end()) {
                before = std::ranges::find_if(
                    unpaired, [&](const BoundJob& other) { return same_settings(other.constants, now.constants); });
            }
            if (before != unpaired.end()) {
                add_baseline(pair, *before, now);
                unpaired.erase(before);
            }
        }
        for (const BoundJob& gone : unpaired) {
            pairing.vanished.push_back(
                {gone.name, gone.case_name.empty() ? to_string(gone.constants) : gone.case_name, job.path});
        }
    }

    Pairing pairing;

private:
    /// `revision` is null for the working tree.
    std::unique_ptr<Side> side_of(const BoundJob& job, Revision* revision) const {
        auto side = std::make_unique<Side>(Side{JobCase(job, device_)});
        const fs::path lock = lock_path_of(job.job->path);
        // A winner made stale by an edit is still the one in use. Another device's winner is not.
        std::optional<Winner> winner = choose_from_store(side->job_case, environment_, revision == nullptr);
        winner = winner && winner->context.device.name == device_.name ? winner : std::nullopt;
        side->origin = "store";
        if (revision != nullptr ? revision->has(lock) : fs::exists(lock)) {
            // The lock is what builds ship, so only an exact match in the store goes before it, where it has none.
            if (auto locked = choose(read_lock(lock, job.job->locate).winners(), side->job_case.query());
                is_exact(locked) || (locked && !is_exact(winner))) {
                winner = std::move(locked);
                side->origin = "lock";
            }
        }
        side->config = winner ? winner->config : side->job_case.default_config;
        side->origin = winner ? side->origin : "default";
        return side;
    }

    void add_baseline(Pair& pair, const BoundJob& before, const BoundJob& now) const {
        try {
            pair.before = side_of(at_the_same_size(before, now, device_, pair.notes), baseline_);
            std::vector<std::string> borrowed;
            for (const fs::path& file : pair.before->job_case.resolver.files()) {
                if (!baseline_->has(file)) {
                    borrowed.push_back(file.filename());
                }
            }
            if (!borrowed.empty()) {
                pair.notes.push_back("Not in git, so the same on both sides: " + join(borrowed, ", ") + ".");
            }
        } catch (const Error& error) {
            if (!is_the_jobs_fault(error)) {
                throw;
            }
            pair.before.reset();
            pair.baseline_error = error.what();
        }
    }

    Revision* baseline_;
    const DeviceInfo& device_;
    const Environment& environment_;
};

} // namespace

Pairing pair_cases(const std::vector<JobVersions>& jobs, Revision* baseline, const DeviceInfo& device,
                   const Environment& environment) {
    Pairer pairer(baseline, device, environment);
    for (const JobVersions& job : jobs) {
        pairer.add(job);
    }
    return std::move(pairer.pairing);
}

} // namespace gputune::gate
