// Giving a finished pipeline's outputs their names, all in one commit.
#pragma once

#include <stepbind/runtime/engine/planning/former_outputs.hpp>
#include <stepbind/runtime/engine/planning/wire_values.hpp>
#include <stepbind/runtime/engine/publishing/collected.hpp>
#include <stepbind/runtime/engine/publishing/link_guard.hpp>
#include <stepbind/runtime/run/serve.hpp>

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

/// Gives stored values the names, or the paths, that a request has for a pipeline's outputs.
class publication {
public:
    /// `sources` has an entry for each port. An output whose entry is not given is left alone. One
    /// whose entry is inline is from a task that was skipped, and its earlier value goes.
    publication(const pipeline_description& pipeline, request asked,
                std::vector<port_argument> sources, const store_backend& values, digester& digests)
        : pipeline_(pipeline), asked_(std::move(asked)), sources_(std::move(sources)),
          values_(values), digests_(digests), saved_(pipeline.ports.size()) {
        for (std::size_t i = pipeline.input_count(); i < sources_.size(); ++i) {
            if (!sources_[i].is_given() || (sources_[i].is_inline() && is_also_input(i)))
                asked_.ports[i] = port_argument::to(value_address::form::json, {});
            else if (sources_[i].is_inline())
                asked_.ports[i].addresses[0].is_removed = true;
            else
                outputs_.push_back(i);
        }
    }

    std::vector<saved_output> publish() && try {
        for_each([&](std::size_t i) {
            if (sources_[i].collection == collection::none && is_brief(*pipeline_.ports[i].type))
                saved_[i].value =
                    load_brief(pipeline_.ports[i], sources_[i].addresses[0], values_, digests_);
        });
        if (is_done_already()) return std::move(saved_);
        commit();
        for (const std::size_t i : outputs_)
            if (target(i).is == value_address::form::key) vouch_for(target(i), values_, digests_);
        return std::move(saved_);
    } catch (...) {
        rethrow_at({pipeline_.name});
    }

private:
    void for_each(function_ref<void(std::size_t)> visit) const {
        for_each_port(pipeline_, true, exit_code::not_stored, [&](std::size_t i) {
            if (std::binary_search(outputs_.begin(), outputs_.end(), i)) visit(i);
        });
    }

    const value_address& target(std::size_t i) const { return asked_.ports[i].addresses[0]; }

    /// Whether the run read this output's earlier value, as the input of the same name.
    bool is_also_input(std::size_t i) const {
        const std::size_t input = pipeline_.find(pipeline_.ports[i].name, false);
        if (input == sources_.size() || pipeline_.ports[input].role != port_role::input)
            return false;
        const auto files_at = [&](const value_address& at) {
            return at.is == value_address::form::key ? values_.files_in_the_way(at.where, false)
                                                     : std::vector{at.where};
        };
        for (const value_address& from : asked_.ports[input].addresses) {
            if (from.is_inline()) continue;
            if (from.is == target(i).is && from.where == target(i).where) return true;
            for (const std::string& read : files_at(from))
                for (const std::string& stored : files_at(target(i)))
                    if (is_within(real_path(read), real_path(stored))) return true;
        }
        return false;
    }

    /// The key under which the known digests remember what publishing this output produced.
    std::string question_about(std::size_t i) const {
        digest question({"published", target(i).where, type_of_port(pipeline_, i),
                         asked_.durable ? "durable" : ""});
        for (const value_address& at : sources_[i].addresses)
            question.add({at.digest, spell_extents(at.index), at.location, at.name, at.label});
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
            if (target(i).is != value_address::form::key ||
                digests_.known.recall(question_about(i), false).empty())
                return false;
        values_.read([&](finder find) {
            for (const std::size_t i : outputs_) named[i] = find(target(i).where);
        });
        for (const std::size_t i : outputs_) {
            if (named[i] == nullptr || digests_.identify(*named[i]).digest !=
                                           digests_.known.recall(question_about(i), false))
                return false;
            if (is_more_readable(*named[i], sources_[i])) return false;
            saved_[i].where = named[i]->label;
        }
        return true;
    } catch (const error&) {
        return false;
    }

