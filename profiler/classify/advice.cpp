#include "profiler/classify/diagnosis.hpp"

#include "profiler/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace gputune {
namespace {

/// The names that contain one of the words.
std::vector<std::string> named_like(std::vector<std::string> names, std::initializer_list<std::string_view> words) {
    std::erase_if(names, [&](std::string name) {
        std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
        return std::ranges::none_of(words, [&](auto word) { return name.find(word) != std::string::npos; });
    });
    return names;
}

class Adviser {
public:
    Adviser(const StepFacts& facts, const Diagnosis& diagnosis, const DeviceInfo& device, const Knobs& knobs)
        : facts_(facts), diagnosis_(diagnosis), device_(device), knobs_(knobs),
          figures_(diagnosis.figures.value_or(Figures{})),
          headroom_(1 - std::max(figures_.compute.value_or(0), figures_.memory.value_or(0))), per_thread_(knobs.grid) {
        for (const std::string& name : named_like(knobs.code, {"UNROLL", "TILE", "COARSEN", "ITEMS", "VEC"})) {
            per_thread_.push_back(name);
        }
    }

    std::vector<std::string> best() {
        constexpr double least_worth_saying = 0.1;
        look_at_grid();
        look_at_resources();
        look_at_accesses();
        look_at_limit();
        std::ranges::stable_sort(tips_, std::greater(), &Tip::worth);
        std::vector<std::string> lines;
        for (const Tip& tip : tips_) {
            if (lines.size() < 2 && tip.worth >= least_worth_saying) {
                lines.push_back(tip.text);
            }
        }
        return lines;
    }

private:
    struct Tip {
        double worth = 0; ///< Roughly the share of the time that the advice could save.
        std::string text;
    };

    template <class... Args>
    void tip(double worth, fmt::format_string<Args...> format, Args&&... args) {
        tips_.push_back({worth, fmt::format(format, std::forward<Args>(args)...)});
    }

    /// "try a smaller BLOCK_X or BLOCK_Y", or generic advice if none of the job's parameters can change that way.
    [[nodiscard]] std::string cure(std::string_view change, std::vector<std::string> names,
                                   std::string_view otherwise) const {
        std::erase_if(names, [&](const std::string& name) {
            return (change == "a smaller" && knobs_.at_lowest.contains(name)) ||
                   (change == "a larger" && knobs_.at_highest.contains(name));
        });
        names.resize(std::min<std::size_t>(names.size(), 2));
        return names.empty() ? std::string(otherwise) : fmt::format("try {} {}", change, join(names, " or "));
    }

    void look_at_grid() {
        const std::int64_t blocks = volume(facts_.grid);
        const bool on_gpu = device_.kind == DeviceKind::cuda;
        if (facts_.time_ms > 0 && facts_.time_ms < shortest_launch_ms) {
            tip(0.9, "A launch of {} is mostly its fixed cost: fuse it with a neighbour, or give it more data.",
                format_time(facts_.time_ms));
        } else if (blocks < device_.sms) {
            tip(1 - static_cast<double>(blocks) / device_.sms, "A grid of {} leaves {} of {} {} idle: {}.",
                count_of(blocks, "block"), device_.sms - blocks, device_.sms, on_gpu ? "SMs" : "cores",
                cure("a smaller", knobs_.grid, cure("a smaller", knobs_.block, "split the work into more blocks")));
        } else if (diagnosis_.residency && diagnosis_.residency->blocks_per_sm > 0) {
            const double waves = diagnosis_.residency->waves;
            if (waves < 1) {
                tip(std::min(1 - waves, headroom_ - 0.2), "The grid fills {} of the device: {}.", percent(waves),
                    cure("a smaller", knobs_.grid, "launch more threads, with less work for each"));
            } else if (const double idle = 1 - waves / std::ceil(waves); idle >= 0.2) {
                tip(std::min(idle, headroom_ - 0.1),
                    "The grid is {:.2f} waves, so the last leaves {} of the device idle: {}.", waves,
                    percent(std::ceil(waves) - waves),
                    cure("another", knobs_.grid.empty() ? knobs_.block : knobs_.grid,
                         fmt::format("make it a multiple of {} blocks",
                                     device_.sms * diagnosis_.residency->blocks_per_sm)));
            }
        }
    }

