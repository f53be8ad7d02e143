// Builds a pipeline's graph and notes its first mistake. It does not depend on the steps' types, so
// checking many tasks costs the compiler only the interpretation of these loops.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/graph/hash_set.hpp>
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
    std::vector<map_group> groups;
    std::vector<condition> conditions;
};

/// Which of `g.add`, `g.map`, `g.cross` and `g.finally` adds a task.
enum class task_form { single, map, cross, last };

constexpr bool is_map(task_form form) { return form == task_form::map || form == task_form::cross; }

/// What wiring a pipeline at run time leaves.
struct pipeline_recording : interface {
    graph_data graph{};
    std::vector<std::string> task_names{};
    std::vector<step_description> steps{};
    std::vector<kept_literal> literals{};
    std::vector<std::shared_ptr<const void>> step_copies{};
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
    bool is_mapped = false; ///< Its own task is a map.
};

class wiring {
public:
    graph_data graph;
    sentence fault;
    bool silenced = false; ///< It uses a step that already has a compile error.
    bool skims = false;    ///< A job is only looking up its step, so wiring is skipped.
    wiring_scope* scope;
    bool has_last_task = false;
    bool is_in_map = false; ///< The tasks being added belong to the last of the groups.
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

    constexpr void add_task(const task_name& task, std::span<const checked_port> ports,
                            std::span<const named_wire> arguments, task_form form) {
        claim_name(task);
        check_arguments(task, ports, arguments);
        const bool maps = is_map(form);
        if (maps) open_map(task, form, false);
        has_last_task = has_last_task || form == task_form::last;
        if (form == task_form::last && scope->nested)
            refuse(task, sentence() << "g.finally is for the outermost pipeline; move it there");
        task_node node{ports, graph.links.size()};
        node.name = task;
        for (std::size_t i = 0; i < ports.size(); ++i) {
            if (is_output(ports[i].role)) continue;
            const wire given = argument_for(task, ports[i], arguments);
            if (given.from == wire::origin::nothing) continue;
            link made = connect(task, ports[i], i, given, maps);
            if (made.mapped && maps) add_axis(made.given, arguments, ports[i].name);
            graph.links.push_back(made);
        }
        node.end_link = graph.links.size();
        node.is_last = form == task_form::last;
        if (is_in_map) {
            node.many = collection::list; // Until the map is closed.
            node.group = graph.groups.size() - 1;
        }
        graph.tasks.push_back(node);
        if (maps) close_map(task, graph.tasks.size() - 1, {});
    }

    constexpr void open_map(const task_name& task, task_form form, bool is_pipeline) {
        if (std::exchange(is_in_map, true))
            refuse(task, sentence()
                             << "a pipeline that is mapped cannot have a map of its own; use "
                                "g.cross outside it, or loop in a step");
        graph.groups.push_back({{}, form == task_form::cross, is_pipeline});
    }

    /// `first` is its first task, and `outputs` are those of a mapped pipeline.
    constexpr void close_map(const task_name& task, std::size_t first,
                             std::span<named_wire> outputs) {
        is_in_map = false;
        const map_group& group = graph.groups.back();
        if (group.axes.empty())
            refuse(task, sentence() << (group.is_crossed ? "g.cross" : "g.map")
                                    << " has nothing to run over; give one input a list or a "
                                       "partitioned value of its type");
        collection many = collection::list;
        for (const wire& axis : group.axes)
            if (!group.is_crossed &&
                (axis.many == collection::parts ||
                 (axis.many == collection::none && axis.type->kind == kind::partitioned)))
                many = collection::parts;
        for (std::size_t i = first; i < graph.tasks.size(); ++i) graph.tasks[i].many = many;
        for (named_wire& output : outputs) {
            output.given.each = wire::spread::whole;
            output.given.many = many;
        }
    }

