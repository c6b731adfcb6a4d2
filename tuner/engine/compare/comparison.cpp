#include "tuner/engine/compare/pairing.hpp"

#include "profiler/base/machine.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "profiler/client/slicing.hpp"
#include "profiler/device/launch_checks.hpp"
#include "tuner/engine/compare/cross_check.hpp"

#include "tuner/engine/selection.hpp"
#include <cmath>
#include <random>

namespace gputune::gate {
namespace {

/// Short visits keep the two versions close together in time, which is what cancels a machine's drift.
constexpr Sampling brief_visit{.min_samples = 1, .max_samples = 5, .budget_ms = 10};

class CaseComparison {
public:
    CaseComparison(const Pair& pair, Executor& executor, const Policy& policy, const Environment& environment)
        : pair_(pair), executor_(executor), policy_(policy), environment_(environment),
          result_{.job = pair.now->job_case.context.job,
                  .case_name = pair.now->job_case.context.case_name,
                  .file = pair.file,
                  .now = SideResult{pair.now->config, pair.now->origin},
                  .notes = pair.notes} {
        if (pair.before) {
            result_.before = {pair.before->config, pair.before->origin};
        }
    }

    CaseResult run() && {
        const Stopwatch clock;
        try {
            verify_and_time();
            for (int draw = 1;
                 draw <= further_draws && result_.rounds > 0 && pair_.now->job_case.resolver.has_random_fills();
                 ++draw) {
                verify_on_draw(draw);
            }
        } catch (const Error& error) {
            if (!is_the_jobs_fault(error)) {
                throw;
            }
            explain(error);
        }
        result_.elapsed_ms = clock.elapsed_ms();
        return std::move(result_);
    }

private:
    /// Which side a failure would be attributed to.
    enum class Blame : std::uint8_t { working_tree, baseline, mismatch };

    void verify_and_time() {
        MeasureRequest now = verified(*pair_.now, true);
        blame_ = Blame::baseline;
        if (!pair_.baseline_error.empty()) {
            throw InputError("{}", pair_.baseline_error);
        }
        if (!pair_.before) {
            return;
        }
        MeasureRequest before = verified(*pair_.before, false);
        blame_ = Blame::mismatch;
        const auto resized = resized_buffer(pair_.now->job_case.resolver.job(), now.variant, before.variant);
        if (!policy_.allow_changed) {
            if (const auto change = resized ? resized : dropped_buffer(now.variant, before.variant)) {
                throw NegativeAnswer("{}\nIf that is meant, add --allow-changed.", *change);
            }
            hold_to_the_baseline(now, before);
        } else if (resized) {
            result_.reason = *resized;
            return;
        }
        const auto streams_of = [](const MeasureRequest& request) {
            return request.streaming ? request.streaming->streams : 0;
        };
        if (identity_of(now.variant) == identity_of(before.variant) && streams_of(now) == streams_of(before)) {
            result_.outcome = Outcome::same;
            result_.identical = true;
            result_.ratio = {1, 1, 1};
            return;
        }
        for (MeasureRequest* request : {&now, &before}) {
            request->references.clear();
            request->verify = false;
            request->sampling = brief_visit;
        }
        time_in_turn(now, before);
        if (pair_.now->job_case.resolver.has_random_fills()) {
            // Other draws follow, so tell the worker to free this draw's data.
            now.sampling = {.max_samples = 0};
            now.last_use_of_data = true;
            executor_.run(now, {});
        }
    }

    /// Verifies on another random draw, as `tune` does for a winner. Only a failure of the edit itself counts, since
    /// this is not the job's own data.
    void verify_on_draw(int draw) {
        try {
            blame_ = Blame::working_tree;
            MeasureRequest now = verified(*pair_.now, true, draw);
            blame_ = Blame::baseline;
            if (!policy_.allow_changed) {
                // Skip outputs with an `expect`: one valid only for the first draw may describe an intended change.
                MeasureRequest before = verified(*pair_.before, false, draw);
                for_each_output(before.variant, [&](Buffer& output) {
                    output.verify = has_expect_.contains(output.name) ? Verify::never : output.verify;
                });
                hold_to_the_baseline(now, before);
            }
        } catch (const Error& error) {
            if (!is_the_jobs_fault(error)) {
                throw;
            }
            if (std::exchange(edit_failed_, false)) {
                result_.ratio.reset();
                throw NegativeAnswer("on another draw of the random fills, {}", error.what());
            }
            result_.status = Status::ok;
        }
    }

