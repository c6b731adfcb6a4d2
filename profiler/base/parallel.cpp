#include "profiler/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace gputune {

void for_each_piece(std::size_t count, std::size_t piece, const std::function<void(std::size_t, std::size_t)>& work) {
    const std::size_t pieces = (count + piece - 1) / piece;
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::map<std::size_t, std::exception_ptr> faults;
    const auto take_pieces = [&, work] {
        for (std::size_t mine = next++; mine < pieces; mine = next++) {
            try {
                work(mine * piece, std::min(count, (mine + 1) * piece));
            } catch (...) {
                next = pieces;
                const std::scoped_lock lock(mutex);
                faults.emplace(mine, std::current_exception());
            }
        }
    };
    std::vector<std::jthread> helpers;
    const std::size_t threads = pieces > 1 ? std::min<std::size_t>(pieces, std::thread::hardware_concurrency()) : 1;
    while (helpers.size() + 1 < threads) {
        helpers.emplace_back(take_pieces);
    }
    take_pieces();
    helpers.clear();
    if (!faults.empty()) {
        std::rethrow_exception(faults.begin()->second);
    }
}

} // namespace gputune