    constexpr wire output_of(std::size_t task, std::size_t port) const {
        const task_node& node = graph.tasks[task];
        const checked_port& facts = node.ports[port];
        wire made{wire::origin::task, task,          port,     facts.type,
                  facts.stand_in,     facts.entries, node.many};
        if (is_in_map && node.is_map() && node.group + 1 == graph.groups.size())
            made.each = wire::spread::by_position;
        return made;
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
            if (const std::string_view why = secret_fault(port); !why.empty())
                refuse(sentence() << noun(port.role) << " `" << port.name << "` " << why);
            scope->declared.push_back(port);
        } else if (!same_type(*scope->declared[position].type, *port.type) ||
                   scope->declared[position].role != port.role) {
            refuse(sentence() << noun(port.role) << " `" << port.name
                              << "` is declared twice in different ways; give each its own name");
        }
        if (!scope->nested) return {wire::origin::input, position, 0, port.type, port.stand_in};
        const wire given = argument_for(scope->name, port, scope->arguments);
        if (given.from == wire::origin::nothing) return fallback;
        link made = connect(scope->name, port, 0, given, scope->is_mapped, false);
        if (made.mapped && scope->is_mapped) add_axis(made.given, scope->arguments, port.name);
        const schema& declared = without_optional(*port.stand_in);
        if (!made.mapped && (is_part(declared) || is_array(declared))) made.given.is_joined = true;
        return made.given;
    }

    constexpr void publish(std::string_view name, const wire& given) {
        const sentence opening = sentence() << "output `" << name << "` ";
        if (!is_valid_name(name)) refuse(sentence(opening) << "has an invalid name; " << name_rule);
        for (const named_wire& earlier : scope->outputs)
            if (folded_hash(earlier.name) == folded_hash(name))
                refuse(sentence(opening) << "is declared twice; give each its own name");
        if (given.from != wire::origin::task)
            refuse(sentence(opening) << "is not made by a task; give g.output a task's output");
        scope->outputs.push_back({name, given});
    }

private:
    constexpr void add_axis(wire& given, std::span<const named_wire> arguments,
                            std::string_view name) {
        given.each = wire::spread::by_axis;
        for (given.axis = 0; arguments[given.axis].name != name;) ++given.axis;
        std::vector<std::string_view>& names = graph.groups.back().arguments;
        names.resize(arguments.size());
        names[given.axis] = name;
        std::vector<wire>& axes = graph.groups.back().axes;
        auto next = axes.begin();
        while (next != axes.end() && next->axis < given.axis) ++next;
        if (next == axes.end() || next->axis != given.axis) axes.insert(next, given);
    }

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
                           const wire& given, bool may_map, bool check_format = true) {
        if (given.from == wire::origin::gathered) {
            bool mapped = false;
            if (!without_optional(*port.type).is_vector)
                refuse(
                    task, port,
                    sentence()
                        << "takes " << spelled(*port.type).view()
                        << ", but is given several handles; they gather only into a std::vector");
            for (wire one : graph.gatherings[given.node]) {
                if (one.each != wire::spread::whole && fault.empty()) {
                    checked_port element = port;
                    element.type = element.stand_in = without_optional(*port.type).element;
                    check_fit(task, port, one, fit_each(one, element), check_format);
                    mapped = true;
                    continue;
                }
                const bool single =
                    one.many == collection::none && one.from != wire::origin::nothing;
                if (!single)
                    refuse(task, port,
                           sentence()
                               << "gathers a handle that is empty or is itself several values");
                one.many = collection::list;
                check_fit(task, port, one, fit_whole(one, port), check_format);
            }
            return {position, given, collection::list, mapped};
        }
        if (given.each != wire::spread::whole) {
            check_fit(task, port, given, fit_each(given, port), check_format);
            return {position, given, collection::none, true};
        }
        const fit whole = fit_whole(given, port);
        const bool has_parts =
            given.type->kind == kind::partitioned || given.many != collection::none;
        if (may_map && (!whole.fits || (has_parts && !given.is_joined)))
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
    hash_set names_;
};

} // namespace stepbind::detail
