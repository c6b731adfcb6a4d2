#include "tool/tune/progress_display.hpp"

#include "profiler/base/text.hpp"
#include "tool/output/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace gputune {
namespace {

std::size_t terminal_columns() {
    winsize size{};
    return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

} // namespace

std::string brief_config(const Config& config, const Space& space) {
    Config varied = config;
    std::erase_if(varied, [&](const Setting& setting) {
        const auto parameter = std::ranges::find(space.parameters(), setting.name, &Parameter::name);
        return parameter != space.parameters().end() && parameter->values == std::vector{setting.value};
    });
    return config.empty() ? "(no parameters)" : to_string(varied.empty() ? config : varied);
}

std::string count_text(const Space& space) {
    if (!space.count_is_exact()) {
        return fmt::format("about {:.2g}", space.count());
    }
    return with_commas(space.count());
}

std::string valid_count_text(const Space& space) {
    return fmt::format("{} valid configuration{}", count_text(space), space.count() == 1 ? "" : "s");
}

ProgressDisplay::ProgressDisplay(const std::string& title, const Space& space, const std::string& tag)
    : space_(space), prefix_(tag.empty() ? "" : "[" + tag + "] "), terminal_(tag.empty() && is_terminal(stderr)) {
    say(prefix_ + fmt::format("Tuning {}: {}", title, valid_count_text(space)));
}

ProgressDisplay::~ProgressDisplay() {
    if (terminal_) {
        show_progress("");
    }
}

void ProgressDisplay::show(const Trial& trial, const Progress& progress) {
    const bool is_new = std::exchange(tried_, progress.tried) < progress.tried;
    if (progress.phase == Phase::reuse) {
        reused_ = progress.tried;
        return;
    }
    if (const std::size_t reused = std::exchange(reused_, 0); reused > 0) {
        say(prefix_ + fmt::format("Reusing {} from the store", count_of(reused, "configuration")));
    }
    if (terminal_) {
        draw_bar(progress);
        return;
    }
    if (progress.phase == Phase::race && !std::exchange(racing_, true)) {
        say(prefix_ + "Racing the leaders");
    }
    if (trial.status != Status::ok) {
        const std::string_view reason = std::string_view(trial.reason).substr(0, trial.reason.find('\n'));
        say(prefix_ + fmt::format("{:5}  {:>9}  {}: {}", progress.tried, name_of(trial.status),
                                  brief_config(trial.config, space_), reason));
    } else if (is_new) {
        say(prefix_ + fmt::format("{:5}  {:>9}  {}{}", progress.tried, format_time(trial.time_ms),
                                  brief_config(trial.config, space_),
                                  progress.leader == trial.config ? "  (best so far)" : ""));
    }
}

void ProgressDisplay::draw_bar(const Progress& progress) {
    constexpr double redraw_ms = 50;
    constexpr std::size_t bar_width = 20;
    if (since_drawn_ && since_drawn_->elapsed_ms() < redraw_ms) {
        return;
    }
    since_drawn_.emplace();
    const auto filled = static_cast<std::size_t>(std::clamp(progress.fraction, 0.0, 1.0) * bar_width);
    std::string text =
        fmt::format("{} {}, {}", progress.tried, progress.phase == Phase::race ? "tried, racing" : "tried",
                    format_time(progress.elapsed_ms));
    if (progress.leader) {
        text +=
            fmt::format(", best {}: {}", format_time(progress.leader_time_ms), brief_config(*progress.leader, space_));
    }
    // Truncate: a wrapped line cannot be redrawn.
    text.resize(std::min(text.size(), std::max(terminal_columns(), bar_width + 4) - bar_width - 4));
    show_progress(fmt::format("[{}{}] {}", styled(std::string(filled, '#'), Style::green, stderr),
                              std::string(bar_width - filled, '.'), text));
}

} // namespace gputune
