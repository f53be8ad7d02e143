// Saving and restoring the checkpoints of one call, for a pipeline's job or a lone step.
//
// A checkpoint only saves time. So one that cannot be saved or read never fails the step, and one
// that might not be this call's is never used.
#pragma once

#include <stepbind/runtime/checkpoints/folder.hpp>
#include <stepbind/runtime/checkpoints/lone_key.hpp>
#include <stepbind/runtime/checkpoints/regrowth.hpp>
#include <stepbind/runtime/digests/imports.hpp>
#include <stepbind/runtime/run/row_streaming.hpp>

namespace stepbind::detail {

class stored_checkpoint_keeper final : public checkpoint_keeper {
public:
    stored_checkpoint_keeper(const step_description& step, const request& asked,
                             const store_backend& values, const redactor& hidden)
        : step_(step), asked_(asked), rules_(*asked.checkpoints), hidden_(hidden),
          // The step may change its working folder.
          anchored_(values.keeps_files()
                        ? std::make_unique<directory_backend>(absolute(values.address()))
                        : nullptr),
          values_(anchored_ != nullptr ? *anchored_ : values),
          home_(rules_.store != nullptr ? *rules_.store : values_),
          root_(absolute(checkpoints_folder(home_))) {
        if (asked.hooks == nullptr) lone_.emplace(step, asked, values_, digests());
    }

    void save(value_ref value, const codec_set& codecs, std::string_view imports) override {
        try {
            auto draft = std::make_unique<checkpoint_draft>(made_folder(), asked_.durable);
            draft->listeners = &digests();
            const std::unique_ptr<value_writer> out = draft->create();
            saver(file_formats, with_rows(codecs)).save(value, *out);
            const staged_value staged = out->close();
            const std::string& list = list_of(imports);
            const std::string content = digests().digest_of_own(*staged.open());
            lone_ ? lone_->verify() : asked_.hooks->verify();
            draft->finish({digest_of_type(*value.type), staged.file, own_name_of(value),
                           digest({content, list}).text(), place().run, place().task, place().key},
                          list);
            release_earlier();
            latest_ = std::move(draft);
        } catch (...) {
            // It may be a shortage of disk that passes, so the next one is tried too.
            if (!std::exchange(is_warned_, true))
                say({"warning: a checkpoint was not saved: ", current_error().what()});
        }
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
            try {
                const checkpoint_record record = read_checkpoint_record(path);
                if (!may_take(record)) return {};
                box value = load(path, record, type, codecs);
                regrow(value.ref(), host);
                if (latest_ == nullptr) restored_ = path;
                if (latest_ == nullptr && !asked_.quiet) say({"going on from its checkpoint"});
                return value;
            } catch (...) {
                say({"warning: a checkpoint is not used: ", current_error().what()});
            }
        }
        return {};
    }

    void remove() override {
        if (!place_) return;
        release_earlier();
        sweep(folder());
        ::rmdir(folder().c_str());
    }

    std::string how_to_go_on() const override {
        if (!lone_ || (latest_ == nullptr && restored_.empty()) || rules_.called_as.empty())
            return {};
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
        const std::string path = folder();
        home_.work_folder();
        make_folders(path, asked_.durable);
        return path;
    }

    /// As results are: by default, only those of a pure step serve another run.
    bool may_take(const checkpoint_record& record) {
        if (record.run == place().run) return true;
        if (!rules_.force && !rules_.resume && !uses_cache(step_) && !rules_.called_as.empty())
            say({"warning: starting anew, as its step is not pure; to go on from the checkpoint "
                 "of an earlier run, stop it now and add --resume"});
        return !rules_.force && (rules_.resume || uses_cache(step_));
    }

    const std::string& list_of(std::string_view imports) {
        if (imports != import_report_) {
            import_list_ = list_imports(step_, imports, digests()).text();
            import_report_ = imports;
        }
        return import_list_;
    }

    box load(const std::string& path, const checkpoint_record& record, const schema& type,
             const codec_set& codecs) {
        if (record.type != digest_of_type(type)) fail({"it has another type"});
        const std::string imports_path = join(path, checkpoint_imports_file);
        const std::string imports =
            exists(imports_path) ? std::string(stored_file::open(imports_path)->bytes().view) : "";
        // A value with a codec may keep its path, and the step may write there.
        const std::string value_path = codecs.entries.empty()
                                           ? join(path, record.file)
                                           : private_copy(join(path, record.file));
        const std::shared_ptr<stored_value> value = stored_file::open(value_path);
        value->is_own = [] { return true; };
        if (digest({digests().identify(*value).digest, imports}).text() != record.digest)
            fail({"it is damaged"});
        if (const std::string change =
                imports.empty()
                    ? ""
                    : import_check(step_, digests()).what_changed(import_list::parse(imports));
            !change.empty())
            fail({change});
        value->own_name = record.name;
        kept_.push_back(value);
        return loader(file_formats, with_rows(codecs), kept_).load(type, *value);
    }

    std::string private_copy(const std::string& path) {
        const std::shared_ptr<workspace> folder = temporary_workspace();
        kept_.push_back(folder);
        const std::string copy = join(folder->path(), file_name_of(path));
        copy_tree(path, copy, [](const file_status&) { return false; });
        return copy;
    }

    /// A sweep would leave these where there are no locks.
    void release_earlier() {
        if (!restored_.empty()) remove_tree(std::exchange(restored_, {}));
        if (latest_ != nullptr) latest_->folder().keep(false);
        latest_.reset();
    }

    const step_description& step_;
    const request& asked_;
    const checkpoint_rules& rules_;
    const redactor& hidden_;
    std::unique_ptr<const store_backend> anchored_;
    const store_backend& values_;
    const store_backend& home_;
    std::string root_;
    std::optional<digester> digests_;
    std::optional<lone_key> lone_;
    std::optional<checkpoint_place> place_;
    std::unique_ptr<checkpoint_draft> latest_;
    std::string restored_; ///< The path of the one that the step went on from, while it is kept.
    std::string import_report_;
    std::string import_list_;
    keepalive kept_;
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
