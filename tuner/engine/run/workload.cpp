#include "tuner/engine/run/workload.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/read/terms.hpp"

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

/// An unnamed task takes its job's name, so `after: saxpy` waits for every such task.
void find_predecessors(std::vector<TaskNode>& tasks) {
    std::multimap<std::string, std::size_t> by_name;
    std::vector<std::string> names;
    for (std::size_t index = 0; index < tasks.size(); ++index) {
        const TaskSpec& task = tasks[index].spec;
        const auto earlier = by_name.find(task.name);
        if (earlier != by_name.end() &&
            (tasks[index].node->find("name") != nullptr || tasks[earlier->second].node->find("name") != nullptr)) {
            tasks[index].node->fail("the task at {} is called '{}' too; give this one another 'name'",
                                    tasks[earlier->second].spec.place, task.name);
        }
        by_name.emplace(names.emplace_back(task.name), index);
    }
    std::map<std::string, int> seen;
    for (TaskNode& task : tasks) {
        std::set<std::size_t> after;
        const YamlNode* listed = task.node->find("after");
        for (const std::string& name : listed != nullptr ? listed->texts() : std::vector<std::string>{}) {
            const auto [first, last] = by_name.equal_range(name);
            if (first == last) {
                listed->fail("there is no task called '{}'{}", name, spelling_hint(name, names));
            }
            std::for_each(first, last, [&](const auto& entry) { after.insert(entry.second); });
        }
        task.spec.after.assign(after.begin(), after.end());
    }
    for (std::size_t index = 0; index < tasks.size(); ++index) {
        if (const int number = ++seen[names[index]]; number > 1) {
            tasks[index].spec.name += fmt::format("#{}", number);
        }
    }
}

/// Every blocked task waits for another blocked task, so following the dependencies must reach a cycle.
[[noreturn]] void refuse_cycle(const std::vector<TaskNode>& tasks, const std::vector<std::size_t>& unmet) {
    const auto waiting = [&](std::size_t task) { return unmet[task] > 0; };
    std::vector<std::size_t> path = {static_cast<std::size_t>(
        std::ranges::find_if(unmet, [](std::size_t left) { return left > 0; }) - unmet.begin())};
    while (std::ranges::count(path, path.back()) == 1) {
        path.push_back(*std::ranges::find_if(tasks[path.back()].spec.after, waiting));
    }
    std::vector<std::string> names;
    std::transform(std::ranges::find(path, path.back()), path.end(), std::back_inserter(names),
                   [&](std::size_t task) { return tasks[task].spec.name; });
    tasks[path.back()].node->at("after").fail("the tasks wait for each other in a cycle: {}; remove one 'after'",
                                              join(names, " after "));
}

std::vector<TaskNode> in_running_order(std::vector<TaskNode> tasks) {
    std::vector<std::vector<std::size_t>> followers(tasks.size());
    std::vector<std::size_t> unmet;
    std::set<std::size_t> ready;
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        std::ranges::for_each(tasks[task].spec.after, [&](std::size_t earlier) { followers[earlier].push_back(task); });
        if (unmet.emplace_back(tasks[task].spec.after.size()) == 0) {
            ready.insert(task);
        }
    }
    std::vector<std::size_t> position(tasks.size());
    std::size_t placed = 0;
    while (!ready.empty()) {
        const std::size_t task = ready.extract(ready.begin()).value();
        position[task] = placed++;
        for (const std::size_t follower : followers[task]) {
            if (--unmet[follower] == 0) {
                ready.insert(follower);
            }
        }
    }
    if (placed < tasks.size()) {
        refuse_cycle(tasks, unmet);
    }
    std::vector<TaskNode> ordered(tasks.size());
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        std::ranges::for_each(tasks[task].spec.after, [&](std::size_t& earlier) { earlier = position[earlier]; });
        ordered[position[task]] = std::move(tasks[task]);
    }
    return ordered;
}