    void look_at_resources() {
        const Resources& resources = facts_.resources;
        if (!diagnosis_.residency) {
            return;
        }
        if (resources.spill_bytes > 0) {
            tip(std::min(0.9, 0.3 + static_cast<double>(resources.spill_bytes) / 1000),
                "Each thread spills {} to local memory at {} registers: {}.", format_bytes(resources.spill_bytes),
                resources.registers,
                cure("a smaller", per_thread_,
                     cure("a smaller", knobs_.block, "keep fewer values live, or loosen __launch_bounds__")));
        } else if (resources.local_bytes >= 64) {
            tip(0.15, "Each thread keeps {} in local memory: index its arrays only by constants, or keep fewer values.",
                format_bytes(resources.local_bytes));
        }
        const Residency& residency = *diagnosis_.residency;
        if (residency.occupancy > 0.5 || residency.waves < 1) {
            return;
        }
        std::string what = cure("a smaller", per_thread_, "use less of " + residency.limit);
        if (residency.better_block > 0) {
            what = fmt::format("{} threads a block{} would give {}", residency.better_block,
                               knobs_.block.empty() ? "" : " (" + join(knobs_.block, ", ") + ")",
                               percent(residency.better_occupancy));
        } else if (!diagnosis_.figures && per_thread_.empty()) {
            // Tuned libraries run like this on purpose, and only counters can tell whether it hurts.
            return;
        }
        tip(std::min(1 - residency.occupancy, headroom_ - 0.2), "Occupancy is {}, capped by {}: {}.",
            percent(residency.occupancy), residency.limit, what);
    }

    void look_at_accesses() {
        const double off_the_roof = 1 - amount_of(figures_.levels, "dram");
        const double memory_matters =
            diagnosis_.verdict == Verdict::compute && diagnosis_.limit != "load/store" ? headroom_ / 2 : 1;
        if (const double use = figures_.sector_use.value_or(1); use < 0.6) {
            tip((1 - use) * memory_matters, "Global accesses are not coalesced, and use {} of each 32-byte sector: {}.",
                percent(use),
                cure("another", named_like(knobs_.code, {"SHARED", "SMEM", "STAGE", "LAYOUT", "PRIVAT"}),
                     "let neighbouring threads touch neighbouring addresses, through shared memory if need be"));
        }
        if (const double conflicts = figures_.bank_conflicts.value_or(0); conflicts > 0.3) {
            tip(conflicts * std::min(off_the_roof, 1.5 * amount_of(figures_.levels, "l1")),
                "Bank conflicts take {} of shared memory's cycles: {}.", percent(conflicts),
                cure("another", named_like(knobs_.code, {"PAD", "SWIZZLE", "SKEW", "COPIES"}),
                     "pad each row of the shared array by one element"));
        }
        if (const double lanes = figures_.active_lanes.value_or(1); lanes < 0.6) {
            const bool ragged = volume(facts_.block) % device_.warp_size != 0;
            tip((1 - lanes) * off_the_roof, "Only {} of a warp's threads run its average instruction: {}.",
                percent(lanes),
                ragged ? cure("a multiple of 32 for", knobs_.block, "make the block a multiple of 32 threads")
                       : "let the threads of a warp take the same branches");
        }
        if (const double stalls = figures_.barrier_stalls.value_or(0); stalls > 0.25) {
            tip(std::min(stalls, headroom_ - 0.15), "Warps wait at barriers for {} of their time: {}.", percent(stalls),
                cure("another", named_like(knobs_.code, {"SYNC", "SHUFFLE", "METHOD"}),
                     cure("a smaller", knobs_.block, "use smaller blocks, or shuffles within a warp")));
        }
    }

