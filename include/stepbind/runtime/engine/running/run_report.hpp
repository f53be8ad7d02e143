// What a person sees of a pipeline's run.
#pragma once

#include <stepbind/runtime/engine/publishing/recording.hpp>
#include <stepbind/runtime/engine/running/job_failure.hpp>
#include <stepbind/runtime/engine/running/job_log.hpp>
#include <stepbind/runtime/engine/running/launcher.hpp>
#include <stepbind/runtime/text/shell.hpp>

namespace stepbind::detail {

inline constexpr std::size_t most_failures_shown = 3; ///< Of each task.

struct run_settings {
    std::size_t parallel = 1; ///< Zero for as many as there are cores.
    run_notes notes{};
    bool verbose = false;
    bool in_process = false; ///< Whether jobs run in this process, one after another.
    /// The words of this run's command, to which `--only` can be added after the first two.
    std::vector<std::string> command{};
    std::vector<std::string> resume_command{}; ///< Empty if the caller is the Python package.
    bool on_slurm = false;
    std::string title{}; ///< In a sweep, the values of this run.
};

struct task_progress {
    enum class state { waiting, running, done, cached, failed, skipped, reused, gaps };
    state is = state::waiting;
    std::size_t jobs = 0;
    std::size_t jobs_left = 0;
    std::size_t jobs_run = 0;
    std::size_t attempts = 0;
    std::size_t warnings = 0;
    std::size_t restores = 0;
    run_clock::time_point started{};
    run_clock::duration took{};
    std::vector<task_failure> failures{};
    std::string why_no_gaps{}; ///< If its map allows failures, but not these.
    std::map<std::string, std::string> failed_elements{}; ///< Those that left gaps.
    std::string note{};      ///< What its step last passed to `ctx.progress`.
    double in_processes = 0; ///< Its jobs' seconds, with the time to start processes.
    double in_jobs = 0;      ///< The same without it.

    std::string_view outcome() const {
        constexpr std::string_view names[] = {"not run", "stopped", "done",   "cached",
                                              "failed",  "skipped", "reused", "gaps"};
        return names[static_cast<int>(is)];
    }
};

inline std::string padded(std::string_view text, std::size_t width) {
    return concat({text, std::string(width - std::min(width, text.size()), ' ')});
}

class run_report {
public:
    std::vector<task_progress> tasks;
    redactor& hidden;

    run_report(const pipeline_description& pipeline, bool quiet, const run_settings& settings,
               redactor& secrets)
        : tasks(pipeline.steps.size()), hidden(secrets), pipeline_(pipeline), settings_(settings),
          quiet_(quiet), live_(!quiet && !settings.in_process && settings.title.empty() &&
                               status_line::available()) {}

    bool is_live() const { return live_; }

    /// A line that a job printed. A task's first few notices are shown even without `--verbose`.
    void echo(std::size_t task, std::string_view job, std::string_view line) {
        const bool is_shown = line.find(": warning: ") != line.npos
                                  ? ++tasks[task].warnings <= limits::shown_warnings
                                  : !quiet_ && line.ends_with(going_on_notice) &&
                                        ++tasks[task].restores <= limits::shown_warnings;
        if (!settings_.verbose && !is_shown) return;
        line_.clear();
        report({prefix(), job, " | ", printable(line, "\t"), "\n"});
    }

    run_status status() const {
        run_status now{std::string(pipeline_.name)};
        now.interrupted = signal_flags.stop != 0;
        for (std::size_t i = 0; i < tasks.size(); ++i) {
            for (const auto& [name, what] : tasks[i].failed_elements)
                now.failed_elements.push_back(name);
            if (tasks[i].failures.empty()) continue;
            now.failed_tasks.push_back(pipeline_.task_names[i]);
            const task_failure& first = tasks[i].failures[0];
            if (now.message.empty())
                now.message = printable(concat({"task `", first.job, "` ", first.what}));
        }
        now.succeeded = now.failed_tasks.empty() && !now.interrupted;
        return now;
    }

    /// A terminal shows these in its status line and closing table instead.
    void event(std::string_view job, pieces what) const {
        if (!quiet_ && !live_) report({prefix(), job, ": ", concat(what), "\n"});
    }

    void redraw(const std::set<std::size_t>& running, std::size_t finished) {
        if (!live_) return;
        std::string names;
        for (const std::size_t task : running)
            append_item(names, {pipeline_.task_names[task], state_of(tasks[task])});
        line_.show(concat({"[", finished, "/", tasks.size(), "] ", names}));
    }

