// Giving a finished pipeline's outputs their names, all in one commit.
#pragma once

#include <stepbind/runtime/engine/planning/former_outputs.hpp>
#include <stepbind/runtime/engine/planning/wire_values.hpp>
#include <stepbind/runtime/engine/publishing/collected.hpp>
#include <stepbind/runtime/engine/publishing/link_guard.hpp>
#include <stepbind/runtime/records/listings.hpp>
#include <stepbind/runtime/run/serve.hpp>
#include <stepbind/runtime/store/nameless_staging.hpp>

namespace stepbind::detail {

inline void check_published_paths(const pipeline_description& pipeline, request asked,
                                  const store_backend& values, bool looks_at_lists) {
    for (std::size_t i = pipeline.input_count(); i < pipeline.ports.size(); ++i) {
        const wire& from = pipeline.published(i);
        const port_description& port = pipeline.ports[i];
        value_address& to = asked.ports[i].addresses[0];
        if (from.many == collection::none || to.is != value_address::form::path) continue;
        const std::string wanted = to.format = format_of(to.where);
        const std::string_view format = collected_format(port, from);
        const bool names_its_parts = format == "parts" && wanted == "parquet" &&
                                     saved_format(*port.type, port.entries) == wanted;
        const bool is_wrong =
            file_formats.knows(wanted)
                ? wanted != format
                : promises_a_format(wanted) && (format == "parts" || misleads(wanted, format));
        if (is_wrong && !names_its_parts)
            fail(exit_code::usage, {port.label(), ": the results of a map cannot be saved as ",
                                    cite(to.where), "; their format is ", format});
    }
    output_checks(pipeline, asked, values).run(looks_at_lists);
}

/// For before a run, so that no task's work is in vain. It leaves a look at each file of a list to
/// the commit, which a run that changes nothing does not reach.
inline void check_outputs(const pipeline_description& pipeline, const request& asked,
                          const store_backend& values) try {
    check_published_paths(pipeline, asked, values, false);
} catch (...) {
    rethrow_at({pipeline.name});
}

inline document load_brief(const port_description& port, const value_address& at,
                           const store_backend& values, digester& digests) {
    keepalive kept;
    const box loaded = loader(file_formats, port.codecs, kept)
                           .load(*port.type, *open_unchanged(at, values, digests));
    return to_document(loaded.ref());
}

/// Whether a run that was `given` its inputs read the value at `to`, as the input that has the name
/// of `output`.
inline bool is_also_input(const pipeline_description& pipeline,
                          std::span<const port_argument> given, std::size_t output,
                          const value_address& to, const store_backend& values) {
    const std::size_t input = pipeline.find(pipeline.ports[output].name, false);
    if (input == pipeline.ports.size() || pipeline.ports[input].role != port_role::input)
        return false;
    const auto files_at = [&](const value_address& at) {
        return at.is == value_address::form::stored ? values.files_in_the_way(at.where, false)
                                                    : std::vector{at.where};
    };
    for (const value_address& from : given[input].addresses) {
        if (from.is_inline()) continue;
        if (from.is == to.is && from.where == to.where) return true;
        for (const std::string& read : files_at(from))
            for (const std::string& stored : files_at(to))
                if (is_within(real_path(read), real_path(stored))) return true;
    }
    return false;
}

/// For each of a pipeline's ports.
struct published_outputs {
    std::vector<saved_output> saved{};
    std::vector<std::optional<content_record>> contents{};
};

/// Gives stored values the names, or the paths, that a request has for a pipeline's outputs.
class publication {
public:
    /// `sources` has an entry for each port. An output whose entry is not given is left alone. One
    /// whose entry is inline is from a task that was skipped, and its earlier value goes.
    publication(const pipeline_description& pipeline, request asked,
                std::vector<wire_value> sources, const store_backend& values, digester& digests)
        : pipeline_(pipeline), asked_(std::move(asked)), sources_(std::move(sources)),
          values_(values), digests_(digests), saved_(pipeline.ports.size()) {
        for (std::size_t i = pipeline.input_count(); i < sources_.size(); ++i) {
            if (!sources_[i].is_given() ||
                (sources_[i].is_inline() &&
                 is_also_input(pipeline, asked_.ports, i, target(i), values)))
                asked_.ports[i] = port_argument::to(value_address::form::json, {});
            else if (sources_[i].is_inline())
                asked_.ports[i].addresses[0].is_removed = true;
            else
                outputs_.push_back(i);
        }
    }

