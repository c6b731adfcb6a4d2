#include "profiler/base/text.hpp"
#include "tool/output/escape.hpp"
#include "tool/output/terminal.hpp"
#include "tool/report/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace gputune {
namespace {

using Cells = std::vector<std::string>;

/// Headings, sentences and tables, in either markup. All input is plain text.
class Document {
public:
    explicit Document(Markup markup) : markup_(markup) {}

    void heading(const std::string& words) {
        const std::string title = escaped(words);
        block(markup_ == Markup::markdown ? "## " + title : emphasised(title, Style::bold));
    }

    void facts(const std::vector<std::pair<std::string, std::string>>& labelled) {
        Cells lines;
        for (const auto& [label, words] : labelled) {
            lines.push_back(markup_ == Markup::markdown ? fmt::format("- **{}:** {}", escaped(label), escaped(words))
                                                        : fmt::format("  {:<9} {}", escaped(label), escaped(words)));
        }
        block(join(lines, "\n"));
    }

    void sentence(const std::string& words) { block(escaped(words)); }

    /// A heading that starts with '>' marks a right-aligned column. Empty columns are left out.
    void table(const Cells& headings, const std::vector<Cells>& rows) {
        Cells kept_headings;
        std::vector<Cells> kept(rows.size());
        for (std::size_t column = 0; column < headings.size(); ++column) {
            if (std::ranges::any_of(rows, [&](const Cells& row) { return !row[column].empty(); })) {
                kept_headings.push_back(headings[column]);
                for (std::size_t row = 0; row < rows.size(); ++row) {
                    kept[row].push_back(escaped(rows[row][column]));
                }
            }
        }
        if (!rows.empty()) {
            block(markup_ == Markup::markdown ? markdown_table(kept_headings, kept)
                                              : padded_table(kept_headings, kept));
        }
    }

    [[nodiscard]] const std::string& text() const { return text_; }

private:
    static std::string markdown_table(Cells headings, const std::vector<Cells>& rows) {
        Cells rules;
        for (std::string& heading : headings) {
            rules.emplace_back(heading.starts_with('>') ? "--:" : "---");
            heading.erase(0, heading.starts_with('>') ? 1 : 0);
        }
        Cells lines = {join(headings, " | "), join(rules, " | ")};
        for (const Cells& row : rows) {
            lines.push_back(join(row, " | "));
        }
        return "| " + join(lines, " |\n| ") + " |";
    }

    [[nodiscard]] std::string padded_table(const Cells& headings, const std::vector<Cells>& rows) const {
        Table table(headings);
        for (const Cells& row : rows) {
            table.add(row);
        }
        std::string text = table.text("  ");
        text.pop_back();
        // Table styles its headings for standard output, which this text may not be going to.
        for (std::size_t at = 0; markup_ == Markup::plain && (at = text.find('\033')) != std::string::npos;) {
            text.erase(at, text.find('m', at) + 1 - at);
        }
        return text;
    }

    [[nodiscard]] std::string escaped(const std::string& words) const {
        return markup_ == Markup::markdown ? markdown_text(words) : printable(words);
    }
    [[nodiscard]] std::string emphasised(const std::string& words, Style style) const {
        return markup_ == Markup::terminal ? styled(words, style) : words;
    }
    void block(const std::string& lines) { text_ += (text_.empty() ? "" : "\n") + lines + "\n"; }

