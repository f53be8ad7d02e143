// Builds a pipeline's graph and notes its first mistake. It does not depend on the steps' types, so
// checking many tasks costs the compiler only the interpretation of these loops.
#pragma once

#include <stepbind/core/on_demand.hpp>
#include <stepbind/graph/description.hpp>
#include <stepbind/graph/task_name.hpp>

namespace stepbind::detail {

/// The part of a pipeline that exists in the compiler too.
struct graph_data {
    std::vector<checked_port> inputs;
    std::vector<task_node> tasks;
    std::vector<link> links;
    std::vector<std::vector<wire>> gatherings;
    std::vector<ordering> orderings;
    std::vector<named_wire> outputs;
};

/// What wiring a pipeline at run time leaves.
struct pipeline_recording : interface {
    graph_data graph{};
    std::vector<std::string> task_names{};
    std::vector<step_description> steps{};
    std::vector<kept_literal> literals{};
    std::vector<std::shared_ptr<const void>> step_copies{};
};

/// A set of hashes. A list would make checking a pipeline quadratic.
template <class = on_demand>
class hash_set {
public:
    /// False if `hash` was there already.
    constexpr bool insert(std::uint64_t hash) {
        std::uint32_t& first = buckets_[hash % std::size(buckets_)];
        for (std::uint32_t next = first; next != 0; next = entries_[next - 1].next)
            if (entries_[next - 1].hash == hash) return false;
        entries_.push_back({hash, first});
        first = static_cast<std::uint32_t>(entries_.size());
        return true;
    }

private:
    struct entry {
        std::uint64_t hash;
        std::uint32_t next;
    };
    std::uint32_t buckets_[251]{};
    std::vector<entry> entries_;
};

/// The pipeline whose lambda is running: the outermost, or one that is a task of another.
struct wiring_scope {
    task_name name;
    std::uint64_t hash = empty_hash;
    bool nested = false;
    std::span<const named_wire> arguments{};
    std::vector<checked_port> declared{};
    std::vector<named_wire> outputs{};
    wiring_scope* outer = nullptr;
};

template <class = on_demand>
class wiring {
public:
    graph_data graph;
    sentence fault;
    bool silenced = false; ///< It uses something that was refused already.
    bool skims = false;    ///< One task's step is being looked up, and nothing is wired.
    wiring_scope* scope;
    std::vector<std::vector<named_wire>> nested_outputs; ///< Of each pipeline that is a task.

    constexpr wiring(std::string_view pipeline, wiring_scope& outermost)
        : scope(&outermost), pipeline_(pipeline) {
        if (!is_valid_name(pipeline)) refuse(sentence() << "the name is invalid; " << name_rule);
    }

    constexpr void refuse(const sentence& why) {
        if (fault.empty()) (fault = about("pipeline", pipeline_)) << why.view();
    }
    constexpr void refuse(const task_name& task, const sentence& why) {
        sentence text;
        task.spell(text << "task `") << "`: " << why.view();
        refuse(task.line() > 0 ? text << " (line " << task.line() << ")" : text);
    }
    constexpr void refuse(const task_name& task, const checked_port& port, const sentence& why) {
        refuse(task, sentence() << noun(port.role) << " `" << port.name << "` " << why.view());
    }

    constexpr void claim_name(const task_name& task) {
        if (!is_valid_name(task.stem()))
            refuse(task, sentence() << "the name is invalid; " << name_rule);
        if (!names_.insert(task.hash(scope->hash)))
            refuse(task, sentence() << "two tasks have this name; number them, as in g.add({\""
                                    << task.stem() << "\", i}, ...)");
    }

    constexpr void check_arguments(const task_name& task, std::span<const checked_port> ports,
                                   std::span<const named_wire> arguments) {
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const std::size_t port = find_port(ports, arguments[i].name, false);
            sentence why;
            if (port == ports.size())
                return refuse(task, list_ports(why << "there is no input `" << arguments[i].name
                                                   << "`; it has ",
                                               ports, false));
            for (std::size_t j = 0; j < i; ++j)
                if (arguments[j].name == arguments[i].name)
                    return refuse(task, ports[port], why << "is bound twice; remove one sb::arg");
        }
    }

    constexpr std::size_t add_task(const task_name& task, std::span<const checked_port> ports,
                                   std::span<const named_wire> arguments, bool is_map) {
        claim_name(task);
        check_arguments(task, ports, arguments);
        task_node node{ports, graph.links.size()};
        for (std::size_t i = 0; i < ports.size(); ++i) {
            if (is_output(ports[i].role)) continue;
            const wire given = argument_for(task, ports[i], arguments);
            if (given.from == wire::origin::nothing) continue;
            const link made = connect(task, ports[i], i, given, is_map);
            if (made.mapped && node.many != collection::parts)
                node.many = fit_each(given, ports[i]).gathers;
            graph.links.push_back(made);
        }
        if (is_map && node.many == collection::none)
            refuse(task, sentence() << "g.map has nothing to run over; give one input a list or a "
                                       "partitioned value of its type");
        node.end_link = graph.links.size();
        graph.tasks.push_back(node);
        return graph.tasks.size() - 1;
    }

