// A request maps each port of a step to a value or a location. Flags, Kubeflow, the local runner
// and Dask all build one, and `serve` does the rest.
#pragma once

#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/runtime/formats/table.hpp>
#include <stepbind/runtime/run/checkpoint_source.hpp>
#include <stepbind/runtime/store/backend.hpp>
#include <stepbind/runtime/store/packed_value.hpp>
#include <stepbind/step/codecs.hpp>
#include <stepbind/step/description.hpp>

namespace stepbind::detail {

/// Where one value is, or is to go.
struct value_address {
    enum class form {
        stored,  ///< In the store.
        path,    ///< In the file system.
        json,    ///< Here, as JSON. An output of this form is handed back instead of stored.
        text,    ///< Here, as someone typed it.
        result,  ///< A job's output: below the store's folder of results, or in a shared cache.
        outputs, ///< What all the jobs of the map `where` made at the port `name`.
    };
    form is = form::stored;
    std::string where{};
    std::string format{}; ///< Of a path that has no extension.
    std::string child{};  ///< One part of the value, by its name in it.
    extents index{};      ///< Among other parts.
    extents shape{};
    std::string location{};
    read_flags reading{};
    bool is_removed = false; ///< For an output whose task was skipped.

    // The rest is for the jobs of a pipeline.
    std::string digest{};    ///< What the value must be.
    std::string stamp{};     ///< Its files' metadata, if that is enough to tell that it still is.
    std::string name{};      ///< What a step that is given its path sees it called.
    bool is_renamed = false; ///< Whether that is not what its file is called.
    std::string label{};     ///< What people call the element that it is, or was made from.
    std::string fault{};     ///< Why the element cannot be read, if that is known.
    /// One element of a bundle: its data as JSON, and the files of the bundle that this names.
    std::string excerpt{};
    std::vector<std::string> members{};
    std::optional<packed_range> packed{}; ///< Set if it is only a part of the file at `where`.

    bool is_inline() const { return is == form::json || is == form::text; }
};

/// Who put a list of files in its order.
enum class list_order {
    incidental, ///< A folder or a pattern was listed.
    made,       ///< A program saved the list.
    spelled_out ///< The user named each file.
};

/// What one port is given: nothing, one value, or several that make one.
struct port_argument {
    std::vector<value_address> addresses{};
    detail::collection collection = collection::none;
    list_order order = list_order::incidental;

    static port_argument to(value_address::form form, std::string where) {
        return {{{form, std::move(where)}}};
    }
    /// Adds the element that one job of a map gets. In a list that the port gathers, it is no
    /// longer a part on a grid.
    void add_element(value_address at) {
        if (collection != collection::none) at.index = {};
        addresses.push_back(std::move(at));
    }

    bool is_given() const { return !addresses.empty() || collection != collection::none; }
    bool is_inline() const {
        return collection == collection::none && !addresses.empty() && addresses[0].is_inline();
    }
};

/// What became of one output.
struct saved_output {
    std::string where{};
    std::string format{};
    extents shape{};
    std::string name{};    ///< What an `sb::file` or an `sb::directory` was called.
    document value{};      ///< If it was handed back, or is brief enough to print.
    staged_value staged{}; ///< Until it has its name.
    std::exception_ptr failure{};
};

/// An input that the jobs of a batch share.
struct kept_input {
    std::vector<std::shared_ptr<void>> owners; ///< Of what the value points into.
    box value;
};

/// What a pipeline's job adds to the serving of its request.
class job_hooks {
public:
    std::string import_report; ///< What a Python step says that it imported.

    virtual ~job_hooks() = default;
    /// Opens a stored input. The job checks it against its digest.
    virtual std::shared_ptr<stored_value> open(std::size_t port) = 0;
    /// Null unless the input's value, once loaded, is to serve the next job too.
    virtual kept_input* kept(std::size_t port) = 0;
    virtual void progress(std::size_t done, std::size_t total, std::string_view note) = 0;
    /// Hears which input could not be loaded.
    virtual void blame(std::size_t port) = 0;
    virtual checkpoint_place place_of_checkpoints() const = 0;
    /// Fails with exit 3 unless all that the job's key names is still as it was.
    virtual void verify() = 0;
    /// Where the outputs are written.
    virtual transaction& staging() = 0;
    /// Makes a result of each port's staged output.
    virtual void store(std::span<const saved_output> saved) = 0;
};

struct request {
    std::vector<port_argument> ports{}; ///< One for each of the step's.
    bool durable = true;
    bool quiet = false;
    bool overwrite =
        false; ///< Whether an output may replace an input, or destroy what is at a path.
    bool has_engine_paths = false; ///< Whether an engine chose the outputs' paths, and owns them.
    document other_inputs{}; ///< Files that the run reads beside its ports', by what reads them.
    std::string label{};     ///< What messages call the step, if not its name.
    job_hooks* hooks = nullptr;
    run_status status{}; ///< For a task that runs last.
    std::optional<checkpoint_rules> checkpoints{};
    /// Vets an output that is handed back, before anything is committed.
    void (*check_returned)(const port_description&, const document&) = nullptr;
};

/// Calls `visit` with the position of each output, or of each input and parameter. If that throws,
/// the error names the port and gets the exit code `on_failure`.
inline void for_each_port(const interface& owner, bool outputs, exit_code on_failure,
                          function_ref<void(std::size_t)> visit) {
    for (std::size_t i = 0; i < owner.ports.size(); ++i) {
        try {
            if (is_output(owner.ports[i].role) == outputs) visit(i);
        } catch (...) {
            rethrow_at(on_failure, {owner.ports[i].label()});
        }
    }
}

/// A request that takes each input from the store and puts each output there, by its name.
inline request request_by_name(const interface& owner) {
    request asked;
    for (const port_description& port : owner.ports)
        asked.ports.push_back(
            port.role == port_role::parameter
                ? port_argument()
                : port_argument::to(value_address::form::stored, std::string(port.name)));
    return asked;
}

} // namespace stepbind::detail
