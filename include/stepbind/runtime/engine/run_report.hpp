// What a person sees of a pipeline's run.
#pragma once

#include <stepbind/runtime/engine/recording.hpp>

namespace stepbind::detail {

using run_clock = std::chrono::steady_clock;

struct task_failure {
    std::string job;
    std::string what;
    exit_code code = exit_code::failed;
    std::string log{};
};

struct task_progress {
    enum class state { waiting, running, done, cached, failed, stopped };
    state is = state::waiting;
    std::size_t jobs = 0;
    std::size_t jobs_left = 0;
    std::size_t jobs_run = 0;
    std::size_t attempts = 0;
    run_clock::time_point started{};
    run_clock::duration took{};
    std::vector<task_failure> failures{};

    std::string_view outcome() const {
        constexpr std::string_view names[] = {"not run", "stopped", "done",
                                              "cached",  "failed",  "stopped"};
        return names[static_cast<int>(is)];
    }
};

template <class = on_demand>
double in_seconds(run_clock::duration span) {
    return static_cast<double>(
               std::chrono::duration_cast<std::chrono::milliseconds>(span).count()) /
           1000;
}

template <class = on_demand>
std::string spell_seconds(run_clock::duration span) {
    const auto hundredths =
        static_cast<std::uint64_t>(
            std::chrono::duration_cast<std::chrono::milliseconds>(span).count() + 5) /
        10;
    return concat({hundredths / 100, ".", zero_padded(hundredths % 100, 2), " s"});
}

template <class = on_demand>
std::string padded(std::string_view text, std::size_t width) {
    return concat({text, std::string(width - std::min(width, text.size()), ' ')});
}

/// The last lines of a log, indented.
template <class = on_demand>
std::string tail_of(const std::string& path) {
    const descriptor file = try_open(path, O_RDONLY);
    if (!file) return {};
    std::string text(4096, '\0');
    text.resize(read_into(file.get(), text.data(), text.size(),
                          std::max<off_t>(status_of(file).st_size - 4096, 0), path));
    std::string_view rest = trim(text);
    for (auto lines = std::count(rest.begin(), rest.end(), '\n'); lines >= 10; --lines)
        take_until(rest, '\n');
    std::string tail;
    while (!rest.empty()) append(tail, {"  | ", printable(take_until(rest, '\n'), "\t"), "\n"});
    return tail;
}

template <class = on_demand>
class run_report {
public:
    std::vector<task_progress> tasks;

    run_report(const pipeline_description& pipeline, bool quiet)
        : tasks(pipeline.steps.size()), pipeline_(pipeline), quiet_(quiet),
          live_(!quiet && status_line::available()) {}

    bool is_live() const { return live_; }

    /// A terminal shows these in its status line and closing table instead.
    void event(std::string_view job, pieces what) const {
        if (!quiet_ && !live_) report({job, ": ", concat(what), "\n"});
    }

    void redraw(const std::set<std::size_t>& running, std::size_t finished) {
        if (!live_) return;
        std::string names;
        for (const std::size_t task : running) {
            const task_progress& progress = tasks[task];
            append_item(names, {pipeline_.task_names[task],
                                progress.jobs > 1 ? concat({" ", progress.jobs - progress.jobs_left,
                                                            "/", progress.jobs})
                                                  : "",
                                " (",
                                std::chrono::duration_cast<std::chrono::seconds>(run_clock::now() -
                                                                                 progress.started)
                                    .count(),
                                " s)"});
        }
        line_.show(concat({"[", finished, "/", tasks.size(), "] ", names}));
    }

    /// The closing table, then each failure with the end of its log.
    void close() {
        line_.clear();
        std::size_t width = 4;
        for (const std::string& name : pipeline_.task_names) width = std::max(width, name.size());
        std::string text = quiet_ ? "" : concat({padded("task", width + 2), "outcome  time\n"});
        for (std::size_t i = 0; i < tasks.size() && !quiet_; ++i) {
            const task_progress& task = tasks[i];
            append(text, {padded(pipeline_.task_names[i], width + 2),
                          task.attempts > 0 ? padded(task.outcome(), 9) + spell_seconds(task.took)
                                            : std::string(task.outcome())});
            if (task.jobs > 1 && task.attempts > 0)
                append(text, {"  (ran ", task.jobs_run, " of ", task.jobs, " parts)"});
            text += '\n';
        }
        constexpr std::size_t shown_per_task = 3;
        for (const task_progress& task : tasks) {
            for (const task_failure& failure :
                 std::span(task.failures).first(std::min(task.failures.size(), shown_per_task))) {
                append(text, {"task `", failure.job, "` ", printable(failure.what), "\n"});
                if (!failure.log.empty())
                    append(text, {tail_of(failure.log), "  the whole log is ",
                                  printable(failure.log), "\n"});
            }
            if (task.failures.size() > shown_per_task)
                append(text, {"and ", task.failures.size() - shown_per_task,
                              " more of its parts failed\n"});
        }
        report({text});
    }

    void add_tasks_to(run_recording<>& recording) const {
        for (const task_progress& task : tasks) {
            task_record& added = recording.add_task({{},
                                                     std::string(task.outcome()),
                                                     in_seconds(task.took),
                                                     task.jobs,
                                                     task.jobs_run,
                                                     task.attempts},
                                                    in_seconds(task.started - start_));
            if (!task.failures.empty()) added.failure = printable(task.failures[0].what);
        }
    }

private:
    const pipeline_description& pipeline_;
    bool quiet_;
    bool live_;
    status_line line_;
    run_clock::time_point start_ = run_clock::now();
};

} // namespace stepbind::detail