    /// Generic advice from the verdict alone, used when no specific problem was found.
    void look_at_limit() {
        constexpr double worth = 0.2;
        const std::string reached = percent(1 - headroom_);
        const std::string& limit = diagnosis_.limit;
        const std::string more_reuse = cure("a larger", per_thread_, "let each thread compute several results");
        if (diagnosis_.verdict == Verdict::latency && facts_.time_ms >= shortest_launch_ms && limit.empty()) {
            tip(worth, "Nothing is busier than {}, so threads mostly wait: {}.", reached,
                device_.kind == DeviceKind::cuda
                    ? cure("a larger", per_thread_, "give each thread several independent loads")
                    : cure("a larger", per_thread_, "make accesses consecutive, and avoid atomics"));
        } else if (diagnosis_.verdict == Verdict::memory && (limit == "dram" || limit == "cache")) {
            tip(worth, "It moves {} at {} of the peak: {}.", format_bytes(std::llround(figures_.dram_bytes)), reached,
                headroom_ <= 0.2 ? "only fewer bytes can help much, by narrower types or by fusing it with a neighbour"
                                 : cure("a larger", per_thread_, "keep more loads in flight, with vector types"));
        } else if (diagnosis_.verdict == Verdict::memory || limit == "load/store") {
            tip(worth, "{} is at {} while DRAM is at {}, so keep more in registers: {}.", limit == "l2" ? "L2" : "L1",
                reached, percent(amount_of(figures_.levels, "dram")), more_reuse);
        } else if (diagnosis_.verdict == Verdict::balanced) {
            tip(worth, "Compute is at {} and memory at {}, so both must shrink: {}.",
                percent(figures_.compute.value_or(0)), percent(figures_.memory.value_or(0)), more_reuse);
        } else if (diagnosis_.verdict == Verdict::compute) {
            tip(worth, "{}", compute_advice(reached));
        }
    }

    [[nodiscard]] std::string compute_advice(const std::string& reached) const {
        const std::string& unit = diagnosis_.limit;
        if (unit == "fp64" || unit == "tensor" || unit == "special") {
            return fmt::format("The {} unit is at {}: {}.", spoken_name(unit), reached,
                               unit == "fp64"     ? "use floats where they will do, in literals too"
                               : unit == "tensor" ? "only a narrower type or fewer products can help much"
                                                  : "take divisions, roots and conversions out of the inner loop");
        }
        const double of_peak = diagnosis_.roofline ? diagnosis_.roofline->roof_share : 0;
        if (of_peak >= 0.8) {
            return fmt::format(
                "It reaches {} of the peak FLOP/s: only fewer operations or a narrower type can help much.",
                percent(of_peak));
        }
        if (device_.kind != DeviceKind::cuda) {
            return fmt::format("It reaches {} of the peak FLOP/s, which takes many independent multiply-adds: {}.",
                               reached, cure("a larger", per_thread_, "give each thread several results"));
        }
        return fmt::format("The SMs are {} busy for {} of the roof, so spend fewer instructions on each result: {}.",
                           reached, percent(of_peak),
                           cure("a larger", per_thread_, "unroll loops, and give each thread several results"));
    }

    const StepFacts& facts_;
    const Diagnosis& diagnosis_;
    const DeviceInfo& device_;
    const Knobs& knobs_;
    Figures figures_;
    double headroom_; ///< The unused share of the device's busiest unit.
    std::vector<std::string> per_thread_;
    std::vector<Tip> tips_;
};

} // namespace

std::vector<std::string> advise(const StepFacts& facts, const Diagnosis& diagnosis, const DeviceInfo& device,
                                const Knobs& knobs) {
    return Adviser(facts, diagnosis, device, knobs).best();
}

} // namespace gputune
