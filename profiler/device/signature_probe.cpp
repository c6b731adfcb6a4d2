#include "profiler/device/signature_probe.hpp"

#include "profiler/base/error.hpp"

#include <boost/core/demangle.hpp>

#include <regex>

namespace gputune {
namespace {

// Every name is prefixed, since the user's macros are in force here.
// A slot's word holds, from the top: its size, a byte for its element's size, four bits for its Scalar plus one, and
// four for its TypeKind.
static_assert(static_cast<int>(Scalar::uint8) == 4 && static_cast<int>(Scalar::half) == 8 &&
              static_cast<int>(Scalar::float64) == 11);
constexpr std::string_view probe_library = R"(
#line 1 "gputune-signature-probe"
namespace gputune_probe {
typedef unsigned long long gp_word;
template <class gp_T> struct gp_kind { enum { gp_value = __is_enum(gp_T) ? 1 : 0 }; };
template <class gp_T> struct gp_kind<const gp_T> : gp_kind<gp_T> {};
template <class gp_T> struct gp_kind<gp_T&> : gp_kind<gp_T> {};
template <class gp_T> struct gp_kind<gp_T*> { enum { gp_value = 3 }; };
template <class gp_T> struct gp_kind<gp_T* __restrict__> { enum { gp_value = 3 }; };
template <class gp_T> struct gp_element { char gp_bytes[1]; };
template <class gp_T, unsigned long gp_n> struct gp_element<gp_T[gp_n]> : gp_element<gp_T> {};
#define GPUTUNE_KIND(gp_T, gp_k, gp_s) \
    template <> struct gp_kind<gp_T> { enum { gp_value = sizeof(gp_T) * 256 + (gp_s + 1) * 16 + gp_k }; }; \
    template <> struct gp_element<gp_T> { char gp_bytes[gp_kind<gp_T>::gp_value]; };
GPUTUNE_KIND(char, 1, 0) GPUTUNE_KIND(signed char, 1, 0) GPUTUNE_KIND(short, 1, 1) GPUTUNE_KIND(int, 1, 2)
GPUTUNE_KIND(long, 1, 3) GPUTUNE_KIND(long long, 1, 3)
GPUTUNE_KIND(bool, 1, 4) GPUTUNE_KIND(unsigned char, 1, 4) GPUTUNE_KIND(unsigned short, 1, 5)
GPUTUNE_KIND(unsigned, 1, 6) GPUTUNE_KIND(unsigned long, 1, 7) GPUTUNE_KIND(unsigned long long, 1, 7)
GPUTUNE_KIND(float, 2, 10) GPUTUNE_KIND(double, 2, 11)
#ifdef __CUDA_FP16_TYPES_EXIST__
GPUTUNE_KIND(::__half, 0, 8) GPUTUNE_KIND(::__half2, 0, 8)
#endif
#ifdef __CUDA_BF16_TYPES_EXIST__
GPUTUNE_KIND(::__nv_bfloat16, 0, 9) GPUTUNE_KIND(::__nv_bfloat162, 0, 9)
#endif
template <class gp_T> __host__ __device__ gp_element<gp_T> gp_pointee(const volatile gp_T*);
template <class gp_R, class... gp_A> __host__ __device__ gp_element<void> gp_pointee(gp_R (*)(gp_A...));
template <class gp_T> __host__ __device__ gp_T& gp_instance();
template <class gp_T, int gp_k = gp_kind<gp_T>::gp_value> struct gp_slot {
    enum : gp_word { gp_value = sizeof(gp_T) * 65536 + gp_k };
};
template <class gp_T> struct gp_slot<gp_T, 3> {
    enum : gp_word { gp_value = 8 * 65536 + sizeof(gp_pointee((gp_T)gp_instance<gp_T>())) / 16 * 16 + 3 };
};
template <class gp_T> struct gp_number { typedef gp_T gp_type; };
template <class gp_T, unsigned long gp_n> struct gp_number<gp_T[gp_n]> : gp_number<gp_T> {};
#define GPUTUNE_VECTOR(gp_V, gp_T) template <> struct gp_number<::gp_V> { typedef gp_T gp_type; };
GPUTUNE_VECTOR(float2, float) GPUTUNE_VECTOR(float3, float) GPUTUNE_VECTOR(float4, float)
GPUTUNE_VECTOR(double2, double) GPUTUNE_VECTOR(double3, double)
template <int gp_n, class gp_T, class... gp_Rest> struct gp_nth : gp_nth<gp_n - 1, gp_Rest...> {};
template <class gp_T, class... gp_Rest> struct gp_nth<0, gp_T, gp_Rest...> { typedef gp_T gp_type; };
template <class gp_F> struct gp_kernel;
template <class... gp_P> struct gp_kernel<void (*)(gp_P...)> {
    template <int gp_n> using gp_parameter = typename gp_nth<gp_n, gp_P..., void>::gp_type;
    gp_word gp_words[sizeof...(gp_P) + 1] = {sizeof...(gp_P), gp_slot<gp_P>::gp_value...};
};
template <class... gp_P> __host__ __device__ gp_kernel<void (*)(gp_P...)> gp_describe(void (*)(gp_P...));
}
)";

Slot slot_from(std::uint64_t word, std::uint64_t offset) {
    const std::uint64_t type = word / 16 % 16;
    return {offset, word / 65536, static_cast<TypeKind>(word % 4),
            type == 0 ? std::nullopt : std::optional(static_cast<Scalar>(type - 1)), word / 256 % 256};
}

} // namespace

