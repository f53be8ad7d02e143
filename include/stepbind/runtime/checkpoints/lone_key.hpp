// What stands for a job's key when a step runs alone. It is made only if the step asks for its
// checkpoints, since that reads every input.
#pragma once

#include <stepbind/runtime/digests/as_seen.hpp>
#include <stepbind/runtime/digests/declaration.hpp>
#include <stepbind/runtime/digests/named_files.hpp>

namespace stepbind::detail {

class lone_key {
public:
    /// To be made before any input is opened.
    lone_key(const step_description& step, const request& asked, const store_backend& values,
             digester& digests)
        : step_(step), asked_(asked), values_(values), digests_(digests) {
        try {
            note_surroundings();
            stamp_ = stamp_of_inputs();
        } catch (const error& cause) {
            fault_ = cause.what();
        }
    }

    /// Fails if no key can say what the step was given.
    std::string text() {
        if (!fault_.empty()) fail({fault_});
        digest all({digest_of_code(), variables_});
        for (const std::string& path : files_)
            all.add({identify_dependency(path, digests_).digest});
        for_each_port(step_, false, exit_code::bad_input,
                      [&](std::size_t i) { all.add({digest_of_port(step_.ports[i], ports_[i])}); });
        verify();
        return all.text();
    }

    void verify() {
        if (stamp_of_inputs() != stamp_) fail({"an input has changed since the step started"});
    }

private:
    static std::vector<port_argument> with_absolute_paths(std::vector<port_argument> ports) {
        for (port_argument& given : ports)
            for (value_address& at : given.addresses)
                if (at.is == value_address::form::path) at.where = absolute(at.where);
        return ports;
    }

    /// Fails for a pipe, since opening one would take it from the step.
    static bool is_there(const std::string& path) {
        const std::optional<file_status> status = status_of(path);
        if (status && !is_file_or_folder(*status))
            fail({cite(path), " can be read only once; give the step a file"});
        return status.has_value();
    }

    /// Null for an input that the store lacks.
    std::shared_ptr<stored_value> open(const value_address& at) const {
        if (at.is == value_address::form::path) is_there(at.where);
        return try_open_address(at, values_,
                                [&](const std::string& name) { return find_value(values_, name); });
    }

    std::string stamp_of_inputs() const {
        digest all;
        for (const std::string& path : files_) {
            if (!is_there(path)) continue;
            const std::shared_ptr<stored_file> file = open_dependency(path);
            all.add({path, survey(*file).changes()});
        }
        for_each_port(step_, false, exit_code::bad_input, [&](std::size_t i) {
            for (const value_address& at : ports_[i].addresses) {
                const std::shared_ptr<stored_value> value = at.is_inline() ? nullptr : open(at);
                if (const auto* file = dynamic_cast<const stored_file*>(value.get())) {
                    const survey files(*file);
                    all.add({survey::edits_of(files.entries)});
                } else {
                    all.add({value != nullptr ? value->lasting_id() : ""});
                }
            }
        });
        return all.text();
    }

    /// The step may change its variables and its working folder before it asks.
    void note_surroundings() {
        for (const dependency& file : find_dependencies(step_)) files_.push_back(file.path);
        for (const std::string_view name : step_.variables) variables_ += digest_of_variable(name);
        for_each_port(step_, false, exit_code::bad_input, [&](std::size_t i) {
            if (!names_files(step_, step_.ports[i])) return;
            parameter_paths named(step_);
            named_files::add_paths(named, step_.ports[i], ports_[i], values_);
            for (const std::string& path : named.paths)
                if (!path.empty() && path != "/dev/null") files_.push_back(absolute(path));
        });
    }

    std::string digest_of_code() const {
        program_code program(asked_.checkpoints->called_as, digests_);
        digest all({digest_of_declaration(step_, {}, structures_of(step_))});
        // `run_cli` has one step of each name, but `sb::run` may be given any number.
        const bool is_named = !asked_.checkpoints->called_as.empty();
        const auto place_of = [&](const void* pointer) {
            return pointer == nullptr || is_named ? "none" : program.place_of(pointer);
        };
        const std::string holder = place_of(step_.origin.holder);
        if (holder.empty())
            fail({"its step holds data, and is made while the program runs; declare it as a "
                  "constexpr variable at namespace scope"});
        // Where modules have no known addresses, a function goes by its distance from one of ours.
        const auto place_of_code = [&](const void* pointer) {
            const std::string place = place_of(pointer);
            return !place.empty() ? place
                                  : concat({reinterpret_cast<std::uintptr_t>(pointer) -
                                            reinterpret_cast<std::uintptr_t>(&is_there)});
        };
        if (!step_.options.version.empty())
            return all
                .add({step_.options.owner.empty() ? program.name() : step_.options.owner, holder})
                .text();
        return all
            .add({program.identify().digest, holder, place_of_code(step_.origin.function),
                  place_of_code(reinterpret_cast<const void*>(step_.call))})
            .text();
    }

    std::string digest_of_port(const port_description& port, const port_argument& given) const {
        if (port.is_secret) return {};
        if (!given.is_given() || given.is_inline())
            return to_json(settled_json(port, given, parse_inline(port, given).ref()));
        digest all({static_cast<int>(given.collection)});
        for (value_address at : given.addresses) {
            if (const std::shared_ptr<stored_value> value = open(at)) {
                at.digest = digests_.identify(*value).digest;
                if (at.name.empty()) at.name = file_name_of(value->label);
            }
            all.add({digest_as_seen(port, at), spell_extents(at.index)});
        }
        return all.text();
    }

    const step_description& step_;
    const request& asked_;
    const store_backend& values_;
    digester& digests_;
    std::vector<port_argument> ports_ = with_absolute_paths(asked_.ports);
    std::string stamp_;
    name_list files_; ///< Those that it reads beside its inputs.
    std::string variables_;
    std::string fault_; ///< Why there can be no key.
};

} // namespace stepbind::detail
