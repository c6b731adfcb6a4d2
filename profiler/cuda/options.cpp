#include "profiler/cuda/options.hpp"

#include "profiler/base/text.hpp"

#include <algorithm>
#include <sstream>

namespace gputune {
namespace {

/// Removes an option, and returns its values. Each follows "=" or a space, or is the next word.
std::vector<std::string> take_option(std::vector<std::string>& options, std::initializer_list<std::string_view> names) {
    std::vector<std::string> values;
    for (auto option = options.begin(); option != options.end();) {
        const std::size_t name_end = option->find_first_of("= ");
        if (std::ranges::find(names, option->substr(0, name_end)) == names.end()) {
            ++option;
        } else if (name_end != std::string::npos) {
            values.emplace_back(trim(option->substr(name_end + 1)));
            option = options.erase(option);
        } else if (option + 1 != options.end()) {
            values.push_back(option[1]);
            option = options.erase(option, option + 2);
        } else {
            break;
        }
    }
    return values;
}

} // namespace

std::string take_target(std::vector<std::string>& options, const std::string& device_architecture) {
    const std::string named = join(
        take_option(options, {"-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code"}),
        " ");
    // "a" has all that the chip can do, and "f" what its family has in common.
    for (const char* suffix : {"a", "f"}) {
        const std::string variant = device_architecture + suffix;
        if (named.find(variant.substr(variant.find('_'))) != std::string::npos) {
            return variant;
        }
    }
    return device_architecture;
}

std::vector<std::string> take_assembler_options(std::vector<std::string>& options) {
    std::vector<std::string> kept;
    for (const std::string& value : take_option(options, {"-Xptxas", "--ptxas-options"})) {
        std::istringstream list(value);
        for (std::string option; std::getline(list, option, ',');) {
            kept.push_back("-Xptxas=" + option);
        }
    }
    for (const std::string& value : take_option(options, {"-maxrregcount", "--maxrregcount"})) {
        kept.push_back("-maxrregcount=" + value);
    }
    return kept;
}

} // namespace gputune
