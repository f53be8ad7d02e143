// Handles to the tasks of a pipeline, and to the values that pass between them.
#pragma once

#include <stepbind/graph/wiring.hpp>

namespace stepbind {

class graph;

namespace detail {
struct graph_access;
class name_wiring;
} // namespace detail

/// A value that exists when the pipeline runs: an input, a parameter or a task's output.
/// Its type is checked where it is used. Handles can be kept in any constexpr container.
class handle {
public:
    constexpr handle() = default;

    /// Describes a pipeline's input or parameter in `--help` and in exported specs.
    constexpr handle doc(std::string_view text) const {
        if (!std::is_constant_evaluated() && declared_in_ != nullptr)
            declared_in_->ports[wire_.node].options.doc = text;
        return *this;
    }

private:
    friend graph;
    friend class task;
    friend class detail::name_wiring;
    constexpr explicit handle(detail::wire given, detail::interface* declared_in = nullptr)
        : wire_(given), declared_in_(declared_in) {}

    detail::wire wire_;
    detail::interface* declared_in_ = nullptr; ///< At run time, if it is a port of the pipeline.
};

/// A use of a step, or of another pipeline, in a pipeline.
class task {
    friend graph;
    friend class detail::name_wiring;
    constexpr task(detail::wiring& wiring, detail::task_name name)
        : wiring_(&wiring), name_(name) {}

    constexpr handle output(std::string_view port) const {
        std::vector<detail::checked_port> entry;
        std::span<const detail::checked_port> ports;
        if (is_pipeline_) {
            for (const detail::named_wire& one : wiring_->nested_outputs[outputs_]) {
                if (one.name == port) return handle(one.given);
                entry.push_back({port_role::output, one.name});
            }
            ports = entry;
        } else if (range_.first < range_.end) {
            if (is_last())
                wiring_->refuse(name_, detail::sentence()
                                           << "it runs last, so nothing can take its "
                                              "outputs; use g.add");
            ports = wiring_->graph.tasks[range_.first].ports;
            if (const std::size_t i = detail::find_port(ports, port, true); i < ports.size())
                return handle(wiring_->output_of(range_.first, i));
        }
        if (wiring_->skims) return {};
        detail::sentence why;
        why << "there is no output `" << port << "`; it has ";
        wiring_->refuse(name_, detail::list_ports(why, ports, true));
        return {};
    }

    constexpr bool is_last() const {
        return wiring_->has_last_task && range_.first < range_.end &&
               wiring_->graph.tasks[range_.first].is_last;
    }

    template <class Option>
    constexpr task set(Option detail::task_options::* option, Option value) const {
        for (std::size_t i = range_.first; i < range_.end; ++i)
            wiring_->graph.tasks[i].options.*option = value;
        return *this;
    }

    detail::wiring* wiring_;
    detail::task_name name_;
    detail::task_range range_;
    bool is_pipeline_ = false;
    detail::task_form form_ = detail::task_form::single;
    std::size_t outputs_ = 0; ///< Which list of outputs is a nested pipeline's.

public:
    /// One of its outputs: `trained[sb::out<"model">]`.
    template <class Port>
        requires port_like<Port>
    constexpr handle operator[](const Port&) const {
        return output(Port::name);
    }

    /// Runs it again up to `count` times if it fails, unless its parameters or inputs are at fault.
    constexpr task retries(unsigned count) const {
        return set(&detail::task_options::retries, count);
    }
    /// Stops each attempt after `limit`.
    constexpr task timeout(std::chrono::milliseconds limit) const {
        return set(&detail::task_options::timeout, limit);
    }
    /// Runs up to `count` of a map's elements in one process. Each still has a result of its own.
    constexpr task batch(std::size_t count) const {
        bool has_map = false;
        for (std::size_t i = range_.first; i < range_.end; ++i)
            has_map = has_map || wiring_->graph.tasks[i].is_map();
        if (range_.first < range_.end && (!has_map || count == 0))
            wiring_->refuse(name_, detail::sentence()
                                       << (has_map ? "a batch has at least one element"
                                                   : ".batch is for g.map and g.cross; remove it"));
        return set(&detail::task_options::batch, count);
    }
    /// Pairs a map's lists of files by their positions, whatever their names.
    constexpr task by_position() const {
        if (range_.first == range_.end) return *this;
        const detail::task_node& node = wiring_->graph.tasks[range_.first];
        if (form_ == detail::task_form::map)
            wiring_->graph.groups[node.group].is_by_position = true;
        else
            wiring_->refuse(name_, detail::sentence() << ".by_position is for g.map; remove it");
        return *this;
    }
    /// Lets the run go on if up to `count` of a map's elements fail. Each leaves a gap, so its
    /// outputs fit only a vector of optionals, an optional port of another map, or `g.output`.
    constexpr task allow_failures(std::size_t count) const {
        if (range_.first == range_.end) return *this;
        const detail::task_node& node = wiring_->graph.tasks[range_.first];
        if (detail::is_map(form_))
            wiring_->graph.groups[node.group].allowed_failures = count;
        else
            wiring_->refuse(name_,
                            detail::sentence()
                                << ".allow_failures is for g.map and g.cross; remove it"
                                << (node.is_map() ? ", or put it on the map of its pipeline" : ""));
        return *this;
    }
    /// Runs it only if `wanted`, a bool, is true. Otherwise it is skipped, and has no outputs.
    constexpr task when(const handle& wanted) const {
        if (wiring_->skims || range_.first == range_.end) return *this;
        const detail::wire& given = wanted.wire_;
        detail::sentence why;
        if (given.each != detail::wire::spread::whole)
            why << ".when cannot differ from one element of a map to the next; return a "
                   "std::optional instead";
        else if (given.type->kind != detail::kind::boolean ||
                 given.many != detail::collection::none)
            why << ".when " << detail::describe_mismatch(given, detail::schema_of<bool>).view();
        else if (given.from == detail::wire::origin::task && given.node >= range_.first)
            why << ".when takes an output of a task that is not added before it";
        if (!why.empty()) wiring_->refuse(name_, why);
        wiring_->graph.conditions.push_back({range_, given});
        return *this;
    }
    /// What each of its processes needs. An engine starts one only where and when that is free.
    constexpr task cpus(double cores) const { return set(&detail::task_options::cpus, cores); }
    constexpr task memory(std::uint64_t bytes) const {
        return set(&detail::task_options::memory, bytes);
    }
    constexpr task gpus(unsigned count) const { return set(&detail::task_options::gpus, count); }
    /// Starts it once `earlier` has succeeded or been skipped, though no value passes between them.
    constexpr task after(const task& earlier) const {
        if (wiring_->skims) return *this;
        if (earlier.range_.end > range_.first) {
            detail::sentence why;
            earlier.name_.spell(why << "it cannot run after `")
                << "`, which is not added before it";
            wiring_->refuse(name_, why);
        }
        if (earlier.is_last() && !is_last())
            wiring_->refuse(name_, detail::sentence() << "it cannot run after a task of g.finally; "
                                                         "add it with g.finally too");
        wiring_->graph.orderings.push_back({earlier.range_, range_});
        return *this;
    }
};

} // namespace stepbind
