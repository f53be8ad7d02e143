// What a pipeline's lambda works with: the graph, its tasks, and handles to their values.
#pragma once

#include <stepbind/pipeline/wiring.hpp>

namespace stepbind {

class graph;

namespace detail {

struct graph_access;

template <class T>
concept pipeline_like = requires { typename T::is_pipeline; };

} // namespace detail

/// A value that exists when the pipeline runs: an input, a parameter or a task's output.
/// Its type is checked where it is used. Handles can be kept in any constexpr container.
class handle {
public:
    constexpr handle() = default;
    /// Describes a pipeline's input or parameter in `--help` and in exported specs.
    constexpr handle doc(std::string_view text) const;

private:
    friend graph;
    friend class task;
    friend detail::graph_access;
    constexpr handle(graph* owner, detail::wire given) : graph_(owner), wire_(given) {}

    graph* graph_ = nullptr;
    detail::wire wire_;
};

/// A use of a step, or of another pipeline, in a pipeline.
class task {
    friend graph;
    friend detail::graph_access;
    constexpr task(graph* owner, detail::wiring& wiring, task_name name)
        : graph_(owner), wiring_(&wiring), name_(name) {}
    constexpr handle output(std::string_view port) const;
    template <class Option>
    constexpr task set(Option detail::task_options::* option, Option value) const {
        for (std::size_t i = range_.first; i < range_.end; ++i)
            wiring_->graph.tasks[i].options.*option = value;
        return *this;
    }

    graph* graph_;
    detail::wiring* wiring_;
    task_name name_;
    detail::task_range range_;
    bool is_pipeline_ = false;
    std::size_t outputs_ = 0; ///< Which list of outputs is a nested pipeline's.

public:
    /// One of its outputs: `trained[sb::out<"model">]`.
    template <class Port>
        requires detail::is_port<Port>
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
    constexpr task after(const task& earlier) const;
};

/// Collects a pipeline's inputs, tasks and outputs.
class graph {
public:
    /// A stored value that the pipeline takes. A `std::optional` may be absent.
    template <class T>
    constexpr handle input(std::string_view name) {
        return declare(detail::facts_of_port<detail::owner_of<T>>(detail::role::input, name), {});
    }
    /// A value given at launch.
    template <class T>
    constexpr handle param(std::string_view name) {
        return declare(parameter_facts<T>(name, false), {});
    }
    /// The same with a default: a literal, or a captureless lambda that returns it.
    template <class T, class Default>
    constexpr handle param(std::string_view name, Default fallback) {
        const detail::port_facts facts = parameter_facts<T>(name, true);
        const detail::wire given = literal(fallback);
        if (const detail::sentence why = detail::check_literal(given, *facts.type);
            !why.empty() && !skims())
            wiring_.refuse(detail::sentence() << "parameter `" << name << "` " << why.view());
        const handle declared = declare(facts, given);
        if (records() && !wiring_.scope->nested)
            require_one_default(info_->ports[declared.wire_.node], info_->literals[given.node]);
        return declared;
    }

    /// Adds a step or a pipeline as a task. Each argument is `sb::arg<"port"> = value`, where the
    /// value is a handle, a literal, or several handles that gather into a std::vector.
    template <class Item, class... Arguments>
    constexpr task add(task_name name, const Item& item, const Arguments&... arguments) {
        const std::array<detail::named_wire, sizeof...(Arguments)> given{
            detail::named_wire{Arguments::name, to_wire(arguments.value)}...};
        return place(name, &item, given, false);
    }

    /// Adds a task that runs `step` once for each part or element of the arguments that are a
    /// partitioned value, or a list, of their port's type; the others are shared. Its outputs feed
    /// a std::vector, another map or, if made from parts, an `sb::partitioned`.
    template <class Step, class... Arguments>
    constexpr task map(task_name name, const Step& step, const Arguments&... arguments) {
        const std::array<detail::named_wire, sizeof...(Arguments)> given{
            detail::named_wire{Arguments::name, to_wire(arguments.value)}...};
        return place(name, &step, given, true);
    }