    /// Whether the result has become more private since it was published.
    bool is_more_readable(const stored_value& named, const port_argument& source) const {
        const auto readers_of = [](const stored_value& value) {
            const auto* file = dynamic_cast<const stored_file*>(&value);
            return file != nullptr ? status_of(file->file()).st_mode & 044 : 0;
        };
        return source.collection == collection::none &&
               (readers_of(named) & ~readers_of(*open_address(source.addresses[0], values_))) != 0;
    }

    void commit() {
        // Removing a name takes more files away than storing it does.
        check_published_paths(pipeline_, asked_, values_, true);
        destinations targets(pipeline_, asked_, values_);
        targets.for_each([&](std::size_t i) {
            if (target(i).is_removed) targets.of(i)->remove(target(i).where);
        });
        for_each([&](std::size_t i) {
            const std::unique_ptr<value_writer> out = targets.of(i)->create();
            write(i, *out);
            check_extension(target(i), out->inner_format, out->format);
            staged_value staged = out->close();
            staged.type = describe_published(pipeline_, i, pipeline_.ports[i]);
            staged.publisher = pipeline_.name;
            for (const value_address& at : sources_[i].addresses) require_still(at);
            if (target(i).is == value_address::form::key)
                digests_.known.remember(question_about(i), digests_.digest_of_own(*staged.open()));
            saved_[i].where = targets.of(i)->assign(target(i).where, staged);
        });
        targets.commit();
    }

    /// It may have been edited, or dropped from the cache, while it was being copied.
    void require_still(const value_address& at) const {
        try {
            if (digests_.digest_of_own(*open_address(at, values_)) == at.digest) return;
        } catch (const error& cause) {
            restate(exit_code::bad_input, {cause.what()});
        }
        refuse_changed(printable(at.where));
    }

    void write(std::size_t i, value_writer& out) const {
        const port_description& port = pipeline_.ports[i];
        const link_guard links(values_, target(i));
        const auto open = [&](const value_address& at) {
            return links.vetted(at, open_unchanged(at, values_, digests_));
        };
        if (sources_[i].collection != collection::none)
            return write_collected(sources_[i], port, pipeline_.published(i), values_, open, out);
        const std::shared_ptr<stored_value> value = open(sources_[i].addresses[0]);
        const std::string wanted = wanted_format(port, target(i));
        const bool converts =
            (wanted.ends_with(".gz") || (file_formats.knows(wanted) && wanted != value->format)) &&
            file_formats.can_load(*port.type, port.entries, value->format) &&
            !saved_format(*port.type, port.entries).empty();
        if (!converts) return out.adopt(*value);
        keepalive kept;
        const box loaded = loader(file_formats, port.codecs, kept).load(*port.type, *value);
        saver(file_formats, port.codecs).save(loaded.ref(), out, wanted);
    }

    const pipeline_description& pipeline_;
    request asked_;
    std::vector<port_argument> sources_;
    const store_backend& values_;
    digester& digests_;
    std::vector<std::size_t> outputs_;
    std::vector<saved_output> saved_;
};

/// The sources for a `publication` of all of a pipeline's outputs.
inline std::vector<port_argument> published_values(wire_values& wires) {
    const pipeline_description& pipeline = wires.pipeline;
    std::vector<port_argument> sources(pipeline.ports.size());
    for (std::size_t i = pipeline.input_count(); i < sources.size(); ++i) {
        sources[i] = wires.resolve(pipeline.published(i),
                                   collected_as(pipeline.ports[i], pipeline.published(i)));
        for (value_address& at : sources[i].addresses) at = wires.identified(std::move(at));
    }
    return sources;
}

/// Publishes a run whose tasks all have their results.
inline std::vector<saved_output> publish(wire_values& wires, const request& asked) {
    std::vector<saved_output> saved =
        publication(wires.pipeline, asked, published_values(wires), wires.values, wires.digests)
            .publish();
    try {
        former_outputs(wires.pipeline, wires.values, wires.digests).displace(asked);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {wires.pipeline.name, ": moving a former output aside"});
    }
    return saved;
}

} // namespace stepbind::detail
