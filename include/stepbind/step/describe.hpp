// The typed layer: from a step's declaration to its plain description.
#pragma once

#include <stepbind/step/description.hpp>

#include <boost/hana/for_each.hpp>

namespace stepbind::detail {

constexpr sentence check_codecs(std::string_view step, const checked_port& port,
                                bool has_own_codec) {
    const sentence opening = about_port(step, {port.role, port.name});
    if (port.role == role::parameter) {
        if (!has_own_codec && is_plain(*port.type) &&
            find_missing_codec(*port.type, {}, direction::load).empty())
            return {};
        return sentence(opening)
               << "must be plain data that JSON can spell, with no codec; make it an sb::in";
    }
    const direction way = is_output(port.role) ? direction::save : direction::load;
    bool own_codec_applies = !has_own_codec;
    for (const codec_entry& entry : port.entries)
        own_codec_applies =
            own_codec_applies ||
            (entry.position == 0 && (way == direction::save ? entry.saves : entry.loads));
    if (!own_codec_applies)
        return sentence(opening)
               << "has a codec that cannot " << (way == direction::save ? "save " : "load ")
               << spelled(*port.type).view()
               << "; a codec needs a static format, and a const save or load for the type";
    const sentence missing = find_missing_codec(*port.type, port.entries, way);
    return missing.empty() ? missing : sentence(opening) << missing.view();
}

template <class Function, class... Parameters>
constexpr bool is_callable_const(type_list<Parameters...>) {
    return std::is_invocable_v<const Function&, Parameters...> ||
           std::is_invocable_v<const Function&, context&, Parameters...>;
}

template <class Function>
concept has_const_call = is_callable_const<Function>(typename signature_of<Function>::parameters());

template <class Step, class Scope = typename Step::scope_types,
          class Positions = std::make_index_sequence<Step::binding::labels.size()>>
struct typed_step;

template <class Step, class... Scope, std::size_t... I>
struct typed_step<Step, type_list<Scope...>, std::index_sequence<I...>> {
    using bound = typename Step::binding;
    template <std::size_t Position>
    using port_at = typename bound::template port_at<Position>;

    static constexpr std::array<checked_port, sizeof...(I)> ports{
        checked_port_of<typename bound::template value_at<I>, typename port_at<I>::codec_type,
                        Scope...>(port_at<I>::role, port_at<I>::name,
                                  !std::is_same_v<typename port_at<I>::default_type, unset>)...};

    static constexpr sentence verdict = first_of({check_codecs(
        Step::name, ports[I], !std::is_same_v<typename port_at<I>::codec_type, unset>)...});

    /// The description borrows `step`.
    static step_description describe(const Step& step) {
        step_description info{{Step::name, step.notes.doc}, step.notes, &step, &call};
        (describe_port<typename bound::template value_at<I>>(
             info.ports.emplace_back(port_description{ports[I]}), hana::at_c<I>(step.ports)),
         ...);
        hana::for_each(step.scope, [&](const auto& scoped) {
            for (port_description& port : info.ports) port.codecs.objects.push_back(&scoped);
        });
        return info;
    }

private:
    template <class Value, class Port>
    static void describe_port(port_description& info, const Port& port) {
        info.notes = port.notes;
        info.codecs = {info.entries, {&port.codec}};
        if constexpr (!std::is_same_v<typename Port::default_type, unset>)
            info.fallback = to_document(ref_to(evaluate(port.fallback)));
        using rule_type = typename Port::rule_type;
        if constexpr (!std::is_same_v<rule_type, unset>) {
            info.allowed = port.rule.describe();
            info.rule = &port.rule;
            info.check = [](const void* rule, const void* object) -> std::string {
                const Value& value = as<Value>(object);
                if constexpr (is_instance<Value, std::optional>)
                    return value ? std::string(as<rule_type>(rule).check(*value)) : std::string();
                else
                    return std::string(as<rule_type>(rule).check(value));
            };
        }
    }

    /// The position among the ports of the one that is bound to the function's `rank`th parameter.
    static constexpr std::size_t position_of(std::size_t rank) {
        std::size_t i = 0;
        while (is_output(bound::labels[i].role) || bound::rank(i) != rank) ++i;
        return i;
    }

    template <std::size_t... Rank>
    static decltype(auto) invoke(auto& function, [[maybe_unused]] context& surroundings,
                                 [[maybe_unused]] const box* values, std::index_sequence<Rank...>) {
        if constexpr (bound::takes_context)
            return function(surroundings,
                            std::move(as<typename bound::template value_at<position_of(Rank)>>(
                                values[position_of(Rank)].get()))...);
        else
            return function(std::move(as<typename bound::template value_at<position_of(Rank)>>(
                values[position_of(Rank)].get()))...);
    }

    template <std::size_t Position>
    static const void* output_at([[maybe_unused]] const auto& result) {
        if constexpr (is_output(bound::labels[Position].role))
            return std::addressof(bound::template output<Position>(result));
        else
            return nullptr;
    }

    static void call(const void* step, context& surroundings, const box* values,
                     result_receiver receive) {
        // A call operator that is not const gets a copy, which must outlive any reference that it
        // returns.
        using callable = decltype(Step::function);
        std::conditional_t<has_const_call<callable>, const callable&, callable> function =
            as<Step>(step).function;
        constexpr auto parameters = std::make_index_sequence<bound::parameters::size>();
        if constexpr (std::is_void_v<typename bound::result>) {
            invoke(function, surroundings, values, parameters);
            receive(nullptr);
        } else {
            [[maybe_unused]] const auto& result =
                invoke(function, surroundings, values, parameters);
            const void* const outputs[] = {output_at<I>(result)..., nullptr};
            receive(outputs);
        }
    }
};

/// Why `T` cannot be run; empty if it can, or if it was refused already.
template <class T>
inline constexpr sentence use_verdict = [] {
    if constexpr (is_step<T>)
        return typed_step<T>::verdict;
    else
        return sentence();
}();

} // namespace stepbind::detail