    /// Makes `value` land in the store as `name`.
    constexpr void output(std::string_view name, const handle& value) {
        if (!skims()) wiring_.publish(name, value.wire_);
    }

private:
    friend handle;
    friend task;
    friend detail::graph_access;
    static constexpr std::size_t every_task = SIZE_MAX;

    /// `info` is filled at run time. With `only`, it gets just that task's step, and nothing is
    /// wired.
    constexpr graph(detail::wiring& wiring, detail::pipeline_info* info, std::size_t only)
        : wiring_(wiring), info_(info), only_(only) {}

    constexpr bool skims() const { return only_ != every_task; }
    constexpr bool records() const { return !std::is_constant_evaluated() && !skims(); }

    template <class T>
    constexpr detail::port_facts parameter_facts(std::string_view name, bool has_default) {
        if (!detail::is_plain(detail::schema_of<detail::owner_of<T>>))
            wiring_.refuse(detail::sentence()
                           << "parameter `" << name
                           << "` must be plain data that JSON can spell; make it a g.input");
        return detail::facts_of_port<detail::owner_of<T>>(detail::role::parameter, name,
                                                          has_default);
    }

    constexpr handle declare(const detail::port_facts& facts, const detail::wire& fallback) {
        if (skims()) return {this, {}};
        const detail::wire given = wiring_.declare(facts, fallback);
        if (records() && !wiring_.scope->nested && given.node == info_->ports.size())
            record_input(facts, fallback);
        return {this, given};
    }

    static void require_one_default(const detail::port_info& port,
                                    const detail::document& fallback) {
        if (!port.has_default || to_json(port.fallback) != to_json(fallback))
            detail::fail(exit_code::usage,
                         {port.label(), " is declared twice, with different defaults"});
    }

    void record_input(const detail::port_facts& facts, const detail::wire& fallback) {
        detail::port_info& port = info_->ports.emplace_back(detail::port_info{facts});
        port.codecs.entries = facts.entries;
        if (fallback.from == detail::wire::origin::literal)
            port.fallback = info_->literals[fallback.node];
    }

    template <class Literal>
    constexpr detail::wire literal(const Literal& value) {
        const detail::schema& type = detail::schema_of<detail::literal_type<Literal>>;
        detail::wire given{detail::wire::origin::literal, 0, 0, &type, &type};
        if constexpr (std::is_integral_v<Literal> && !std::is_same_v<Literal, bool>) {
            given.is_known_integer = true;
            given.negative = std::cmp_less(+value, 0);
            given.magnitude = given.negative ? 0 - static_cast<std::uint64_t>(value)
                                             : static_cast<std::uint64_t>(value);
        }
        if (records()) {
            given.node = info_->literals.size();
            info_->literals.push_back(detail::to_document(detail::ref_to(detail::evaluate(value))));
        }
        return given;
    }

    template <class Value>
    constexpr detail::wire to_wire(const Value& value) {
        if (skims()) return {};
        if constexpr (std::is_same_v<Value, handle>) {
            return value.wire_;
        } else if constexpr (requires {
                                 { *value.begin() } -> std::convertible_to<const handle&>;
                             }) {
            std::vector<detail::wire> wires;
            for (const handle& one : value) wires.push_back(one.wire_);
            return wiring_.gather(std::move(wires));
        } else {
            return literal(value);
        }
    }

