// Saving and restoring the checkpoints of one call, for a pipeline's job or a lone step.
//
// A checkpoint only saves time. So one that cannot be saved, or is damaged, never fails the step,
// and one that might not be this call's is never used.
#pragma once

#include <stepbind/runtime/checkpoints/folder.hpp>
#include <stepbind/runtime/checkpoints/lone_key.hpp>
#include <stepbind/runtime/checkpoints/regrowth.hpp>
#include <stepbind/runtime/checkpoints/state_check.hpp>
#include <stepbind/runtime/digests/imports.hpp>
#include <stepbind/runtime/run/row_streaming.hpp>
#include <stepbind/runtime/store/anchored_store.hpp>

namespace stepbind::detail {

class stored_checkpoint_keeper final : public checkpoint_keeper {
public:
    stored_checkpoint_keeper(const step_description& step, const request& asked,
                             const store_backend& values, const redactor& hidden)
        : step_(step), asked_(asked), rules_(*asked.checkpoints), hidden_(hidden),
          anchored_(anchored(values)), home_(rules_.store != nullptr ? *rules_.store : values_),
          root_(absolute(checkpoints_folder(home_))) {
        if (asked.hooks == nullptr) lone_.emplace(step, asked, values_, digests());
    }

    void save(value_ref value, const codec_set& codecs, std::string_view imports) override {
        try {
            state_check().run(value);
        } catch (...) {
            rethrow_at(exit_code::usage, {"its checkpoint"});
        }
        std::unique_ptr<checkpoint_draft> draft;
        checkpoint_record record{digest_of_type(*value.type), {}, own_name_of(value)};
        const bool is_written = succeeds([&] {
            draft = std::make_unique<checkpoint_draft>(made_folder(), asked_.durable);
            draft->listeners = &digests();
            const std::unique_ptr<value_writer> out = draft->create();
            saver(file_formats, with_rows(codecs)).save(value, *out);
            const staged_value staged = out->close();
            record.file = staged.file;
            record.digest =
                digest({digests().digest_of_own(*staged.open()), list_of(imports)}).text();
            if (lone_) lone_->verify();
        });
        if (!is_written) return;
        // A job whose inputs have changed can store no result either, so that fails the step.
        if (!lone_) asked_.hooks->verify();
        succeeds([&] {
            record.run = place().run;
            record.task = place().task;
            record.key = place().key;
            draft->finish(record, list_of(imports));
            latest_ = std::move(draft);
            is_kept_ = true;
            remove_checkpoints(folder(), latest_->folder().path());
        });
    }

    box restore(const schema& type, const codec_set& codecs, step_host& host) override {
        name_list found;
        try {
            found = finished_checkpoints(folder());
        } catch (const error& cause) {
            is_warned_ = true;
            say({"warning: it gets no checkpoints: ", cause.what()});
        }
        for (const std::string& path : found) {
            const std::optional<checkpoint_record> record = checked_record(path, type);
            if (!record) continue;
            try {
                box value = load(path, *record, type, codecs);
                regrow(value.ref(), host);
                if (!std::exchange(is_kept_, true) && !asked_.quiet) say({going_on_notice});
                return value;
            } catch (...) {
                // It is whole, so starting anew would throw it away for what may be a full disk.
                if (!is_withdrawn(path))
                    restate(exit_code::failed,
                            {"its checkpoint cannot be restored: ", current_error().what(),
                             "; to start anew, pass --force"});
            }
        }
        return {};
    }

    void remove() override try {
        latest_.reset();
        if (place_) remove_checkpoints(folder());
    } catch (const error&) {
        return; // `gc` tries again.
    }

    std::string how_to_go_on() const override {
        if (!lone_ || !is_kept_ || rules_.called_as.empty()) return {};
        return concat(
            {"\nto go on from its checkpoint, run it again", !uses_cache(step_) ? " with --resume"
                                                             : rules_.force     ? " without --force"
                                                                                : ""});
    }

private:
    static std::string digest_of_type(const schema& type) {
        return digest({type.name, digest_of_structure(type)}).text();
    }

    static codec_set with_rows(codec_set codecs) {
        static const streamed_rows streaming;
        codecs.extras.rows = &streaming;
        return codecs;
    }

    void say(pieces what) const {
        report({asked_.label.empty() ? step_.name : asked_.label, ": ",
                printable(hidden_.hide(concat(what))), "\n"});
    }

    /// The cause may be a shortage of disk that passes, so the next checkpoint is tried too.
    bool succeeds(function_ref<void()> saving) try {
        saving();
        return true;
    } catch (...) {
        if (!std::exchange(is_warned_, true))
            say({"warning: a checkpoint was not saved: ", current_error().what()});
        return false;
    }