    published_outputs publish() && try {
        for_each([&](std::size_t i) {
            questions_[i] = question_about(i);
            if (sources_[i].collection == collection::none && is_brief(*pipeline_.ports[i].type))
                saved_[i].value =
                    load_brief(pipeline_.ports[i], sources_[i].at(0), values_, digests_);
        });
        if (is_done_already()) return {std::move(saved_), std::move(contents_)};
        commit();
        for (const std::size_t i : outputs_)
            if (target(i).is == value_address::form::stored)
                vouch_for(target(i), values_, digests_);
        return {std::move(saved_), std::move(contents_)};
    } catch (...) {
        rethrow_at({pipeline_.name});
    }

    /// Whether `named`, which the store has under an output's name, is what would be published.
    bool is_up_to_date(std::size_t i, stored_value& named) const {
        if (!std::ranges::binary_search(outputs_, i)) return !target(i).is_removed;
        const std::string found = digests_.identify(named).digest;
        if (found == digests_.remembered.recall(question_about(i), false)) return true;
        if (!values_.keeps_files()) return false;
        if (sources_[i].collection == collection::none) return found == sources_[i].at(0).digest;
        nameless_staging copies(temporary_root());
        const std::unique_ptr<value_writer> out = copies.create();
        write(i, *out);
        return found == digests_.digest_of_own(*out->close().open());
    }

private:
    void for_each(function_ref<void(std::size_t)> visit) const {
        for_each_port(pipeline_, true, exit_code::not_stored, [&](std::size_t i) {
            if (std::binary_search(outputs_.begin(), outputs_.end(), i)) visit(i);
        });
    }

    const value_address& target(std::size_t i) const { return asked_.ports[i].addresses[0]; }

    /// What the digest of this output is remembered by, once it is published.
    std::string question_about(std::size_t i) const {
        digest question({"published", target(i).where, type_of_port(pipeline_, i),
                         asked_.durable ? "durable" : ""});
        for (std::size_t j = 0; j < sources_[i].count; ++j) {
            const value_address at = sources_[i].at(j);
            question.add({at.digest, spell_extents(at.index), at.location, at.name, at.label});
            // A result that has become private is published anew.
            if (digests_.saw_private() && digests_.was_private(at.digest))
                question.add({"private"});
        }
        return question.text();
    }

    /// Whether every output already has this value in the store, so that nothing need be written.
    bool is_done_already() try {
        std::vector<std::shared_ptr<stored_value>> named(saved_.size());
        for (std::size_t i = pipeline_.input_count(); i < named.size(); ++i)
            if (target(i).is_removed && (target(i).is == value_address::form::path ||
                                         find_value(values_, target(i).where) != nullptr))
                return false;
        for (const std::size_t i : outputs_)
            if (target(i).is != value_address::form::stored ||
                digests_.remembered.recall(questions_[i], false).empty())
                return false;
        values_.read([&](finder find) {
            for (const std::size_t i : outputs_) named[i] = find(target(i).where);
        });
        for (const std::size_t i : outputs_) {
            const std::string wanted = digests_.remembered.recall(questions_[i], false);
            // Its note must lead `why` to this run's results, even if others gave the same bytes.
            if (named[i] == nullptr || digests_.identify(*named[i]).digest != wanted ||
                values_.results_under(target(i).where).value_or(sources_[i].results) !=
                    sources_[i].results)
                return false;
            if (is_more_readable(*named[i], sources_[i])) return false;
            saved_[i].where = named[i]->label;
            note_content(i, *named[i], wanted);
        }
        return true;
    } catch (const error&) {
        return false;
    }

    /// Whether the result has become more private since it was published.
    bool is_more_readable(const stored_value& named, const wire_value& source) const {
        const auto readers_of = [](const stored_value& value) {
            const auto* file = dynamic_cast<const stored_file*>(&value);
            return file != nullptr ? status_of(file->file()).st_mode & 044 : 0;
        };
        return source.collection == collection::none &&
               (readers_of(named) & ~readers_of(*open_address(source.at(0), values_))) != 0;
    }

    void commit() {
        // Removing a name takes more files away than storing it does.
        check_published_paths(pipeline_, asked_, values_, true);
        destinations targets(pipeline_, asked_, values_);
        targets.for_each([&](std::size_t i) {
            if (target(i).is_removed) targets.of(i)->remove(target(i).where);
        });
        for_each([&](std::size_t i) {
            // Another engine's output at a path is neither remembered nor recorded.
            const bool needs_digest =
                target(i).is == value_address::form::stored || !sources_[i].results.empty();
            const std::string edits = edit_stamp_of(sources_[i]);
            if (needs_digest) targets.of(i)->listeners = &digests_;
            const std::unique_ptr<value_writer> out = targets.of(i)->create();
            const bool is_verbatim = write(i, *out);
            check_extension(target(i), out->inner_format, out->format);
            staged_value staged = out->close();
            staged.type = describe_published(pipeline_, i, pipeline_.ports[i]);
            staged.publisher = pipeline_.name;
            staged.results = sources_[i].results;
            if (!edits.empty() && edit_stamp_of(sources_[i]) != edits)
                refuse_changed("its task's result");
            if (needs_digest) note_staged(i, *staged.open(), is_verbatim);
            saved_[i].where = targets.of(i)->assign(target(i).where, staged);
        });
        targets.commit();
    }

