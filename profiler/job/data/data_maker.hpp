#pragma once

#include "profiler/base/scalar.hpp"
#include "profiler/job/data/blob_cache.hpp"
#include "profiler/job/data/data_files.hpp"
#include "profiler/job/data_type.hpp"
#include <span>

namespace gputune {

// Element i depends only on the seed and i. So a buffer is the same on any number of cores, a longer one starts with
// a shorter one, and a double buffer holds what a float one does.

/// From `low` up to `high`.
void fill_uniform(std::span<std::byte> array, Scalar type, std::uint64_t seed, double low, double high);
/// Both ends are included, and must fit the type.
void fill_integers(std::span<std::byte> array, Scalar type, std::uint64_t seed, std::int64_t low, std::int64_t high);
void fill_normal(std::span<std::byte> array, Scalar type, std::uint64_t seed, double mean, double deviation);

struct DataStore {
    DataFiles files;
    BlobCache blobs;
};

/// The numbers of a buffer, a symbol or a value.
struct Numbers {
    Scalar type = Scalar::float32;
    std::size_t count = 0; ///< The number of scalars.
    Blob blob;
};

/// Computes the data of one configuration of a pipeline.
class DataMaker {
public:
    /// Without a `store`, no blobs are made, and values that only a file could give are zero. Each `draw` has different
    /// random fills; only draw 0 has the expectations that may have been copied from a run. `scope` includes `config`.
    DataMaker(const Pipeline& pipeline, const Scope& scope, const Config& config, DataStore* store, int draw)
        : pipeline_(pipeline), scope_(scope), config_(config), store_(store), draw_(draw) {}

    /// The type and count alone.
    Numbers shape(const BufferSpec& buffer);
    Numbers initial(const BufferSpec& buffer);
    Numbers expected(const BufferSpec& buffer);
    /// Whether the buffer's `expect` is computed from another buffer or from a scalar argument.
    [[nodiscard]] bool expects_from_data(const BufferSpec& buffer) const;
    /// The bytes of a scalar, a vector or an array that is passed by value.
    std::string value(const ArgumentSpec& argument);

private:
    /// Whether the data depends only on constants, as a number or a file does.
    [[nodiscard]] bool is_fixed(const DataSpec& data) const;
    const DataFile& file_of(const DataSpec& data);
    /// `data` must be a file or a list.
    std::size_t count_in(const DataSpec& data, Scalar type);
    Scalar expected_type_in(const DataSpec& data, Scalar type);
    Blob make(const DataSpec& data, const std::string& name, Scalar type, std::size_t count);
    Blob from_file(const DataSpec& data, const std::string& name, Scalar type, std::size_t count, Hasher recipe);
    Blob from_formula(const Expression& formula, Scalar type, std::size_t count, Hasher recipe);
    Blob from_random(const DataSpec& data, const std::string& name, Scalar type, std::size_t count, Hasher recipe);

    const Pipeline& pipeline_;
    const Scope& scope_;
    const Config& config_;
    DataStore* store_;
    int draw_;
    std::map<const BufferSpec*, std::optional<Numbers>> filled_; ///< Nothing while it is being filled.
};

} // namespace gputune
