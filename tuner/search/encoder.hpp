#pragma once

#include "tuner/search/gaussian_process.hpp"
#include "tuner/search/rows.hpp"
#include "tuner/search/search.hpp"
#include "tuner/search/settings.hpp"

namespace gputune::searching {

/// The parameters that change the block that `problem.shape_of` gives, for some of a sample of valid rows.
std::vector<std::size_t> find_block_parameters(const Space& space, const std::vector<Row>& sample,
                                               const SearchProblem& problem);

/// The parameters whose product is probably the block's size, for a recording, which holds no launches. Empty when
/// that is not clear from a sample of the valid rows.
std::vector<std::size_t> guess_block_parameters(const Space& space, const std::vector<Row>& sample);

/// Encodes a row as model features. It uses values and launch shapes, and never a parameter's name.
class Encoder {
public:
    Encoder(const Space& space, const SearchProblem& problem, const SearchSettings& settings);

    [[nodiscard]] const std::vector<Feature>& features() const { return features_; }
    [[nodiscard]] std::size_t width() const { return width_; }
    /// The number of leading columns: one for each numeric or on/off parameter, scaled to a range of 1.
    [[nodiscard]] std::size_t magnitudes() const { return magnitudes_; }
    /// The size of an encoded point's block; 1 when it is unknown.
    [[nodiscard]] double threads_of(std::span<const float> point) const;
    /// Appends `width` numbers.
    void encode(const Row& row, std::vector<float>& out) const;

private:
    /// A feature of one parameter, with its columns for each value in turn.
    struct Table {
        std::size_t parameter = 0;
        std::size_t width = 1;
        std::vector<float> cells;
    };

    /// Facts about a launch, in a fixed order.
    using ShapeFacts = std::array<float, 5>;

    /// One of those facts, scaled.
    struct ShapeColumn {
        std::size_t fact = 0;
        float centre = 0;
        float scale = 1;
    };

    void add_table(std::size_t parameter, std::vector<float> cells, Feature feature);
    void add_value_features(const SearchSettings& settings);
    void add_shape_features(const std::vector<Row>& sample, const SearchSettings& settings);
    [[nodiscard]] std::optional<ShapeFacts> shape_facts(const Row& row) const;

    const Space& space_;
    const SearchProblem& problem_;
    std::vector<std::size_t> block_parameters_; ///< Those that set the block's size.
    std::vector<Feature> features_;
    std::vector<Table> tables_;
    std::vector<ShapeColumn> shape_columns_;
    double usual_threads_ = 1; ///< Used when all blocks in the space have the same size.
    std::size_t width_ = 0;
    std::size_t magnitudes_ = 0;
};

} // namespace gputune::searching
