#pragma once

#include <cstddef>
#include <functional>

namespace gputune {

/// Cuts [0, count) into pieces of `piece`, and calls `work(begin, end)` for each, on every core that this process may
/// use. Each thread has its own copy of `work`. Pieces are begun in order and always finished, so the exception that
/// comes out is that of the first piece that fails, on any number of cores.
void for_each_piece(std::size_t count, std::size_t piece, const std::function<void(std::size_t, std::size_t)>& work);

} // namespace gputune
