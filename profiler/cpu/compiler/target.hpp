#pragma once

#include <memory>
#include <string>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace gputune::cpu {

/// LLVM's optimiser and code generator for one level of x86-64. Passes are written as `opt -passes` takes them.
class Target {
public:
    explicit Target(const std::string& architecture);
    ~Target();

    /// 256 or 512.
    [[nodiscard]] unsigned vector_bits() const { return vector_bits_; }
    /// Retargets a module that was parsed for a GPU to this processor.
    void adopt(llvm::Module& module) const;
    void run(llvm::Module& module, const char* passes) const;
    void run(llvm::Function& function, const char* passes) const;
    [[nodiscard]] std::string emit_object(llvm::Module& module) const;

private:
    std::unique_ptr<llvm::TargetMachine> machine_;
    unsigned vector_bits_;
};

} // namespace gputune::cpu