    digester& digests() {
        if (!digests_) digests_.emplace(home_, step_.name, digest_trust::only_own);
        return *digests_;
    }

    const checkpoint_place& place() {
        if (!place_)
            place_ = lone_ ? checkpoint_place{lone_->text(), unique_name()}
                           : asked_.hooks->place_of_checkpoints();
        return *place_;
    }

    std::string folder() { return join(root_, place().folder); }

    std::string made_folder() {
        if (latest_ != nullptr) return folder();
        home_.work_folder(); // This creates the store.
        make_folders(folder(), asked_.durable);
        return folder();
    }

    /// As results are: by default, only those of a pure step serve another run.
    bool may_take(const checkpoint_record& record) {
        if (record.run == place().run) return true;
        if (!rules_.force && !rules_.resume && !uses_cache(step_) && !rules_.called_as.empty())
            say({"warning: starting anew, as its step is not pure; only --resume goes on from the "
                 "checkpoint of an earlier run"});
        return !rules_.force && (rules_.resume || uses_cache(step_));
    }

    const std::string& list_of(std::string_view imports) {
        if (imports != import_report_) {
            import_list_ = list_imports(step_, imports, digests()).text();
            import_report_ = imports;
        }
        return import_list_;
    }

    /// An equal job that is running may replace one at any time.
    static bool is_withdrawn(const std::string& path) {
        return !exists(join(path, checkpoint_file));
    }

    /// Nothing unless the step may go on from the checkpoint at `path`.
    std::optional<checkpoint_record> checked_record(const std::string& path,
                                                    const schema& type) try {
        checkpoint_record record = read_checkpoint_record(path);
        if (!may_take(record)) return {};
        if (record.type != digest_of_type(type)) fail({"it has another type"});
        const std::string imports_path = join(path, checkpoint_imports_file);
        const std::string imports =
            exists(imports_path) ? std::string(stored_file::open(imports_path)->bytes().view) : "";
        const std::string content =
            digests().identify(*stored_file::open(join(path, record.file))).digest;
        if (digest({content, imports}).text() != record.digest) fail({"it is damaged"});
        if (imports.empty()) return record;
        const std::string change =
            import_check(step_, digests()).what_changed(import_list::parse(imports));
        if (!change.empty()) fail({change});
        return record;
    } catch (const shortage&) {
        throw;
    } catch (const error& cause) {
        if (!is_withdrawn(path)) say({"warning: a checkpoint is not used: ", cause.what()});
        return {};
    }

    box load(const std::string& path, const checkpoint_record& record, const schema& type,
             const codec_set& codecs) {
        // A value with a codec may keep its path, and the step may write there.
        const std::shared_ptr<stored_value> value =
            stored_file::open(codecs.entries.empty() ? join(path, record.file)
                                                     : private_copy(join(path, record.file)));
        value->is_own = [] { return true; };
        value->own_name = record.name;
        kept_.push_back(value);
        box loaded = loader(file_formats, with_rows(codecs), kept_).load(type, *value);
        if (is_withdrawn(path)) fail({"it was replaced"}); // A folder may then have lacked files.
        return loaded;
    }

    std::string private_copy(const std::string& path) {
        const std::shared_ptr<workspace> folder = temporary_workspace();
        kept_.push_back(folder);
        const std::string copy = join(folder->path(), file_name_of(path));
        copy_tree(path, copy);
        return copy;
    }

    const step_description& step_;
    const request& asked_;
    const checkpoint_rules& rules_;
    const redactor& hidden_;
    std::shared_ptr<const store_backend> anchored_;
    const store_backend& values_ = *anchored_;
    const store_backend& home_;
    std::string root_;
    std::optional<digester> digests_;
    std::optional<lone_key> lone_;
    std::optional<checkpoint_place> place_;
    std::unique_ptr<checkpoint_draft> latest_; ///< Its lock shows `gc` that the step is running.
    std::string import_report_;
    std::string import_list_;
    keepalive kept_;
    bool is_kept_ = false; ///< Whether it has saved one, or gone on from one.
    bool is_warned_ = false;
};

class stored_checkpoint_source final : public checkpoint_source {
public:
    std::unique_ptr<checkpoint_keeper> open(const step_description& step, const request& asked,
                                            const store_backend& values,
                                            const redactor& hidden) const override {
        return std::make_unique<stored_checkpoint_keeper>(step, asked, values, hidden);
    }
};

} // namespace stepbind::detail
