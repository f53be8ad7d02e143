// One job as a CommandLineTool.
//
// Its command is fixed. The runner writes all its inputs to one JSON file, so no shell and no
// expression ever sees a user's text, and the program lists its outputs in cwl.output.json.
#pragma once

#include <stepbind/runtime/export/common/identifiers.hpp>
#include <stepbind/runtime/export/common/jobs.hpp>
#include <stepbind/runtime/export/cwl/types.hpp>

namespace stepbind::detail {

inline constexpr const char* cwl_inputs_file = "stepbind-inputs.json";

/// Whether a wire brings a CWL value, rather than files.
inline bool is_cwl_value(const pipeline_description& graph, const wire& from) {
    return from.many == collection::none && is_cwl_value(source_port(graph, from));
}

/// The names of a job's inputs and outputs, which share one namespace.
struct cwl_ports {
    identifiers names{cwl_reserved_keys, "-"};
    std::vector<wire> wires{};
    name_list inputs{};      ///< One for each wire.
    name_list outputs{};     ///< For each port of the step, or of the pipeline that is published.
    std::string scattered{}; ///< The input for a share.
    /// The output that the next job takes: a split's shares, a share's results, or for a plain
    /// task, a flag that it is done.
    std::string sequel{};

    cwl_ports(const pipeline_description& graph, const exported_job& job) {
        using enum exported_job::kind;
        for (const wire& from : wires_of(graph, job)) {
            if (job.is == publish && is_cwl_value(graph, from)) continue;
            const std::string_view name = source_port(graph, from).name;
            wires.push_back(from);
            inputs.push_back(names.claim(from.from == wire::origin::input
                                             ? std::string(name)
                                             : concat({graph.task_names[from.node], "_", name})));
        }
        if (job.is == run)
            for (const port_description& port : graph.steps[job.task].ports)
                outputs.push_back(is_output(port.role) ? names.claim(port.name) : "");
        for (std::size_t i = 0; job.is == publish && i < graph.ports.size(); ++i)
            outputs.push_back(i < graph.input_count() || is_cwl_value(graph, graph.published(i))
                                  ? ""
                                  : names.claim(graph.ports[i].name));
        if (job.is == share) scattered = names.claim("share");
        if (job.is == split || job.is == share)
            sequel = names.claim(job.is == split ? "shares" : "results");
        for (const ordering& rule : graph.graph.orderings)
            if (job.is == run && sequel.empty() && rule.earlier.has(job.task) &&
                rule.later.first < rule.later.end)
                sequel = names.claim("done");
    }

    /// Empty if the job does not take the wire.
    std::string input_for(const wire& from) const {
        for (std::size_t i = 0; i < wires.size(); ++i)
            if (wires[i].has_source_of(from)) return inputs[i];
        return {};
    }
};

inline document cwl_output(const port_description& port, const document& type) {
    document entry = document::object({{"type", type}});
    if (!port.options.doc.empty()) entry.add("doc", port.options.doc);
    return entry;
}

/// CWL cannot ask for retries, nor for a time limit on each element of a batch. The job then sees
/// to both itself.
inline bool times_itself(const task_options& asked) {
    return asked.retries > 0 || (asked.timeout.count() > 0 && asked.batch > 1);
}

inline void add_cwl_resources(document& tool, const task_options& asked) {
    document amounts;
    if (asked.cpus > 0) amounts.add("coresMin", asked.cpus);
    if (asked.memory > 0) amounts.add("ramMin", divided_rounding_up(asked.memory, 1 << 20));
    if (amounts) tool.at("requirements").add("ResourceRequirement", amounts);

    if (const std::uint64_t seconds = seconds_allowed(asked); seconds > 0 && !times_itself(asked))
        tool.at("requirements").at("ToolTimeLimit").add("timelimit", seconds);
    // The standard has nothing for GPUs. cwltool and Toil know this, and insist on the versions.
    if (asked.gpus > 0)
        tool.at("hints").add("cwltool:CUDARequirement",
                             document::object({{"cudaVersionMin", "1.0"},
                                               {"cudaComputeCapability", "1.0"},
                                               {"cudaDeviceCountMin", asked.gpus},
                                               {"cudaDeviceCountMax", asked.gpus}}));
}

/// A tool whose `inputs` and `outputs` are still to be filled.
inline document cwl_tool(const pipeline_description& graph, const exported_job& job,
                         const export_options& options, const std::string& layout) {
    document tool = document::object({{"class", "CommandLineTool"}});
    if (job.calls_step() && !graph.steps[job.task].doc.empty())
        tool.add("doc", graph.steps[job.task].doc);
    document command = document::list({options.command, "task", "cwl"});
    for (const std::string& word : options.read_words) command.push(word);
    command.push(graph.name);
    command.push(layout);
    for (const std::string& word : words_for(graph, job)) command.push(word);
    tool.add("baseCommand", command);
    tool.at("requirements")
        .at("InitialWorkDirRequirement")
        .at("listing")
        .push(document::object({{"entryname", cwl_inputs_file}, {"entry", "$(inputs)"}}));
    // A runner's cache would notice neither a new program nor a new value in that file.
    tool.at("requirements").at("WorkReuse").add("enableReuse", false);
    if (!options.image.empty())
        tool.at("hints").at("DockerRequirement").add("dockerPull", options.image);
    if (job.calls_step() && !graph.steps[job.task].options.pure)
        tool.at("requirements").at("NetworkAccess").add("networkAccess", true);
    if (job.calls_step()) add_cwl_resources(tool, graph.graph.tasks[job.task].options);
    tool.add("inputs", document::form::object);
    tool.add("outputs", document::form::object);
    return tool;
}

inline document cwl_step_tool(const pipeline_description& graph, const export_options& options) {
    const cwl_ports ports(graph, {});
    document tool = cwl_tool(graph, {}, options, export_digest_of(graph));
    for (std::size_t i = 0; i < ports.wires.size(); ++i)
        tool.at("inputs").add(ports.inputs[i], cwl_input(graph, ports.wires[i].node));
    for (std::size_t i = 0; const port_description& port : graph.steps[0].ports)
        if (const std::string& name = ports.outputs[i++]; !name.empty())
            tool.at("outputs").add(name, cwl_output(port, cwl_type_of(port)));
    return tool;
}

} // namespace stepbind::detail