/// One task's use of a buffer that the workload names.
struct SharedUse {
    std::size_t task;
    const YamlNode* entry; ///< "y: signal": the job's name for it, and the workload's.
    bool writes;
};

std::vector<bool> ancestors_of(const std::vector<TaskNode>& tasks, std::size_t task) {
    std::vector<bool> found(task + 1);
    for (std::size_t index = task + 1; index-- > 0;) {
        for (const std::size_t earlier : tasks[index].spec.after) {
            found[earlier] = found[earlier] || found[index] || index == task;
        }
    }
    return found;
}

const BufferSpec& buffer_named_by(const YamlNode& entry, const Job& job) {
    std::vector<std::string> names;
    std::ranges::transform(job.pipeline.buffers, std::back_inserter(names), &BufferSpec::name);
    const auto found = std::ranges::find(names, entry.key);
    if (found == names.end()) {
        entry.fail("the job {} has no buffer '{}'{}", job.name, entry.key, spelling_hint(entry.key, names));
    }
    return job.pipeline.buffers[found - names.begin()];
}

void add_use(std::vector<TaskNode>& tasks, const SharedUse& use, std::vector<SharedUse>& earlier_uses) {
    TaskSpec& task = tasks[use.task].spec;
    const YamlNode& entry = *use.entry;
    const bool has_fill = static_cast<bool>(buffer_named_by(entry, *task.job).fill);
    if (use.writes && task.count > 1) {
        entry.fail("the {} copies of '{}' may run at once, and all write '{}'; list them as tasks, each after the last",
                   task.count, task.name, entry.text());
    }
    const std::vector<bool> ancestors = ancestors_of(tasks, use.task);
    const SharedUse* giver = nullptr;
    for (const SharedUse& other : earlier_uses) {
        if (other.task == use.task && !(use.writes && other.writes)) {
            continue;
        }
        if ((use.writes || other.writes) && !ancestors[other.task]) {
            entry.fail("'{0}' and '{1}' may run at once, and {2} '{3}'; put one after the other, as with 'after: {0}'",
                       tasks[other.task].spec.name, task.name,
                       use.writes && other.writes ? "both write" : "one reads while the other writes", entry.text());
        }
        giver = other.writes ? &other : giver;
    }
    if (!use.writes && (giver == nullptr || !has_fill)) {
        entry.fail("{}", has_fill
                             ? fmt::format("no task that '{}' is after writes '{}'", task.name, entry.text())
                             : fmt::format("'{}' has no 'fill' in its job, so it is an output; list it under 'writes'",
                                           entry.key));
    }
    if (giver != nullptr && has_fill && std::ranges::count(task.handovers, entry.key, &Handover::buffer) == 0) {
        task.handovers.push_back({entry.key, giver->task, giver->entry->key});
        if (std::ranges::count(task.after, giver->task) == 0) {
            task.after.push_back(giver->task);
        }
    }
    earlier_uses.push_back(use);
}

} // namespace

Workload load_workload(const fs::path& path, const std::vector<std::string>& sets) {
    return WorkloadReader(path, sets).read();
}

std::vector<TaskSpec> link_tasks(std::vector<TaskNode> tasks) {
    find_predecessors(tasks);
    tasks = in_running_order(std::move(tasks));
    std::map<std::string, std::vector<SharedUse>> uses;
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        for (const bool writes : {false, true}) {
            const YamlNode* listed = tasks[task].node->find(writes ? "writes" : "reads");
            for (const YamlNode& entry : listed != nullptr ? listed->entries() : std::span<const YamlNode>{}) {
                add_use(tasks, {task, &entry, writes}, uses[entry.text()]);
            }
        }
    }
    std::vector<TaskSpec> specs;
    std::ranges::transform(tasks, std::back_inserter(specs), [](TaskNode& task) { return std::move(task.spec); });
    return specs;
}

} // namespace gputune
