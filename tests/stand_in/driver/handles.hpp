#pragma once

#include "tests/stand_in/driver/refusal.hpp"

#include <map>
#include <memory>

namespace gputune::stand_in {

/// No value is given out twice, so a handle that is dead, of another kind or of another context is never taken for
/// good.
inline std::uintptr_t next_handle() {
    static std::uintptr_t last = 0x1000;
    return ++last;
}

/// The live objects of one kind. Work that is still queued shares them, and so may outlive their handles.
template <class Handle, class Object>
class Handles {
public:
    template <class... Arguments>
    Handle add(Arguments&&... arguments) {
        const auto handle = reinterpret_cast<Handle>(next_handle());
        objects_.emplace(handle, std::make_shared<Object>(std::forward<Arguments>(arguments)...));
        return handle;
    }

    [[nodiscard]] std::shared_ptr<Object> at(Handle handle, CUresult otherwise = CUDA_ERROR_INVALID_HANDLE) const {
        require(objects_.contains(handle), otherwise);
        return objects_.at(handle);
    }

    void remove(Handle handle) { require(objects_.erase(handle) == 1, CUDA_ERROR_INVALID_HANDLE); }
    [[nodiscard]] const auto& all() const { return objects_; }

private:
    std::map<Handle, std::shared_ptr<Object>> objects_;
};

} // namespace gputune::stand_in
