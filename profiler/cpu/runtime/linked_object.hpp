#pragma once

#include <memory>
#include <string>

struct LLVMOrcOpaqueLLJIT;

namespace gputune::cpu {

/// An object file, linked into this process against the C library and the kernel services.
class LinkedObject {
public:
    explicit LinkedObject(const std::string& code);
    [[nodiscard]] const void* find(const std::string& name) const;

private:
    struct Unlink {
        void operator()(LLVMOrcOpaqueLLJIT* linker) const;
    };
    std::unique_ptr<LLVMOrcOpaqueLLJIT, Unlink> linker_;
};

} // namespace gputune::cpu