    Markup markup_;
    std::string text_;
};

template <class Item>
std::span<const Item> first_few(const std::vector<Item>& items, std::size_t most) {
    return std::span(items).first(std::min(most, items.size()));
}

std::string time_or_nothing(std::optional<double> ms) {
    return ms && *ms > 0 ? format_time(*ms) : "";
}

std::string short_commit(const std::string& commit) {
    constexpr std::size_t digits = 8;
    return commit.size() > digits + 1 ? commit.substr(0, digits) + (commit.ends_with('+') ? "+" : "") : commit;
}

/// Formats the configuration without the parameters that have only one value.
std::string choices_in(Config config, const TuningSummary& tuning) {
    const std::string whole = to_string(config);
    std::erase_if(config, [&](const Setting& setting) {
        const auto parameter = std::ranges::find(tuning.run.parameters, setting.name, &Parameter::name);
        return parameter != tuning.run.parameters.end() && parameter->values == std::vector<Value>{setting.value};
    });
    return config.empty() ? whole : to_string(config);
}

std::string why_no_winner(const TuningSummary& tuning) {
    return tuning.run.strategy == "verify" ? "(withdrawn: run tune again)"
           : tuning.run.stop.empty()       ? "(not finished: run tune again)"
                                           : "(no configuration works)";
}

std::string doubt_about(const Winner& winner) {
    return winner.match != Match::exact ? " (stale: run tune again)"
           : winner.weakly_verified     ? " (weakly verified: run tune again)"
                                        : "";
}

void add_overview(Document& document, const std::vector<TuningSummary>& tunings) {
    std::vector<Cells> rows;
    for (const TuningSummary& tuning : tunings) {
        const Context& context = tuning.stored.context;
        const Winner winner = tuning.best.value_or(Winner{});
        rows.push_back({context.job, size_label(context), context.device.name, time_or_nothing(winner.time_ms.value),
                        time_or_nothing(winner.default_ms),
                        winner.speedup ? fmt::format("{:.2f}x", winner.speedup->value) : "",
                        std::to_string(tuning.trial_count()),
                        tuning.best ? choices_in(winner.config, tuning) + doubt_about(winner) : why_no_winner(tuning)});
    }
    std::ranges::stable_sort(rows, {}, [](const Cells& row) { return std::tie(row[0], row[2]); });
    document.table({"job", "size", "device", ">best", ">default", ">speed-up", ">trials", "configuration"}, rows);
}

void add_facts(Document& document, const TuningSummary& tuning) {
    std::vector<std::pair<std::string, std::string>> facts;
    if (tuning.best) {
        const Winner& winner = *tuning.best;
        facts.emplace_back("best", fmt::format("{} (95%: {} to {})  {}", format_time(winner.time_ms.value),
                                               format_time(winner.time_ms.low), format_time(winner.time_ms.high),
                                               to_string(winner.config) + doubt_about(winner)));
        if (winner.default_config) {
            facts.emplace_back("default",
                               fmt::format("{}  {}", winner.default_ms ? format_time(*winner.default_ms) : "fails",
                                           to_string(*winner.default_config)));
        }
        if (winner.speedup) {
            facts.emplace_back("speed-up", fmt::format("{:.2f}x (95%: {:.2f} to {:.2f})", winner.speedup->value,
                                                       winner.speedup->low, winner.speedup->high));
        }
        for (const Candidate& tie : winner.ties) {
            facts.emplace_back("tied", choices_in(tie.config, tuning));
        }
    } else {
        facts.emplace_back("best", why_no_winner(tuning));
    }
    facts.emplace_back("search",
                       fmt::format("{} of {:.12g} configurations, in {}; last run {}", tuning.detail->tried,
                                   tuning.run.space, count_of(tuning.trial_count(), "trial"), tuning.run.started));
    Cells shares;
    for (const Importance& importance : first_few(tuning.detail->importance, 4)) {
        shares.push_back(fmt::format("{} {:.0f}%", importance.parameter, 100 * importance.share));
    }
    if (shares.size() > 1) {
        facts.emplace_back("matters", join(shares, ", "));
    }
    document.facts(facts);
}

void add_detail(Document& document, const TuningSummary& tuning) {
    document.heading(context_label(tuning.stored.context));
    add_facts(document, tuning);
    std::vector<Cells> fastest;
    for (const TriedConfig& tried : first_few(tuning.detail->configurations, 5)) {
        if (tried.trial.status == Status::ok) {
            fastest.push_back({format_time(tried.trial.time_ms), std::to_string(tried.visits),
                               choices_in(tried.trial.config, tuning)});
        }
    }
    document.table({">time", ">visits", "fastest configurations"}, fastest);

    std::vector<Cells> failures;
    for (const FailureGroup& group : first_few(tuning.detail->failures, 5)) {
        const std::string& reason = group.example.reason;
        failures.push_back({std::to_string(group.configurations), std::string(name_of(group.example.status)),
                            reason.substr(0, reason.find('\n'))});
    }
    document.table({">failed", "status", "for example"}, failures);

    constexpr std::size_t versions = 8;
    std::vector<Cells> history;
    for (const Winner& point : std::span(tuning.history).last(std::min(versions, tuning.history.size()))) {
        history.push_back({point.ended, short_commit(point.commit), format_time(point.time_ms.value),
                           time_or_nothing(point.default_ms), to_string(point.config)});
    }
    if (history.size() > 1) {
        document.table({"version tuned", "commit", ">best", ">default", "configuration"}, history);
    }
}

void add_profiles(Document& document, const std::vector<ProfileSummary>& profiles) {
    constexpr std::size_t kernels_each = 10;
    std::vector<Cells> rows;
    for (const ProfileSummary& profile : profiles) {
        const ProfileRecord& record = profile.record;
        const bool program = !record.command.empty();
        for (const KernelRecord& kernel : first_few(record.kernels, kernels_each)) {
            rows.push_back({program ? join(record.command, " ") : record.context.job, size_label(record.context),
                            record.context.device.name, kernel.name, kernel.role,
                            program ? std::to_string(kernel.calls) : "", time_or_nothing(kernel.time_ms),
                            kernel.verdict + (kernel.evidence == "estimate" ? " (estimate)" : "")});
        }
    }
    if (!rows.empty()) {
        document.heading("Profiles");
        document.table({"of", "size", "device", "kernel", "as", ">calls", ">time", "verdict"}, rows);
    }
}

void add_plans(Document& document, const std::vector<PlanRecord>& plans) {
    std::vector<Cells> rows;
    rows.reserve(plans.size());
    for (const PlanRecord& plan : plans) {
        rows.push_back(
            {plan.name, plan.kind, plan.devices, time_or_nothing(plan.time_ms), time_or_nothing(plan.baseline_ms)});
    }
    if (!rows.empty()) {
        document.heading("Plans");
        document.table({"of", "kind", "devices", ">time", ">baseline"}, rows);
    }
}

} // namespace

std::string report_text(const Report& report, Markup markup) {
    Document document(markup);
    if (report.empty()) {
        document.sentence("The store holds no results yet.");
    }
    if (report.tunings.size() > 1) {
        document.heading("Tuned jobs");
        add_overview(document, report.tunings);
    }
    for (const TuningSummary& tuning : report.tunings) {
        if (tuning.detail) {
            add_detail(document, tuning);
        }
    }
    add_profiles(document, report.profiles);
    add_plans(document, report.plans);
    return document.text();
}

} // namespace gputune
