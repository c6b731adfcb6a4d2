#include "profiler/cuda/ptx_text.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <algorithm>
#include <cctype>

namespace gputune {
namespace {

bool in_ptx_name(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' || letter == '%';
}

class PtxScanner {
public:
    explicit PtxScanner(std::string_view text) : text_(text) {}

    std::vector<PtxFunction> functions() {
        std::vector<PtxFunction> found;
        while (skip_blanks()) {
            const std::size_t start = at_;
            const std::string_view word = take_word();
            if (word == ".entry" || word == ".func") {
                skip_to("{;");
                found.push_back({.is_entry = word == ".entry", .has_body = text_[at_] == '{', .header = since(start)});
                if (found.back().has_body) {
                    read_body(found.back());
                }
            } else if (word.empty()) {
                step();
            }
        }
        return found;
    }

private:
    [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }
    [[nodiscard]] std::string_view since(std::size_t start) const { return text_.substr(start, at_ - start); }
    [[nodiscard]] bool at_comment() const { return rest().starts_with("//") || rest().starts_with("/*"); }

    void skip_past(std::string_view end, std::size_t from) {
        at_ = std::min(text_.size(), std::min(text_.size(), text_.find(end, from)) + end.size());
    }

    /// Advances over one character, or a whole comment or string.
    void step() {
        if (at_comment()) {
            skip_past(text_[at_ + 1] == '/' ? "\n" : "*/", at_ + 2);
        } else if (text_[at_] == '"') {
            skip_past("\"", at_ + 1);
        } else {
            ++at_;
        }
    }

    /// False at the end of the text.
    bool skip_blanks() {
        while (at_ < text_.size() && (std::isspace(static_cast<unsigned char>(text_[at_])) != 0 || at_comment())) {
            step();
        }
        return at_ < text_.size();
    }

    void skip_to(std::string_view stops) {
        while (at_ < text_.size() && stops.find(text_[at_]) == std::string_view::npos) {
            step();
        }
        if (at_ == text_.size()) {
            throw InputError("the PTX ends in the middle of a function");
        }
    }

    /// A name with its dotted suffixes, as in "ld.global.L1::evict_last.f32".
    std::string_view take_word() {
        const std::size_t start = at_;
        while (at_ < text_.size() && (in_ptx_name(text_[at_]) || text_[at_] == '.' || rest().starts_with("::"))) {
            at_ += text_[at_] == ':' ? 2 : 1;
        }
        return since(start);
    }

    void read_body(PtxFunction& function) {
        const std::size_t start = ++at_;
        for (int depth = 1; depth > 0;) {
            if (!skip_blanks()) {
                skip_to("}");
            }
            if (text_[at_] == '{' || text_[at_] == '}') {
                depth += text_[at_++] == '{' ? 1 : -1;
            } else {
                function.statements.push_back(read_statement());
            }
        }
        function.body = text_.substr(start, at_ - 1 - start);
    }

    PtxStatement read_statement() {
        PtxStatement statement;
        const std::size_t start = at_;
        if (text_[at_] == '@') {
            at_ += rest().starts_with("@!") ? 2 : 1;
            take_word();
            statement.guard = since(start + 1);
            skip_blanks();
        }
        statement.opcode = take_word();
        skip_blanks();
        if (rest().starts_with(':')) {
            ++at_;
            skip_blanks();
            // The label of a call prototype or a branch target list is not a jump target.
            if (!rest().starts_with(".call") && !rest().starts_with(".branchtargets")) {
                return {.kind = PtxStatement::Kind::label, .text = since(start)};
            }
            statement.opcode = take_word();
        }
        if (statement.opcode.starts_with('.')) {
            statement.kind = PtxStatement::Kind::directive;
        }
        const std::size_t operands = at_;
        skip_to(statement.opcode == ".loc" ? "\n" : ";");
        statement.operands = trim(since(operands));
        ++at_;
        statement.text = since(start);
        return statement;
    }

    std::string_view text_;
    std::size_t at_ = 0;
};

} // namespace

std::vector<PtxFunction> parse_ptx(std::string_view ptx) {
    return PtxScanner(ptx).functions();
}

bool kernel_mentions(std::string_view ptx, std::string_view kernel, std::string_view text) {
    const auto holds_text = [&](std::string_view code) { return code.find(text) != std::string_view::npos; };
    return holds_text(ptx) && std::ranges::any_of(parse_ptx(ptx), [&](const PtxFunction& function) {
               const std::string_view before_parameters = trim(function.header.substr(0, function.header.find('(')));
               return (!function.is_entry || before_parameters == fmt::format(".entry {}", kernel)) &&
                      (holds_text(function.header) || holds_text(function.body));
           });
}

} // namespace gputune