    /// The closing table, then each failure with the end of its log.
    void close() {
        line_.clear();
        std::string text = quiet_ || !settings_.title.empty() ? "" : table();
        // A failure in this process is thrown instead.
        for (const task_progress& task : tasks) {
            append_gaps(text, task);
            if (!settings_.in_process) append_failures(text, task.failures);
            if (!task.why_no_gaps.empty()) append(text, {task.why_no_gaps, "\n"});
        }
        if (!text.empty()) report({prefix(), text});
    }

    /// For a shell, with a space before each word.
    std::string spell_command(std::span<const std::string> words) const {
        std::string text;
        for (const std::string& word : hidden.hide_in_command(words))
            append(text, {" ", shell_word(word)});
        return text;
    }

    void add_tasks_to(run_recording& recording) const {
        for (const task_progress& task : tasks) {
            task_record& added = recording.add_task({{},
                                                     std::string(task.outcome()),
                                                     in_seconds(task.took),
                                                     task.jobs,
                                                     task.jobs_run,
                                                     task.attempts},
                                                    in_seconds(task.started - start_));
            if (!task.failures.empty())
                added.failure = printable(hide_url_credentials(task.failures[0].what));
        }
    }

private:
    std::string prefix() const { return settings_.title.empty() ? "" : settings_.title + ": "; }

    std::string table() const {
        std::size_t width = 4;
        for (const std::string& name : pipeline_.task_names) width = std::max(width, name.size());
        std::string text = concat({padded("task", width + 2), "outcome  time\n"});
        for (std::size_t i = 0; i < tasks.size(); ++i) {
            const task_progress& task = tasks[i];
            append(text, {padded(pipeline_.task_names[i], width + 2),
                          task.attempts > 0 ? padded(task.outcome(), 9) + spell_seconds(task.took)
                                            : std::string(task.outcome())});
            if (task.jobs > 1 && task.attempts > 0)
                append(text, {"  (ran ", task.jobs_run, " of ", task.jobs, " elements)"});
            text += '\n';
        }
        for (std::size_t i = 0; i < tasks.size(); ++i)
            if (is_mostly_starting(i))
                append(text,
                       {"starting processes took most of the time of `", pipeline_.task_names[i],
                        "`; add .batch(64) to run many elements in each\n"});
        return text;
    }

    static std::string state_of(const task_progress& task) {
        const double seconds = in_seconds(run_clock::now() - task.started);
        const std::size_t left =
            task.jobs_run == 0
                ? 0
                : static_cast<std::size_t>(std::ceil(seconds * static_cast<double>(task.jobs_left) /
                                                     static_cast<double>(task.jobs_run)));
        return concat(
            {task.jobs > 1 ? concat({" ", task.jobs - task.jobs_left, "/", task.jobs}) : "",
             task.note.empty() ? "" : " ", task.note, " (", static_cast<std::size_t>(seconds), " s",
             left > 0 ? concat({", ", left, " s left"}) : "", ")"});
    }

    bool is_mostly_starting(std::size_t task) const {
        const task_progress& seen = tasks[task];
        return pipeline_.graph.tasks[task].options.batch == 1 && seen.jobs_run >= 8 &&
               seen.failures.empty() && 2 * seen.in_jobs < seen.in_processes;
    }

    /// Even a quiet run says so, since its exit code does not.
    static void append_gaps(std::string& text, const task_progress& task) {
        constexpr std::size_t most = 50;
        const std::size_t count = task.failed_elements.size();
        if (count > 0)
            append(text, {count, " of ", task.jobs, " elements failed, and left ",
                          count == 1 ? "a gap" : "gaps", ":\n"});
        for (std::size_t i = 0; const auto& [name, what] : task.failed_elements)
            if (i++ < most) append(text, {"  ", name, ": ", what, "\n"});
        if (count > most)
            append(text, {"  and ", count - most, " more, which `runs show` lists\n"});
    }

    void append_failures(std::string& text, std::span<const task_failure> failures) const {
        for (const task_failure& failure :
             failures.first(std::min(failures.size(), most_failures_shown))) {
            append(text, {"task `", failure.job, "` ", printable(failure.what), "\n"});
            if (failure.log.empty()) continue;
            append(text, {tail_of(failure.log, "  | "), failure.inputs});
            if (exists(failure.log))
                append(text, {"  the whole log is ", printable(failure.log), "\n"});
            std::vector<std::string> words = settings_.command;
            words.insert(words.begin() + 2, {"--only", failure.job});
            append(text, {"  to run it alone, in a debugger if you like:\n   ",
                          spell_command(words), "\n"});
        }
        if (failures.size() > most_failures_shown)
            append(text, {"and ", failures.size() - most_failures_shown,
                          " more of its elements failed\n"});
    }

    const pipeline_description& pipeline_;
    const run_settings& settings_;
    bool quiet_;
    bool live_;
    status_line line_;
    run_clock::time_point start_ = run_clock::now();
};

} // namespace stepbind::detail
