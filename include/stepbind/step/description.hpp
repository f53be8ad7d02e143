// A step as plain data and a function pointer. Everything that runs, shows or exports a step works
// on this.
#pragma once

#include <stepbind/step/context.hpp>
#include <stepbind/step/step.hpp>

#include <algorithm>

namespace stepbind::detail {

class checkpoint_source;
class document;

/// A default or a literal, as the runtime keeps it.
using kept_literal = std::shared_ptr<const document>;

/// A port as the runtime sees it.
struct port_description : checked_port {
    port_options options{};
    codec_set codecs{};
    kept_literal fallback{};      ///< Null without a default.
    std::string allowed{};        ///< What its rule allows, in words.
    std::string read_options{};   ///< Those that it was declared with.
    bool is_stored_again = false; ///< It is an `sb::in_out`.
    bool drops_unknown = false;
    bool is_read_only = false; ///< The function gets only a const view of it, or a plain copy.
    /// For a struct, the default with whatever `fallback`, as JSON, leaves out of it.
    const void* declared_default = nullptr;
    box (*make_default)(const void* declared) = nullptr;
    const void* rule = nullptr;
    std::string (*check)(const void* rule, const void* value) = nullptr;

    std::string label() const { return concat({noun(role), " `", name, "`"}); }
};

/// On a command line, `-` and `_` are alike.
inline bool same_name(std::string_view a, std::string_view b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) {
        return x == y || (contains("-_", x) && contains("-_", y));
    });
}

/// What a step or a pipeline takes and gives.
struct interface {
    std::string_view name{};
    std::string_view doc{};
    std::vector<port_description> ports{}; ///< The inputs and parameters, and then the outputs.

    void add_extras(const format_extras& more) {
        for (port_description& port : ports) {
            port.codecs.extras.add(more);
            // An output's codecs read back only what they wrote.
            if (is_output(port.role)) port.codecs.extras.reading = {};
        }
    }

    /// The position of a port; the number of ports if there is none.
    std::size_t find(std::string_view wanted, bool output) const {
        std::size_t i = 0;
        while (i < ports.size() &&
               (is_output(ports[i].role) != output || !same_name(wanted, ports[i].name)))
            ++i;
        return i;
    }
};

/// What tells a step from another of the same name, so that they never share a result.
struct step_origin {
    /// Null unless the step's type leaves open which function it calls.
    const void* function = nullptr;
    /// Where it was declared; null unless its function or its codecs hold data. This may dangle.
    const void* holder = nullptr;
    std::vector<std::string_view> data{}; ///< The bytes in it that the step reads. They may dangle.
    std::vector<const void*> defaults{};  ///< The functions that make its deferred defaults.
    bool has_own_copy = false;            ///< Whether copying it runs a user's code.

    template <class T>
    void add_data([[maybe_unused]] const T& part) {
        if constexpr (!std::is_empty_v<T>)
            data.emplace_back(reinterpret_cast<const char*>(std::addressof(part)), sizeof(T));
    }
};

struct step_description;

/// A step's Python function or command.
struct external_description {
    /// Takes the place of the step's `call`; null for a step in C++.
    void (*call)(const step_description&, context&, box* values, result_receiver) = nullptr;
    external_kind kind = external_kind::python;
    std::span<const std::string_view> words{}; ///< The first is the script or the program.
    std::string_view stdin_name{};
    std::string_view stdout_name{};
    bool returns_tuple = false;
    bool takes_status = false;
};

struct step_description : interface {
    step_options options{};
    const void* object = nullptr;
    /// Calls the function with a box for each port, of which the inputs' are full. Its result lives
    /// until `receive` returns.
    void (*call)(const void* step, context&, box* values, result_receiver receive) = nullptr;
    step_origin origin{};
    external_description external{};
    /// Null for a step that cannot save one, so that a header-only program need not compile it.
    const checkpoint_source* checkpoints = nullptr;
    std::vector<std::string_view> files{};     ///< Those of `.depends_on`.
    std::vector<std::string_view> variables{}; ///< Those of `.env`.

    bool is_external(external_kind kind) const {
        return external.call != nullptr && external.kind == kind;
    }
};

} // namespace stepbind::detail
