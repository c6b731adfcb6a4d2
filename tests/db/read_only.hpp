#pragma once

#include "profiler/base/files.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

namespace gputune {

/// Takes away the right to write a folder and its files, from root too, until it is destroyed.
class ReadOnly {
public:
    explicit ReadOnly(fs::path folder, fs::perms folder_mode = fs::perms(0555)) : folder_(std::move(folder)) {
        for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
            fs::permissions(entry, fs::perms(0444));
        }
        fs::permissions(folder_, folder_mode);
        constexpr uid_t nobody = 65534;
        REQUIRE((::getuid() != 0 || ::seteuid(nobody) == 0));
    }
    ReadOnly(const ReadOnly&) = delete;
    ReadOnly& operator=(const ReadOnly&) = delete;
    ~ReadOnly() {
        CHECK(::seteuid(::getuid()) == 0);
        fs::permissions(folder_, fs::perms::owner_all);
    }

private:
    fs::path folder_;
};

} // namespace gputune