    /// `item` is null in the compiler when only its type is at hand.
    template <class Item>
    constexpr task place(const task_name& name, [[maybe_unused]] const Item* item,
                         [[maybe_unused]] std::span<const detail::named_wire> given,
                         [[maybe_unused]] bool is_map) {
        task made(this, wiring_, name);
        made.range_.first = wiring_.graph.tasks.size();
        if constexpr (detail::is_refused<Item>) {
            wiring_.silenced = true;
        } else if constexpr (detail::pipeline_like<Item>) {
            if (is_map)
                wiring_.refuse(name,
                               detail::sentence()
                                   << "g.map runs a step, not a pipeline; map each of its steps");
            nest(made, item, given);
        } else if constexpr (!detail::is_step<Item>) {
            wiring_.refuse(name,
                           detail::sentence()
                               << "it is neither a step nor a pipeline; declare it with sb::step");
        } else if constexpr (!detail::typed_step<Item>::verdict.empty()) {
            if (wiring_.fault.empty()) wiring_.fault = detail::typed_step<Item>::verdict;
        } else {
            if (!skims()) wiring_.add_task(name, detail::typed_step<Item>::ports, given, is_map);
            if (records() || (skims() && skimmed_++ == only_)) record_step(name, *item);
        }
        made.range_.end = wiring_.graph.tasks.size();
        return made;
    }

    template <class Pipeline>
    constexpr void nest(task& made, const Pipeline* pipeline,
                        std::span<const detail::named_wire> given) {
        if (!skims()) wiring_.claim_name(made.name_);
        detail::wiring_scope inner{
            made.name_, made.name_.hash(wiring_.scope->hash), true, given, {}, {}, wiring_.scope};
        wiring_.scope = &inner;
        Pipeline::wire_up(*this, pipeline);
        wiring_.scope = inner.outer;
        if (!skims()) wiring_.check_arguments(made.name_, inner.declared, given);
        made.is_pipeline_ = true;
        made.outputs_ = nested_outputs_.size();
        nested_outputs_.push_back(std::move(inner.outputs));
    }

    /// The step is copied, since it may be a temporary such as `train.with(codec)`.
    template <class Step>
    void record_step(const task_name& name, const Step& step) {
        info_->step_copies.push_back(std::shared_ptr<const void>(
            new Step(step), [](const void* copy) { delete static_cast<const Step*>(copy); }));
        info_->steps.push_back(
            detail::typed_step<Step>::describe(detail::as<Step>(info_->step_copies.back().get())));
        info_->task_names.push_back(full_name(name, *wiring_.scope));
    }

    static std::string full_name(const task_name& name, const detail::wiring_scope& scope) {
        detail::sentence text;
        return detail::concat({scope.nested ? full_name(scope.name, *scope.outer) + "." : "",
                               name.spell(text).view()});
    }

    detail::wiring& wiring_;
    detail::pipeline_info* info_;
    std::size_t only_;
    std::size_t skimmed_ = 0;
    std::vector<std::vector<detail::named_wire>> nested_outputs_;
};

constexpr handle handle::doc(std::string_view text) const {
    if (wire_.from == detail::wire::origin::input && graph_->records() &&
        !graph_->wiring_.scope->nested)
        graph_->info_->ports[wire_.node].notes.doc = text;
    return *this;
}

constexpr handle task::output(std::string_view port) const {
    detail::wiring& wiring = *wiring_;
    std::vector<detail::port_facts> offered;
    std::span<const detail::port_facts> ports;
    if (is_pipeline_) {
        for (const detail::named_wire& one : graph_->nested_outputs_[outputs_]) {
            if (one.name == port) return {graph_, one.given};
            offered.push_back({detail::role::output, one.name});
        }
        ports = offered;
    } else if (range_.first < range_.end) {
        ports = wiring.graph.tasks[range_.first].ports;
        if (const std::size_t i = detail::find_port(ports, port, true); i < ports.size())
            return {graph_, wiring.output_of(range_.first, i)};
    }
    if (graph_->skims()) return {graph_, {}};
    detail::sentence why;
    wiring.refuse(name_, detail::list_ports(why << "there is no output `" << port << "`; it has ",
                                            ports, true));
    return {graph_, {}};
}

constexpr task task::after(const task& earlier) const {
    if (graph_->skims()) return *this;
    if (earlier.range_.end > range_.first) {
        detail::sentence why;
        wiring_->refuse(name_, earlier.name_.spell(why << "it cannot run after `")
                                   << "`, which is not added before it");
    }
    wiring_->graph.orderings.push_back({earlier.range_, range_});
    return *this;
}

} // namespace stepbind
