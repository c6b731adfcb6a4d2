#include "profiler/job/read/terms.hpp"
#include "tests/profiler/job/job_folder.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace gputune {
namespace {

void check_references(const Json& part, const Json& schema) {
    if (part.is_object() && part.contains("$ref")) {
        CHECK_MESSAGE(schema.contains(Json::json_pointer(part["$ref"].get<std::string>().substr(1))), part.dump());
    }
    for (const Json& child : part.is_structured() ? part : Json::array()) {
        check_references(child, schema);
    }
}

TEST_CASE("the schema has the keys that the reader has") {
    const Json schema = Json::parse(read_file(install_prefix() / "share/gputune/job.schema.json"));
    for (const auto& [section, name] : {std::pair{JobSection::job, ""},
                                        {JobSection::reference, "reference"},
                                        {JobSection::step, "step"},
                                        {JobSection::parameter, "parameter"},
                                        {JobSection::argument, "argument"},
                                        {JobSection::buffer, "buffer"},
                                        {JobSection::symbol, "symbol"},
                                        {JobSection::data, "data"},
                                        {JobSection::verify, "verify"},
                                        {JobSection::tolerance, "tolerance"},
                                        {JobSection::prepare, "prepare"},
                                        {JobSection::work, "work"}}) {
        const Json& part = section == JobSection::job ? schema : schema.at("definitions").at(name);
        std::set<std::string> listed;
        for (const auto& property : part.at("properties").items()) {
            listed.insert(property.key());
        }
        const std::vector<std::string> keys = keys_of(section);
        CHECK_MESSAGE(listed == std::set(keys.begin(), keys.end()), std::string(name));
    }
    check_references(schema, schema);
}

TEST_CASE("bash completes commands, flags and their choices") {
    const Sandbox sandbox;
    const std::string script = sandbox.write("completion.bash", sandbox.run({"completion"}).out);
    const auto offers = [&](std::vector<std::string> words) {
        words.insert(words.begin(),
                     {"bash", "-c",
                      R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gputune; echo ${COMPREPLY[@]})",
                      script, "gputune"});
        return run_command({.arguments = words}).out;
    };
    CHECK(offers({"ini"}) == "init\n");
    CHECK(offers({"init", "--k"}) == "--kernel\n");
    CHECK(offers({"report", "--format", "m"}) == "markdown\n");
    CHECK(offers({"init", "k"}) == "\n");
    CHECK(offers({"init", "--", "--k"}) == "\n");
}

} // namespace
} // namespace gputune