    constexpr wire output_of(std::size_t task, std::size_t port) const {
        const checked_port& facts = graph.tasks[task].ports[port];
        return {wire::origin::task,    task, port, facts.type, facts.stand_in, facts.entries,
                graph.tasks[task].many};
    }

    constexpr wire gather(std::vector<wire> wires) {
        graph.gatherings.push_back(std::move(wires));
        return {.from = wire::origin::gathered,
                .node = graph.gatherings.size() - 1,
                .many = collection::list};
    }

    /// Declares an input or a parameter. In a nested pipeline that is whatever its task was given,
    /// or else `fallback`. Declaring a name again with the same type gives the same wire.
    constexpr wire declare(const checked_port& port, const wire& fallback) {
        const std::size_t position = find_port(scope->declared, port.name, false);
        if (position == scope->declared.size()) {
            check_new_name(port);
            scope->declared.push_back(port);
        } else if (!same_type(*scope->declared[position].type, *port.type) ||
                   scope->declared[position].role != port.role) {
            refuse(sentence() << noun(port.role) << " `" << port.name
                              << "` is declared twice in different ways; give each its own name");
        }
        if (!scope->nested) return {wire::origin::input, position, 0, port.type, port.stand_in};
        const wire given = argument_for(scope->name, port, scope->arguments);
        if (given.from == wire::origin::nothing) return fallback;
        connect(scope->name, port, 0, given, false, false);
        return given;
    }

    constexpr void publish(std::string_view name, const wire& given) {
        const sentence opening = sentence() << "output `" << name << "` ";
        if (!is_valid_name(name)) refuse(sentence(opening) << "has an invalid name; " << name_rule);
        for (const named_wire& earlier : scope->outputs)
            if (folded_hash(earlier.name) == folded_hash(name))
                refuse(sentence(opening) << "is declared twice; give each its own name");
        if (given.from != wire::origin::task && !scope->nested)
            refuse(sentence(opening) << "is not made by a task; give g.output a task's output");
        scope->outputs.push_back({name, given});
    }

private:
    constexpr void check_new_name(const checked_port& port) {
        const sentence opening = sentence() << noun(port.role) << " `" << port.name << "` ";
        if (!is_valid_name(port.name))
            refuse(sentence(opening) << "has an invalid name; " << name_rule);
        for (const checked_port& earlier : scope->declared)
            if (folded_hash(earlier.name) == folded_hash(port.name))
                refuse(sentence(opening) << "collides with `" << earlier.name
                                         << "` once case, - and _ are folded; rename one");
    }

    constexpr wire argument_for(const task_name& task, const checked_port& port,
                                std::span<const named_wire> arguments) {
        for (const named_wire& argument : arguments)
            if (argument.name == port.name && argument.given.from != wire::origin::nothing)
                return argument.given;
        if (port.is_required())
            refuse(task, port,
                   sentence() << "is not connected; add sb::arg<\"" << port.name << "\"> = ...");
        return {};
    }

    /// A nested pipeline's inputs have no codecs of their own, so they leave formats unchecked.
    constexpr link connect(const task_name& task, const checked_port& port, std::size_t position,
                           const wire& given, bool is_map, bool check_format = true) {
        if (given.from == wire::origin::gathered) {
            if (!without_optional(*port.type).is_vector)
                refuse(
                    task, port,
                    sentence()
                        << "takes " << spelled(*port.type).view()
                        << ", but is given several handles; they gather only into a std::vector");
            for (wire one : graph.gatherings[given.node]) {
                const bool single =
                    one.many == collection::none && one.from != wire::origin::nothing;
                if (!single)
                    refuse(task, port,
                           sentence()
                               << "gathers a handle that is empty or is itself several values");
                one.many = collection::list;
                check_fit(task, port, one, fit_whole(one, port), check_format);
            }
            return {position, given, collection::list};
        }
        const fit whole = fit_whole(given, port);
        if (is_map && (given.type->kind == kind::partitioned || given.many != collection::none ||
                       !whole.fits))
            if (const fit each = fit_each(given, port); each.fits) {
                check_fit(task, port, given, each, check_format);
                return {position, given, collection::none, true};
            }
        if (given.from != wire::origin::literal)
            check_fit(task, port, given, whole, check_format);
        else if (const sentence why = check_literal(given, *port.type); !why.empty())
            refuse(task, port, why);
        return {position, given, whole.gathers};
    }

    constexpr void check_fit(const task_name& task, const checked_port& port, const wire& given,
                             const fit& how, bool check_format) {
        if (!how.fits) return refuse(task, port, describe_mismatch(given, *port.type));
        if (const std::string_view format = check_format ? unreadable_format(given, how, port) : "";
            !format.empty())
            refuse(task, port,
                   sentence() << "cannot load the format `" << format
                              << "` that it is given; add the writer's codec with .via or .with");
    }

    std::string_view pipeline_;
    hash_set<> names_;
};

} // namespace stepbind::detail
