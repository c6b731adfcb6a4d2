#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>

namespace gputune::cpu {

/// The C name, such as "expf", of a call that glibc's libmvec has a vector form of.
inline std::optional<std::string> vector_math_name(const llvm::CallInst& call) {
    static constexpr llvm::StringLiteral names[] = {
        "acos",  "acosh", "asin",  "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf",  "erfc", "exp",
        "exp10", "exp2",  "expm1", "hypot", "log",  "log10", "log1p", "log2", "pow", "sin",  "sinh", "tan",  "tanh"};
    const bool single = call.getType()->isFloatTy();
    llvm::StringRef name = call.getCalledOperand()->getName();
    if (name.consume_front("llvm.")) {
        name = name.split('.').first;
    } else if (single && !name.consume_back("f")) {
        return std::nullopt;
    }
    if ((!single && !call.getType()->isDoubleTy()) || !llvm::is_contained(names, name)) {
        return std::nullopt;
    }
    return name.str() + (single ? "f" : "");
}

} // namespace gputune::cpu
