// Which parameter, or which part of the result, each port of a step is bound to.
#pragma once

#include <stepbind/step/port.hpp>
#include <stepbind/step/signature.hpp>
#include <stepbind/types/fields.hpp>

namespace stepbind::detail {

struct port_label {
    detail::role role;
    std::string_view name;
};

template <has_signature Function, class... Ports>
struct binding_of {
    using parameters = typename signature_of<Function>::parameters;
    using result = std::remove_cvref_t<typename signature_of<Function>::result>;
    using results = typename spread<result>::type;
    static constexpr bool takes_context = signature_of<Function>::takes_context;
    static constexpr std::array<port_label, sizeof...(Ports)> labels{
        port_label{Ports::role, Ports::name}...};

    template <std::size_t I>
    using port_at = typename type_list<Ports...>::template at<I>;

    /// How many ports before the `i`th draw on the same list: the parameters, or the results.
    static constexpr std::size_t rank(std::size_t i) {
        std::size_t before = 0;
        for (std::size_t j = 0; j < i; ++j)
            if (is_output(labels[i].role) ? labels[j].role == labels[i].role
                                          : !is_output(labels[j].role))
                ++before;
        return before;
    }

    /// The part of `returned` that the `I`th port takes.
    template <std::size_t I>
    static const auto& output(const auto& returned) {
        if constexpr (labels[I].role == role::field)
            return field_at<find_field<result>(labels[I].name)>(returned);
        else if constexpr (tuple_or_pair<result>)
            return std::get<rank(I)>(returned);
        else
            return returned;
    }

    template <std::size_t I>
    static constexpr auto identify() {
        if constexpr (is_output(labels[I].role))
            return std::type_identity<
                std::remove_cvref_t<decltype(output<I>(std::declval<result>()))>>();
        else
            return std::type_identity<owner_of<typename parameters::template at<rank(I)>>>();
    }

    /// The type that the `I`th port loads or saves.
    template <std::size_t I>
    using value_at = typename decltype(identify<I>())::type;
};

} // namespace stepbind::detail
