#include "tool/best/choice.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// A stored configuration as the subject would run it. Parameters that it lacks take their defaults.
std::optional<Config> fitted(const Config& stored, const Subject& subject) {
    Config config = subject.default_config;
    bool overlaps = config.empty();
    for (Setting& setting : config) {
        if (const Value* value = find_setting(stored, setting.name)) {
            setting.value = *value;
            overlaps = true;
        }
    }
    if (overlaps && config == subject.default_config) {
        return config;
    }
    const std::optional<Row> row = overlaps ? subject.space.row_of(config) : std::nullopt;
    return row && subject.space.valid(*row) ? std::optional(subject.space.config(*row)) : std::nullopt;
}

Choice choice_of(const Answer& answer, const Subject& subject) {
    Choice choice{fitted(answer.winner.config, subject).value(), match_of(answer.context, subject.context), answer};
    const auto as_tuned = [&](const Parameter& parameter) {
        return find_setting(answer.winner.config, parameter.name) != nullptr;
    };
    if (choice.match == Match::exact && !std::ranges::all_of(subject.resolver.job().parameters, as_tuned)) {
        choice.match = Match::stale;
    }
    return choice;
}

} // namespace

std::optional<Choice> choose_from_store(const Store& store, const Subject& subject) {
    const auto choose = [&](const StoredContext& stored) {
        const std::optional<Answer> answer =
            standing_answer(store, stored, [&](const Config& config) { return fitted(config, subject).has_value(); });
        return answer ? std::optional(choice_of(*answer, subject)) : std::nullopt;
    };
    const std::optional<RowId> own = find_context(store, subject.context);
    if (std::optional<Choice> exact = own ? choose({*own, subject.context}) : std::nullopt) {
        return exact;
    }
    constexpr std::int64_t considered = 1000;
    std::vector<StoredContext> others = recent_contexts(store, subject.context.job, considered);
    std::erase_if(others, [&](const StoredContext& stored) { return stored.context.job != subject.context.job; });
    std::ranges::stable_sort(others, {},
                             [&](const StoredContext& stored) { return remoteness(stored.context, subject.context); });
    for (const StoredContext& stored : others) {
        if (std::optional<Choice> choice = choose(stored)) {
            return choice;
        }
    }
    return std::nullopt;
}

std::optional<Choice> choose_from_lock(const std::vector<Answer>& entries, const Subject& subject) {
    const Answer* nearest = nullptr;
    for (const Answer& entry : entries) {
        const bool nearer = nearest == nullptr ||
                            remoteness(entry.context, subject.context) < remoteness(nearest->context, subject.context);
        if (nearer && fitted(entry.winner.config, subject)) {
            nearest = &entry;
        }
    }
    return nearest != nullptr ? std::optional(choice_of(*nearest, subject)) : std::nullopt;
}

std::string describe_choice(const std::optional<Choice>& choice, const Subject& subject) {
    if (!choice) {
        return fmt::format("{} has no best configuration that fits its parameters and constraints", subject.title());
    }
    return fmt::format("the best of {} {}", subject.title(),
                       explain_match(choice->match, choice->origin.context, subject.context));
}

} // namespace gputune
