#include "profiler/job/expression/lexer.hpp"
#include "profiler/job/expression/tree_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gputune {
namespace {

struct Infix {
    std::string_view symbol;
    int precedence;
    Operation operation;
};

constexpr std::array<Infix, 11> infixes = {{
    {"|", 1, Operation::bit_or},
    {"^", 2, Operation::bit_xor},
    {"&", 3, Operation::bit_and},
    {"<<", 4, Operation::shift_left},
    {">>", 4, Operation::shift_right},
    {"+", 5, Operation::add},
    {"-", 5, Operation::subtract},
    {"*", 6, Operation::multiply},
    {"/", 6, Operation::divide},
    {"//", 6, Operation::floor_divide},
    {"%", 6, Operation::modulo},
}};

constexpr std::array<std::string_view, 7> comparisons = {"<", "<=", ">", ">=", "==", "!=", "in"};
constexpr std::array<std::string_view, 9> keywords = {"and", "or", "not", "if", "else", "for", "in", "is", "lambda"};

/// Python's grammar by recursive descent, from the loosest rule to the tightest.
class Parser {
public:
    explicit Parser(Syntax& syntax) : lexemes_(split_expression(syntax.text)), tree_(syntax) {}

    void parse_all() {
        if (next().kind == Lexeme::Kind::end) {
            throw ExpressionFault("it is empty");
        }
        tree_.finish(bracketed("", false));
    }

private:
    /// Bounds the recursion.
    NodeId nested(NodeId (Parser::*rule)()) {
        if (++nesting_ > expression_limits::brackets) {
            throw ExpressionFault(fmt::format("it is nested more than {} deep", expression_limits::brackets));
        }
        const NodeId result = (this->*rule)();
        --nesting_;
        return result;
    }

    NodeId expression() { return nested(&Parser::conditional); }

    NodeId conditional() {
        const NodeId chosen = disjunction();
        if (!accept("if")) {
            return chosen;
        }
        const NodeId condition = disjunction();
        expect("else");
        return tree_.add(Form::choose, {condition, chosen, expression()});
    }

    NodeId disjunction() {
        NodeId left = conjunction();
        while (accept("or")) {
            left = tree_.add(Form::either, {left, conjunction()});
        }
        return left;
    }

    NodeId conjunction() {
        NodeId left = inversion();
        while (accept("and")) {
            left = tree_.add(Form::both, {left, inversion()});
        }
        return left;
    }

    NodeId inversion() { return accept("not") ? tree_.negation(nested(&Parser::inversion)) : comparison(); }

    NodeId comparison() {
        NodeId left = arithmetic(1);
        NodeId chain = no_node;
        while (next().text == "not" || std::ranges::find(comparisons, next().text) != comparisons.end()) {
            std::string_view symbol = take().text;
            if (symbol == "not") {
                expect("in");
                symbol = "not in";
            }
            const NodeId right = arithmetic(1);
            const NodeId link = tree_.comparison(symbol, left, right);
            chain = chain == no_node ? link : tree_.add(Form::both, {chain, link});
            left = right;
        }
        return chain == no_node ? left : chain;
    }

    NodeId arithmetic(int precedence) {
        NodeId left = factor();
        for (;;) {
            const auto* const infix = std::ranges::find(infixes, next().text, &Infix::symbol);
            if (infix == infixes.end() || infix->precedence < precedence) {
                return left;
            }
            take();
            left = tree_.binary(infix->operation, left, arithmetic(infix->precedence + 1));
        }
    }

    NodeId factor() {
        if (next().text == "-" || next().text == "+" || next().text == "~") {
            const char sign = take().text[0];
            const NodeId operand = nested(&Parser::factor);
            return tree_.binary(sign == '~' ? Operation::bit_xor : Operation::multiply, operand,
                                tree_.literal(sign == '+' ? 1 : -1));
        }
        NodeId base = atom();
        while (accept("[")) {
            base = tree_.add(Form::index, {base, expression()});
            expect("]");
        }
        return accept("**") ? tree_.binary(Operation::power, base, nested(&Parser::factor)) : base;
    }

    NodeId atom() {
        if (next().kind == Lexeme::Kind::literal) {
            return tree_.literal(take().value);
        }
        if (accept("(")) {
            return bracketed(")", false);
        }
        if (accept("[")) {
            return bracketed("]", true);
        }
        if (accept("{")) {
            return bracketed("}", true);
        }
        const std::string_view name = identifier("a value");
        bool comma = false;
        return accept("(") ? tree_.call(name, items(")", comma)) : tree_.name(name);
    }

    NodeId bracketed(std::string_view close, bool always_list) {
        bool comma = false;
        const std::vector<NodeId> found = items(close, comma);
        const bool alone = found.size() == 1 && !comma && (!always_list || found[0] == last_comprehension_);
        last_comprehension_ = no_node;
        return alone ? found[0] : tree_.add(Form::list, found);
    }

    /// What stands between commas, up to and including `close`. A comprehension is one item.
    std::vector<NodeId> items(std::string_view close, bool& comma) {
        std::vector<NodeId> found;
        while (next().text != close) {
            found.push_back(expression());
            if (found.size() == 1 && next().text == "for") {
                found[0] = clauses_after(found[0]);
                last_comprehension_ = found[0];
                break;
            }
            if (!accept(",")) {
                break;
            }
            comma = true;
        }
        expect(close);
        return found;
    }

    NodeId clauses_after(NodeId element) {
        std::vector<std::pair<std::string_view, NodeId>> clauses; // No variable for an `if`.
        while (next().text == "for" || next().text == "if") {
            std::string_view variable;
            if (take().text == "for") {
                variable = identifier("a variable");
                expect("in");
            }
            clauses.emplace_back(variable, nested(&Parser::disjunction));
        }
        NodeId body = tree_.add(Form::list, {element});
        for (; !clauses.empty(); clauses.pop_back()) {
            const auto [variable, operand] = clauses.back();
            body = variable.empty() ? tree_.add(Form::choose, {operand, body, tree_.add(Form::list, {})})
                                    : tree_.loop(variable, operand, body);
        }
        return body;
    }

    std::string_view identifier(std::string_view role) {
        if (next().kind != Lexeme::Kind::word || std::ranges::find(keywords, next().text) != keywords.end()) {
            unexpected(role);
        }
        return take().text;
    }

    [[nodiscard]] const Lexeme& next() const { return lexemes_[position_]; }
    const Lexeme& take() { return lexemes_[position_++]; }

    bool accept(std::string_view text) {
        const bool found = next().text == text;
        position_ += found ? 1 : 0;
        return found;
    }

    /// The empty text is the end.
    void expect(std::string_view text) {
        if (!accept(text)) {
            unexpected(text.empty() ? "an operator" : fmt::format("'{}'", text));
        }
    }

    [[noreturn]] void unexpected(std::string_view wanted) const {
        if (next().kind == Lexeme::Kind::end) {
            throw ExpressionFault(fmt::format("it ends where {} should come", wanted));
        }
        throw ExpressionFault(fmt::format("expected {} at column {}, not '{}'", wanted, next().column, next().text));
    }

    std::vector<Lexeme> lexemes_;
    std::size_t position_ = 0;
    std::uint32_t nesting_ = 0;
    NodeId last_comprehension_ = no_node;
    TreeBuilder tree_;
};

} // namespace

void parse(Syntax& syntax) {
    if (syntax.text.size() > expression_limits::text_bytes) {
        throw ExpressionFault(fmt::format("it is longer than {} bytes", expression_limits::text_bytes));
    }
    Parser(syntax).parse_all();
}

} // namespace gputune