std::string signature_probe(const CompileRequest& request) {
    std::string types;
    std::string fields;
    for (std::size_t k = 0; k < request.kernels.size(); ++k) {
        const KernelRequest& kernel = request.kernels[k];
        types += fmt::format("typedef decltype(gputune_probe::gp_describe({})) gputune_kernel_{};\n", kernel.name, k);
        fields += fmt::format("    gputune_kernel_{0} gp_kernel_{0};\n", k);
        for (std::size_t m = 0; m < kernel.members.size(); ++m) {
            types += fmt::format("typedef gputune_kernel_{0}::gp_parameter<{2}> gputune_struct_{0}_{1};\n", k, m,
                                 kernel.members[m].parameter);
            fields += fmt::format(
                "    gputune_probe::gp_word gp_offset_{0}_{1} = GPUTUNE_OFFSET(gputune_struct_{0}_{1}, {2});\n"
                "    gputune_probe::gp_word gp_slot_{0}_{1} = gputune_probe::gp_slot<decltype("
                "gputune_probe::gp_instance<gputune_struct_{0}_{1}>().{2})>::gp_value;\n",
                k, m, kernel.members[m].path);
        }
    }
    for (std::size_t s = 0; s < request.symbols.size(); ++s) {
        fields += fmt::format("    gputune_probe::gp_word gp_symbol_{} = gputune_probe::gp_slot<"
                              "gputune_probe::gp_number<decltype({})>::gp_type*>::gp_value;\n",
                              s, request.symbols[s]);
    }
    return fmt::format("{}#ifdef __CUDACC_RTC__\n"
                       "#define GPUTUNE_OFFSET(gp_T, gp_m) ((gputune_probe::gp_word)__INTADDR__(&((gp_T*)0)->gp_m))\n"
                       "#else\n#define GPUTUNE_OFFSET __builtin_offsetof\n#endif\n"
                       "{}struct gputune_signature_words {{\n{}}};\n"
                       "extern \"C\" {{ __device__ gputune_signature_words {} = {{}}; }}\n",
                       probe_library, types, fields, signature_symbol);
}

Binary read_signatures(const CompileRequest& request, std::span<const std::uint64_t> words) {
    std::size_t position = 0;
    const auto next = [&] {
        if (position == words.size()) {
            throw SystemError("the compiler cut the kernels' signatures short");
        }
        return words[position++];
    };
    Binary binary;
    for (const KernelRequest& requested : request.kernels) {
        CompiledKernel& kernel = binary.kernels.emplace_back();
        kernel.name = requested.name;
        for (std::uint64_t left = next(); left > 0; --left) {
            kernel.parameters.push_back(slot_from(next(), 0));
        }
        for (std::size_t left = requested.members.size(); left > 0; --left) {
            const std::uint64_t offset = next();
            kernel.members.push_back(slot_from(next(), offset));
        }
    }
    for (const std::string& name : request.symbols) {
        binary.symbols.push_back({.name = name, .type = slot_from(next(), 0).type});
    }
    return binary;
}

std::string variable_name(const std::string& lowered_name) {
    // A plain name such as `i` would be read as a type.
    const std::string name =
        lowered_name.starts_with("_Z") ? boost::core::demangle(lowered_name.c_str()) : lowered_name;
    static const std::regex unnamed(R"(\(anonymous namespace\)::|\b_INTERNAL_\w+::)");
    return std::regex_replace(name, unnamed, "");
}

} // namespace gputune