    void note_staged(std::size_t i, stored_value& value, bool is_verbatim) {
        const std::string made =
            is_verbatim ? sources_[i].at(0).digest : digests_.digest_of_own(value);
        if (target(i).is == value_address::form::stored)
            digests_.remembered.remember(questions_[i], made);
        // Listing the source reads nothing again, even if it was copied.
        note_content(
            i, is_verbatim && value.is_folder() ? *open_address(sources_[i].at(0), values_) : value,
            made);
    }

    void note_content(std::size_t i, stored_value& value, const std::string& digest) {
        if (!sources_[i].results.empty())
            contents_[i] = record_content(value, digest, values_, digests_);
    }

    /// Shows whether a file was edited while it was copied, without reading it again. Empty if
    /// there is no file.
    std::string edit_stamp_of(const wire_value& source) const try {
        std::string all;
        for (std::size_t i = 0; i < source.count && values_.keeps_files(); ++i)
            if (const value_address at = source.at(i); !at.packed && !at.is_inline()) {
                const std::shared_ptr<stored_value> value = open_address(at, values_);
                if (const auto* file = dynamic_cast<const stored_file*>(value.get()))
                    all = digest({all, survey::edits_of(survey(*file).entries)}).text();
            }
        return all;
    } catch (const error& cause) {
        restate(exit_code::bad_input, {cause.what()});
    }

    /// True if the output is its source as it is, and so has the same digest.
    bool write(std::size_t i, value_writer& out) const {
        const port_description& port = pipeline_.ports[i];
        const link_guard links(values_, target(i));
        value_opener results(values_, digests_);
        const auto open = [&](const value_address& at) { return links.vetted(results.open(at)); };
        if (sources_[i].collection != collection::none) {
            write_collected(sources_[i], collected_form_of(port, pipeline_.published(i)), open,
                            out);
            return false;
        }
        const std::shared_ptr<stored_value> value = open(sources_[i].at(0));
        const std::string wanted = wanted_format(port, target(i));
        const bool converts =
            (wanted.ends_with(".gz") || (file_formats.knows(wanted) && wanted != value->format)) &&
            file_formats.can_load(*port.type, port.entries, value->format) &&
            !saved_format(*port.type, port.entries).empty();
        if (!converts) {
            out.adopt(*value);
            return values_.keeps_files();
        }
        keepalive kept;
        const box loaded = loader(file_formats, port.codecs, kept).load(*port.type, *value);
        saver(file_formats, port.codecs).save(loaded.ref(), out, wanted);
        return false;
    }

    const pipeline_description& pipeline_;
    request asked_;
    std::vector<wire_value> sources_;
    const store_backend& values_;
    digester& digests_;
    std::vector<std::size_t> outputs_;
    std::vector<saved_output> saved_;
    std::vector<std::optional<content_record>> contents_{saved_.size()};
    name_list questions_ = name_list(saved_.size());
};

/// The sources for a `publication` of all of a pipeline's outputs.
inline std::vector<wire_value> published_values(wire_values& wires) {
    const pipeline_description& pipeline = wires.pipeline;
    std::vector<wire_value> sources(pipeline.ports.size());
    for (std::size_t i = pipeline.input_count(); i < sources.size(); ++i) {
        sources[i] = wires.resolve(pipeline.published(i),
                                   collected_as(pipeline.ports[i], pipeline.published(i)));
        sources[i].results = wires.results_of(pipeline.published(i).node);
        if (sources[i].count == 0 || !sources[i].at(0).digest.empty() ||
            pipeline.published(i).has_gaps)
            continue;
        port_argument handed = sources[i].as_argument(); // Another engine's files have no digests.
        for (value_address& at : handed.addresses) at = wires.identified(std::move(at));
        sources[i] = std::move(handed);
    }
    return sources;
}

/// Publishes a run whose tasks all have their results.
inline published_outputs publish(wire_values& wires, const request& asked) {
    published_outputs outputs =
        publication(wires.pipeline, asked, published_values(wires), wires.values, wires.digests)
            .publish();
    try {
        former_outputs(wires.pipeline, wires.values, wires.digests).displace(asked);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {wires.pipeline.name, ": moving a former output aside"});
    }
    return outputs;
}

} // namespace stepbind::detail
