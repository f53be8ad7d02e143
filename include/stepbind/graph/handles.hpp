// Handles to the tasks of a pipeline, and to the values that pass between them.
#pragma once

#include <stepbind/graph/wiring.hpp>

namespace stepbind {

class graph;

namespace detail {
struct graph_access;
template <class>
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
    template <class>
    friend class detail::name_wiring;
    constexpr explicit handle(detail::wire given, detail::interface* declared_in = nullptr)
        : wire_(given), declared_in_(declared_in) {}

    detail::wire wire_;
    detail::interface* declared_in_ = nullptr; ///< At run time, if it is a port of the pipeline.
};

/// A use of a step, or of another pipeline, in a pipeline.
class task {
    friend graph;
    template <class>
    friend class detail::name_wiring;
    constexpr task(detail::wiring<>& wiring, detail::task_name name)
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

    template <class Option>
    constexpr task set(Option detail::task_options::* option, Option value) const {
        for (std::size_t i = range_.first; i < range_.end; ++i)
            wiring_->graph.tasks[i].options.*option = value;
        return *this;
    }

    detail::wiring<>* wiring_;
    detail::task_name name_;
    detail::task_range range_;
    bool is_pipeline_ = false;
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
    /// Requests for Kubeflow and Dask. The local runner does not enforce them.
    constexpr task cpus(double cores) const { return set(&detail::task_options::cpus, cores); }
    constexpr task memory(std::uint64_t bytes) const {
        return set(&detail::task_options::memory, bytes);
    }
    constexpr task gpus(unsigned count) const { return set(&detail::task_options::gpus, count); }
    /// Starts it only once `earlier` has succeeded, though no value passes between them.
    constexpr task after(const task& earlier) const {
        if (wiring_->skims) return *this;
        if (earlier.range_.end > range_.first) {
            detail::sentence why;
            earlier.name_.spell(why << "it cannot run after `")
                << "`, which is not added before it";
            wiring_->refuse(name_, why);
        }
        wiring_->graph.orderings.push_back({earlier.range_, range_});
        return *this;
    }
};

} // namespace stepbind