    void explain(const Error& error) {
        result_.reason = error.what();
        if (blame_ == Blame::working_tree) {
            result_.outcome = Outcome::wrong;
            result_.status = result_.status == Status::ok ? Status::wrong : result_.status;
            result_.bad_input = error.code() == ExitCode::bad_input;
            return;
        }
        // The runner may have broken the baseline, so the check passes only with --allow-new.
        const bool excused = blame_ == Blame::baseline && policy_.allow_new;
        result_.outcome = excused ? Outcome::is_new : Outcome::inconclusive;
        result_.status = Status::ok;
        if (blame_ == Blame::baseline) {
            result_.reason = fmt::format("the baseline does not work: {}{}", error.what(),
                                         excused ? "" : "\nIf this change is what mends it, add --allow-new.");
        }
    }

    [[noreturn]] void fail(const Fault& fault, std::string_view hint = "") {
        result_.status = fault.status;
        edit_failed_ = blame_ == Blame::working_tree && !fault.reference && fault.status != Status::limits;
        throw NegativeAnswer("{}{}{}", fault.reference ? "what it is checked against fails: " : "", fault.reason, hint);
    }

    Measurement answer_of(Reply reply) {
        if (const auto* fault = std::get_if<Fault>(&reply)) {
            fail(*fault);
        }
        return std::get<Measurement>(std::move(reply));
    }

    MeasureRequest verified(const Side& side, bool is_now, int draw = 0) {
        Verifier& verifier = *side.job_case.verifier;
        auto prepared = verifier.prepare(executor_, side.config, nullptr, {}, draw);
        if (const auto* fault = std::get_if<Fault>(&prepared)) {
            fail(*fault);
        }
        auto& request = std::get<MeasureRequest>(prepared);
        request.sampling.max_samples = 0;
        request.last_use_of_data = draw > 0;
        MeasureRequest streamed = request;
        if (const auto fault = add_streams(executor_, streamed, side.job_case.resolver.job(), side.config)) {
            fail(*fault);
        }
        const bool is_reported = is_now && draw == 0;
        result_.truth = is_reported ? verifier.truth() : result_.truth;
        Reply reply = verifier.run(executor_, side.config, streamed);
        if (const auto* fault = std::get_if<Fault>(&reply); fault != nullptr && is_now) {
            record_fault(side.job_case, side.config, *fault, environment_);
        }
        const Measurement measurement = answer_of(std::move(reply));
        if (is_reported) {
            result_.checks = measurement.checks;
            for_each_output(streamed.variant, [&](const Buffer& output) {
                needed_rounding_ |= output.rounding.has_value();
                if (output.expected) {
                    has_expect_.insert(output.name);
                }
            });
        }
        // A time that includes transfers is comparable only with another that does.
        const auto has_streams = [](const auto& one) { return one && one->job_case.resolver.job().tunes_streams; };
        return std::move(has_streams(pair_.now) && has_streams(pair_.before) ? streamed : request);
    }

    /// Whether the reference kernel is new or unchanged. A changed one may share a broken helper with the kernel, while
    /// a new one was written to define the correct output.
    [[nodiscard]] bool has_a_steady_reference(const MeasureRequest& now, const MeasureRequest& before) const {
        const auto has_reference = [](const Side& side, const MeasureRequest& request) {
            return side.job_case.job().reference && !request.references.empty();
        };
        return has_reference(*pair_.now, now) && (!has_reference(*pair_.before, before) ||
                                                  same_code(now.references[0].variant, before.references[0].variant));
    }

    void hold_to_the_baseline(const MeasureRequest& now, const MeasureRequest& before) {
        std::optional<CrossCheck> cross =
            cross_check(now, before, {has_a_steady_reference(now, before), needed_rounding_});
        if (!cross) {
            return;
        }
        result_.truth += cross->uses_baselines_output && now.draw == 0 ? ", and the baseline's output" : "";
        cross->request.last_use_of_data = now.last_use_of_data;
        const Reply reply = run_allowing_for_rounding(
            executor_, cross->request, [&] { return measure_rounding(executor_, cross->baselines_rounding); });
        if (const auto* fault = std::get_if<Fault>(&reply)) {
            blame_ = fault->reference ? Blame::mismatch : Blame::working_tree;
            const std::vector<std::string> inputs = changed_inputs(now.variant, before.variant);
            fail(*fault,
                 fmt::format("\n{}{}", inputs.empty() ? "" : "The input differs too (" + join(inputs, ", ") + "). ",
                             cross->changes_the_check || !cross->uses_baselines_output
                                 ? "The baseline's tolerance and kind of check apply too. If it is meant to be "
                                   "checked more loosely, add --allow-changed."
                                 : "If the output was meant to change, say what is right with an `expect`, or "
                                   "add --allow-changed."));
        }
    }

