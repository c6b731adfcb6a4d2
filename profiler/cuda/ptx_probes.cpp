#include "profiler/cuda/ptx_cost.hpp"

#include "profiler/device/work_count.hpp"

#include <fmt/format.h>

#include <cstddef>

namespace gputune {
namespace {

// The caches are direct-mapped, and see one sector in each run of 64, so that an entry stands for 2 KiB. Their sizes
// are odd, or strides of a power of two would all collide. A tag holds the launch's number, so each launch starts cold.
constexpr std::uint64_t bytes_per_entry = 2048;
constexpr std::uint64_t l1_entries = 61;
constexpr std::uint64_t l1_caches = 256;

constexpr const char* global_probe = R"(
.func (.reg .b32 answer) gputune_global(.reg .b64 address, .reg .b32 writes)
{{
    .reg .b32 active, below, sector, peers, bits, pick, run, tag, old, index;
    .reg .b64 wide, entry;
    .reg .pred first, test;
    activemask.b32 active;
    mov.u32 below, %lanemask_lt;
    shr.u64 wide, address, 5;
    cvt.u32.u64 sector, wide;

    shr.u32 bits, sector, 2;
    match.any.sync.b32 peers, bits, active;
    and.b32 peers, peers, below;
    setp.eq.u32 first, peers, 0;
    vote.sync.ballot.b32 bits, first, active;
    popc.b32 answer, bits;
    match.any.sync.b32 peers, sector, active;
    and.b32 peers, peers, below;
    setp.eq.u32 first, peers, 0;
    vote.sync.ballot.b32 bits, first, active;
    popc.b32 bits, bits;
    mad.lo.u32 answer, answer, 65536, bits;
    and.b32 bits, active, below;
    setp.ne.u32 test, bits, 0;
    selp.u32 answer, 0, answer, test;

    shr.u32 run, sector, 6;
    mul.lo.u32 pick, run, 0x9e3779b1;
    shr.u32 pick, pick, 26;
    and.b32 bits, sector, 63;
    setp.eq.and.u32 first, bits, pick, first;
    @!first bra DONE;
    mov.u64 wide, %gridid;
    cvt.u32.u64 tag, wide;
    shl.b32 tag, tag, 27;
    or.b32 tag, tag, run;
    mad.lo.u32 tag, writes, 0x4000000, tag;
    not.b32 tag, tag;
    setp.ne.u32 test, writes, 0;
    @test bra PAST_L1;
    mov.u32 index, %smid;
    rem.u32 index, index, {l1_caches};
    rem.u32 bits, run, {l1_entries};
    mad.lo.u32 index, index, {l1_entries}, bits;
    mov.u64 entry, gputune_l1;
    mad.wide.u32 entry, index, 4, entry;
    atom.global.exch.b32 old, [entry], tag;
    setp.eq.u32 test, old, tag;
    @test bra DONE;
PAST_L1:
    red.global.add.u64 [gputune_counts+{l2_bytes}], {bytes_per_entry};
{last_levels}
DONE:
    bar.warp.sync active;
    ret;
}}
)";

// A written sector has an entry of its own, since it travels to memory whether or not it came from there.
constexpr const char* last_level_probe = R"(
    mad.lo.u32 index, writes, {half}, run;
    rem.u32 index, index, {entries};
    mov.u64 entry, gputune_cache{number};
    mad.wide.u32 entry, index, 4, entry;
    atom.global.exch.b32 old, [entry], tag;
    setp.ne.u32 test, old, tag;
    @test red.global.add.u64 [gputune_counts+{missed}], {bytes_per_entry};
)";

constexpr const char* shared_probe = R"(
.func (.reg .b32 answer) gputune_shared(.reg .b32 address, .reg .b32 log_bytes, .reg .b32 words)
{
    .reg .b32 active, below, shift, times, unit, bank, peers, firsts, queue, cycles, least, bits;
    .reg .pred test;
    activemask.b32 active;
    mov.u32 below, %lanemask_lt;
    and.b32 bits, address, 15;
    setp.eq.u32 test, bits, 0;
    setp.eq.and.u32 test, words, 4, test;
    vote.sync.all.pred test, test, active;
    selp.u32 shift, 4, log_bytes, test;
    selp.u32 times, 1, words, test;

    shr.u32 unit, address, shift;
    match.any.sync.b32 peers, unit, active;
    and.b32 peers, peers, below;
    setp.eq.u32 test, peers, 0;
    vote.sync.ballot.b32 firsts, test, active;
    shl.b32 bank, unit, shift;
    and.b32 bank, bank, 127;
    match.any.sync.b32 peers, bank, active;
    and.b32 peers, peers, firsts;
    popc.b32 queue, peers;
    mov.u32 cycles, 0;
LONGEST_QUEUE:
    add.u32 cycles, cycles, 1;
    setp.gt.u32 test, queue, cycles;
    vote.sync.any.pred test, test, active;
    @test bra LONGEST_QUEUE;

    popc.b32 least, firsts;
    shl.b32 least, least, shift;
    add.u32 least, least, 127;
    shr.u32 least, least, 7;
    sub.u32 bits, cycles, least;
    mad.lo.u32 answer, bits, 65536, cycles;
    add.u32 answer, answer, 0x1000000;
    mul.lo.u32 answer, answer, times;
    and.b32 bits, active, below;
    setp.ne.u32 test, bits, 0;
    selp.u32 answer, 0, answer, test;
    ret;
}
)";

} // namespace

std::string counting_probes() {
    using fmt::arg;
    std::string text = fmt::format(".visible .global .align 8 .b8 gputune_counts[{}];\n"
                                   ".global .align 4 .b32 gputune_l1[{}];\n",
                                   sizeof(WorkCount), l1_caches * l1_entries);
    std::string last_levels;
    for (std::size_t number = 0; number < simulated_cache_bytes.size(); ++number) {
        const std::uint64_t entries = simulated_cache_bytes.at(number) / bytes_per_entry + 1;
        text += fmt::format(".global .align 4 .b32 gputune_cache{}[{}];\n", number, entries);
        last_levels += fmt::format(fmt::runtime(last_level_probe), arg("number", number), arg("entries", entries),
                                   arg("half", entries / 2), arg("bytes_per_entry", bytes_per_entry),
                                   arg("missed", offsetof(WorkCount, missed_bytes) + number * sizeof(std::uint64_t)));
    }
    text += fmt::format(fmt::runtime(global_probe), arg("l1_caches", l1_caches), arg("l1_entries", l1_entries),
                        arg("l2_bytes", offsetof(WorkCount, l2_bytes)), arg("bytes_per_entry", bytes_per_entry),
                        arg("last_levels", last_levels));
    return text + shared_probe;
}

} // namespace gputune
