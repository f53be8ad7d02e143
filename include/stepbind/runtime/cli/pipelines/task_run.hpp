// `task run`: a worker, or with `--supervise`, a supervisor. docs/engines.md describes both.
#pragma once

#include <stepbind/runtime/cli/pipelines/options.hpp>
#include <stepbind/runtime/cli/task.hpp>
#include <stepbind/runtime/engine/running/job_caller.hpp>
#include <stepbind/runtime/engine/running/process_launcher.hpp>

namespace stepbind::detail {

/// For `--queued`: the jobs end at an empty line. Standard input stays open after that, and its end
/// is a request to stop.
inline std::string receive_jobs(std::string_view token) {
    // A scheduler carries the two streams apart, which would put the marks out of order.
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    mark_writer(token).ready();
    const int input = ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    ::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO);
    const auto read_more = [input](std::string& text) {
        char bytes[4096];
        const ssize_t got = retrying([&] { return ::read(input, bytes, sizeof bytes); });
        text.append(bytes, static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
        return got > 0;
    };
    std::string text;
    while (!text.ends_with("\n\n"))
        if (!read_more(text)) fail({"stopped on request; nothing was stored"});
    std::thread([read_more] {
        for (std::string unused; read_more(unused);) unused.clear();
        ::kill(::getpgrp() == ::getpid() ? 0 : ::getpid(), SIGTERM);
    }).detach();
    return text;
}

/// The jobs on standard input, and the step and the store that the first one names.
class job_feed {
public:
    job_reader reader;
    job next;
    std::shared_ptr<const store_backend> values;

    job_feed(const program& self, const arguments& given)
        : text_(given.has("queued") ? receive_jobs(given.value("marks"))
                                    : read_to_end(STDIN_FILENO, "the job")),
          rest_(trim(text_)), has_store_(given.has("store")) {
        const bool is_batch = given.has("marks") || given.has("supervise");
        next = reader.read(is_batch ? take_until(rest_, '\n') : std::exchange(rest_, {}));
        first_ = reader.common;
        const entry_point& entry = find_pipeline(self, first_.pipeline);
        if (given.has("parent")) die_with(static_cast<pid_t>(given.count("parent", 0)));
        // `--store` wins, since a worker may reach the store by another path or socket.
        if (first_.store.empty() && !has_store_)
            bad_usage({next.name, ": the job cannot name its store, whose path is not UTF-8; ",
                       "pass --store"});
        values = self.open_store(given, first_.store);
        // Only this task's step is described, so that a job costs the same in a pipeline of any
        // size.
        one_task_ = entry.graph(first_.task);
        require_own_job(first_.task != every_task && one_task_.steps.size() == 1);
    }

    const step_description& step() const { return one_task_.steps[0]; }
    bool is_last() const { return rest_.empty(); }
    void advance() { next = reader.read(take_until(rest_, '\n')); }

    void require_same_task() const {
        require_own_job(reader.common.task == first_.task &&
                        reader.common.pipeline == first_.pipeline);
        if (!has_store_ && reader.common.store != first_.store)
            bad_usage({next.name, ": the job was planned for the store ", reader.common.store,
                       ", and the first of its batch for ", first_.store,
                       "; run each store's jobs in a batch of their own"});
    }

private:
    std::string text_;
    std::string_view rest_;
    bool has_store_;
    job_common first_;
    pipeline_description one_task_;
};

/// The last job's failure is that of the process.
inline void work_through(job_feed& jobs, const program& self, const arguments& given) {
    std::optional<mark_writer> marks;
    if (given.has("marks")) marks.emplace(given.value("marks"));
    std::optional<job_caller> caller;
    for (;; jobs.advance()) {
        exit_code code = exit_code::done;
        try {
            if (caller && jobs.reader.is_new_common) caller->finish();
            if (jobs.reader.is_new_common) caller.reset();
            jobs.require_same_task();
            if (!caller)
                caller.emplace(jobs.step(), jobs.reader.common, *jobs.values, self.called_as, false,
                               marks ? &*marks : nullptr);
            caller->run(jobs.next);
        } catch (const error& cause) {
            if (marks && caller && jobs.reader.common.allows_failures)
                marks->blame(caller->is_elements_fault(cause), cause.what());
            if (jobs.is_last() || signal_flags.stop != 0) throw;
            marks->restore_streams();
            report({printable(cause.what()), "\n"});
            code = cause.code();
        }
        if (jobs.is_last()) return caller->finish();
        signal_flags.listening = false;
        marks->end(code);
    }
}

/// One entry in the answer of `task run --supervise`.
struct job_report {
    std::string name{};
    unsigned attempts = 0;
    int exit_code = 1;
    std::optional<std::string> failure = "was stopped";
    std::string log{};                ///< Its last lines, if it failed.
    std::optional<std::string> gap{}; ///< What happened, if it failed and may leave a gap.
};

class report_collector final : public batch_listener {
public:
    std::vector<job_report> reports;

    report_collector(const batch& jobs, const store_backend& values)
        : logs_(logs_folder(values, jobs.common.home)) {
        for (const job& one : jobs.jobs) {
            if (!places_.emplace(one.position, reports.size()).second)
                bad_usage({one.name, ": the job is in its batch twice"});
            reports.push_back({one.name});
        }
    }

    void on_attempt(const job& one, const attempt& ended) override {
        job_report& entry = reports[places_.at(one.position)];
        ++entry.attempts;
        entry.exit_code = static_cast<int>(ended.code);
        entry.failure = ended.is == attempt::outcome::done ? std::nullopt
                                                           : std::optional(printable(ended.what));
        entry.gap = ended.gap;
        entry.log = entry.failure ? tail_of(join(logs_, one.log)) : "";
    }

private:
    std::string logs_;
    std::map<std::size_t, std::size_t> places_; ///< In `reports`, by a job's position in its map.
};

inline void supervise(job_feed& jobs, const program& self) {
    batch all{jobs.reader.common, {jobs.next}};
    while (!jobs.is_last()) {
        jobs.advance();
        if (jobs.reader.is_new_common)
            bad_usage({jobs.next.name, ": a supervised batch takes the jobs of one plan"});
        all.jobs.push_back(jobs.next);
    }
    redactor hidden;
    digester digests(*jobs.values, all.common.pipeline, digest_trust::only_own);
    const std::vector<port_argument> shared = common_arguments(all.common, *jobs.values, digests);
    const std::vector<port_description>& ports = jobs.step().ports;
    require_own_job(shared.size() == ports.size());
    for (std::size_t i = 0; i < ports.size(); ++i)
        if (!is_output(ports[i].role)) hidden.add(ports[i], shared[i]);
    for (const job& one : all.jobs)
        for (std::size_t i = 0; i < one.elements.size(); ++i)
            hidden.add(ports.at(all.common.mapped_ports.at(i)), {{one.elements[i]}});
    hidden.read_secrets();

    report_collector collector(all, *jobs.values);
    process_launcher children(*jobs.values, hidden, self.called_as);
    children.launch(std::move(all), collector);
    children.wait_for_all();
    print(json_of(collector.reports) + '\n');
}

inline void task_run_command(const program& self, word_list rest) {
    arguments given(rest, engine_options);
    given.expect_end();
    // So that a log is in order, and outlasts a crash.
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    job_feed jobs(self, given);
    given.has("supervise") ? supervise(jobs, self) : work_through(jobs, self, given);
}

} // namespace stepbind::detail