    double time_of(const MeasureRequest& request, Blame blame) {
        blame_ = blame;
        const double time_ms = median(answer_of(executor_.run(request, {})).samples_ms);
        if (!std::isfinite(time_ms) || time_ms <= 0) {
            throw SystemError("the timer gave {} ms, which is no measurement", time_ms);
        }
        return time_ms;
    }

    /// Where parameters change the work of a launch, the job's objective says what a fair comparison is.
    [[nodiscard]] double ratio_of(double now_ms, double before_ms) const {
        const Resolver& now = pair_.now->job_case.resolver;
        const Resolver& before = pair_.before->job_case.resolver;
        const auto& objective = now.job().job->objective;
        const auto& old_objective = before.job().job->objective;
        if (objective && old_objective && objective->text() == old_objective->text()) {
            return now.score(pair_.now->config, now_ms) / before.score(pair_.before->config, before_ms);
        }
        return now_ms / before_ms;
    }

    void time_in_turn(const MeasureRequest& now, const MeasureRequest& before) {
        std::vector<double> now_ms;
        std::vector<double> before_ms;
        std::vector<double> ratios;
        // With a fixed order, anything periodic on the machine could favour one side.
        std::mt19937 coin(std::random_device{}());
        const Stopwatch clock;
        std::optional<Outcome> outcome;
        for (std::size_t next_look = 1; !outcome;) {
            const bool now_goes_first = coin() % 2 == 0;
            for (const bool is_now : {now_goes_first, !now_goes_first}) {
                (is_now ? now_ms : before_ms)
                    .push_back(is_now ? time_of(now, Blame::working_tree) : time_of(before, Blame::baseline));
            }
            ratios.push_back(ratio_of(now_ms.back(), before_ms.back()));
            const bool spent = clock.elapsed_ms() >= policy_.budget_ms;
            if (spent || ratios.size() >= next_look) {
                outcome = decide(ratios, policy_.threshold, spent);
                // Each test sorts all rounds, so tests become less frequent as the rounds grow.
                constexpr std::size_t rounds_for_each_skipped = 50;
                next_look = ratios.size() + 1 + ratios.size() / rounds_for_each_skipped;
            }
        }
        result_.outcome = *outcome;
        result_.rounds = ratios.size();
        result_.ratio = interval_of(std::move(ratios));
        result_.now->time_ms = median(now_ms);
        result_.before->time_ms = median(before_ms);
        if (outcome == Outcome::inconclusive) {
            result_.reason = fmt::format(
                "{} in {} did not show whether it is over {:g}% slower: raise --budget, or use "
                "a quieter device",
                count_of(result_.rounds, "round"), format_time(clock.elapsed_ms()), 100 * policy_.threshold);
        }
    }

    const Pair& pair_;
    Executor& executor_;
    const Policy& policy_;
    const Environment& environment_;
    CaseResult result_;
    Blame blame_ = Blame::working_tree;
    bool edit_failed_ = false; ///< The latest failure was in the working tree.
    std::set<std::string> has_expect_;
    bool needed_rounding_ = false; ///< The working tree passed only after its rounding was measured.
};

} // namespace

void compile_ahead(const std::vector<Pair>& pairs, Executor& executor) {
    std::vector<const Side*> sides;
    for (const Pair& pair : pairs) {
        sides.push_back(pair.now.get());
        if (pair.before) {
            sides.push_back(pair.before.get());
        }
    }
    for_each_piece(sides.size(), 1, [&](std::size_t index, std::size_t /*end*/) {
        check_interrupt();
        try {
            Variant code = sides[index]->job_case.resolver.resolve_without_data(sides[index]->config);
            compile_variant(executor, code);
        } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): its comparison meets the same error.
        }
    });
}

CaseResult compare(const Pair& pair, Executor& executor, const Policy& policy, const Environment& environment) {
    return CaseComparison(pair, executor, policy, environment).run();
}

} // namespace gputune::gate
