#include "tuner/engine/run/workload.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/read/terms.hpp"
#include "tuner/engine/run/task_graph.hpp"

#include "profiler/job/read/load_job.hpp"
#include <algorithm>
#include <set>

namespace gputune {
namespace {

constexpr std::int64_t most_task_copies = 100000;
constexpr std::size_t max_workload_bytes = std::size_t{1} << 20U;

std::size_t read_task_number(const YamlNode& node, std::int64_t most) {
    const std::int64_t number = Expression(node.text(), node.place()).integer({});
    if (number < 1 || number > most) {
        node.fail("'{}' is {}, and must be from 1 to {}", node.key, number, most);
    }
    return static_cast<std::size_t>(number);
}

class WorkloadReader {
public:
    WorkloadReader(const fs::path& path, const std::vector<std::string>& sets)
        : path_(path),
          root_(
              parse_yaml(read_settings(path, path, max_workload_bytes, "give tasks that are alike one 'count'"), path)),
          sets_(sets) {}

    Workload read() {
        if (root_.kind == YamlNode::Kind::map && root_.find("tasks") == nullptr && root_.find("source") != nullptr) {
            root_.fail("this is a job, which `gputune run` runs; a workload lists jobs under 'tasks'");
        }
        root_.check_keys({"name", "devices", "tasks"});
        const YamlNode* name = root_.find("name");
        const YamlNode* devices = root_.find("devices");
        const std::span<const YamlNode> nodes = root_.at("tasks").items();
        if (nodes.empty()) {
            root_.at("tasks").fail("'tasks' is empty; list at least one, such as {{job: saxpy.yaml}}");
        }
        std::vector<TaskNode> tasks;
        std::size_t copies = 0;
        for (const YamlNode& node : nodes) {
            copies += tasks.emplace_back(read_task(node)).spec.count;
            if (copies > most_task_copies) {
                node.fail("the counts add up to more than the limit of {}", most_task_copies);
            }
        }
        for (const std::string& set : sets_) {
            if (!used_sets_.contains(set)) {
                throw InputError("--set {}: no job of the workload has a constant or parameter of that name", set);
            }
        }
        return {name != nullptr ? name->text() : path_.stem().string(),
                devices != nullptr ? devices->texts() : std::vector<std::string>{}, link_tasks(std::move(tasks))};
    }

private:
    /// Thousands of tasks may share a few jobs.
    std::shared_ptr<const Job> job_at(const fs::path& file, const std::vector<std::string>& sets) {
        std::shared_ptr<const Job>& job = jobs_[{file, sets}];
        if (!job) {
            job = std::make_shared<const Job>(load_job(file, sets));
        }
        return job;
    }

    std::shared_ptr<const Job> read_task_job(const YamlNode& task) {
        const YamlNode& named = task.at("job");
        const fs::path file = (path_.parent_path() / named.text()).lexically_normal();
        if (!fs::is_regular_file(file)) {
            named.fail("there is no job {}; give the path of its file, from the workload's folder", file.string());
        }
        std::vector<std::string> sets;
        const YamlNode* own = task.find("set");
        for (const YamlNode& entry : own != nullptr ? own->entries() : std::span<const YamlNode>{}) {
            sets.push_back(entry.key + "=" + entry.text());
        }
        try {
            const JobNames names = sets_.empty() ? JobNames{} : names_in(*job_at(file, {}));
            for (const std::string& set : sets_) {
                if (names.knows(trim(set.substr(0, set.find('='))))) {
                    sets.push_back(*used_sets_.insert(set).first);
                }
            }
            return job_at(file, sets);
        } catch (const InputError& error) {
            named.fail("{}", error.what());
        }
    }

    TaskNode read_task(const YamlNode& node) {
        node.check_keys({"name", "job", "set", "case", "count", "after", "device", "reads", "writes", "slice"});
        TaskNode task{.node = &node};
        TaskSpec& spec = task.spec;
        spec.place = node.place();
        spec.job = read_task_job(node);
        spec.name = spec.job->name;
        for (const YamlNode& entry : node.entries()) {
            if (entry.key == "name") {
                spec.name = entry.text();
            } else if (entry.key == "count") {
                spec.count = read_task_number(entry, most_task_copies);
            } else if (entry.key == "case") {
                spec.case_index = read_task_number(entry, std::max<std::int64_t>(std::ssize(spec.job->cases), 1)) - 1;
            } else if (entry.key == "device") {
                spec.devices = entry.texts();
            } else if (entry.key == "slice") {
                spec.may_slice = entry.flag();
            }
        }
        if (spec.job->cases.size() > 1 && node.find("case") == nullptr) {
            node.fail("the job {0} has {1} cases; say which with 'case', from 1 to {1}", spec.job->name,
                      spec.job->cases.size());
        }
        return task;
    }

    fs::path path_;
    YamlNode root_;
    const std::vector<std::string>& sets_;
    std::set<std::string> used_sets_;
    std::map<std::pair<fs::path, std::vector<std::string>>, std::shared_ptr<const Job>> jobs_;
};

} // namespace

Workload load_workload(const fs::path& path, const std::vector<std::string>& sets) {
    return WorkloadReader(path, sets).read();
}

} // namespace gputune
