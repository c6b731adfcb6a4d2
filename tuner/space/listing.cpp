#include "tuner/space/listing.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// Walks all of the components' trees at once, a parameter at a time.
class Lister {
public:
    Lister(const std::deque<Component>& components, std::size_t width, std::size_t count)
        : row_(width), open_(width + 1) {
        for (const Component& component : components) {
            const std::vector<std::size_t>& own = component.parameters();
            open_[own[0]] = {0, component.level(0).size()};
            for (std::size_t depth = 0; depth < own.size(); ++depth) {
                steps_.push_back({own[depth], depth + 1 < own.size() ? own[depth + 1] : width, component.level(depth)});
            }
        }
        std::ranges::sort(steps_, {}, &Step::parameter);
        rows_.reserve(width * count);
    }

    std::vector<ValueIndex> list() && {
        walk(0);
        return std::move(rows_);
    }

private:
    struct Step {
        std::size_t parameter = 0;
        std::size_t next_in_component = 0;
        std::span<const Component::Branch> level;
    };

    void walk(std::size_t at) {
        if (at == steps_.size()) {
            rows_.insert(rows_.end(), row_.begin(), row_.end());
            return;
        }
        const Step& step = steps_[at];
        const auto [begin, end] = open_[step.parameter];
        for (std::size_t branch = begin; branch < end; ++branch) {
            row_[step.parameter] = step.level[branch].value;
            open_[step.next_in_component] = {branch == 0 ? 0 : step.level[branch - 1].children_end,
                                             step.level[branch].children_end};
            walk(at + 1);
        }
    }

    std::vector<Step> steps_;
    Row row_;
    /// For each parameter, the branches that the choices before it leave open.
    std::vector<std::pair<std::size_t, std::size_t>> open_;
    std::vector<ValueIndex> rows_;
};

} // namespace

std::vector<ValueIndex> list_rows(const std::deque<Component>& components, std::size_t width, std::size_t count) {
    return Lister(components, width, count).list();
}

} // namespace gputune
