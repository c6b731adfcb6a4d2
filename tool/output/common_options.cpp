#include "tool/output/common_options.hpp"

#include "db/store.hpp"
#include "profiler/base/process.hpp"
#include "tool/output/terminal.hpp"
#include <algorithm>

namespace gputune {

Option CommonOptions::device_option() {
    return {"--device", "DEVICE", "cuda:N, cpu or cpu:N (default: the first GPU)", &device};
}

Option CommonOptions::db_option() {
    return {"--db", "FILE", "The store (default: $GPUTUNE_DB, else ./gputune.db)", &db_};
}

Option CommonOptions::set_option() {
    return {"--set", "NAME=VALUE", "Override one of the job's constants", &sets};
}

Option CommonOptions::json_option() {
    return {"--json", "", "Print one JSON object", &json};
}

Option CommonOptions::timeout_option() {
    return {"--timeout", "TIME", "How long one launch may take (default: 10s)", &timeout_};
}

std::string CommonOptions::store_path() const {
    return db_.empty() ? default_store_path() : db_;
}

double CommonOptions::timeout_ms() const {
    return parse_duration_ms(timeout_, "--timeout");
}

Environment CommonOptions::environment() const {
    return {store_path(), timeout_ms(), say};
}

std::unique_ptr<Executor> CommonOptions::open_device() const {
    catch_interrupts();
    std::unique_ptr<Executor> executor = open_executor(device, timeout_ms());
    std::ranges::for_each(executor->info().notes, say);
    return executor;
}

} // namespace gputune
