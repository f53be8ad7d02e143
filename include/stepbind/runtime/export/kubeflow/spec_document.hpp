// The file that `export kfp` prints, to which a step's or a pipeline's writer adds its parts.
#pragma once

#include <stepbind/core/version.hpp>
#include <stepbind/runtime/export/common/identifiers.hpp>
#include <stepbind/runtime/export/common/yaml.hpp>
#include <stepbind/runtime/export/exporter.hpp>
#include <stepbind/runtime/export/kubeflow/artifacts.hpp>
#include <stepbind/runtime/export/kubeflow/spec_pieces.hpp>
#include <stepbind/values/labels.hpp>

namespace stepbind::detail {

/// The parts of a PipelineSpec, and of the Kubernetes platform spec that may follow it.
class spec_document {
public:
    document root;
    code_words code;

    explicit spec_document(const export_options& options) : code(options), options_(options) {
        for (const document& label : options.labels.items())
            if (const std::string fault = label_fault(label.key(), label.text(), kubernetes_fault);
                !fault.empty())
                fail(exit_code::usage, {fault});
        for (const document& secret : options.secrets.items())
            if (!surviving(secret.text(), "mount it elsewhere").starts_with('/'))
                fail(exit_code::usage, {"--secret ", printable(secret.key()),
                                        ": give the whole path of a folder to mount it at"});
    }

    /// Gives each secret that `owner` requires a default: the key `value` of the Kubernetes secret
    /// of its name, which the containers that take it mount.
    template <class Owner>
    Owner with_mounted_secrets(Owner owner) {
        for (port_description& port : owner.ports) {
            if (!port.is_secret || !port.is_required()) continue;
            const std::string name = kubeflow_name(port.name);
            const std::string folder = options_.secrets[name] ? options_.secrets[name].text()
                                                              : "/var/run/stepbind/" + name;
            if (!options_.secrets[name]) mounts_.add(name, folder);
            port.has_default = true;
            port.fallback = std::make_shared<document>("file:" + join(folder, "value"));
        }
        return owner;
    }

    void add_component(const std::string& name, document component) {
        components_.add("comp-" + name, std::move(component));
    }

    /// A name for a new task and its component. Argo gives each task several more, which begin with
    /// its own, so none may be another task's.
    std::string claim(const std::string& wanted_name) {
        std::string name = short_enough(wanted_name);
        while (true) {
            const name_list own{name, concat({name, "-driver"}), concat({name, "-iteration"}),
                                concat({name, "-", name, "-iterator"})};
            if (std::ranges::none_of(
                    own, [&](const std::string& one) { return taken_.contains(one); })) {
                taken_.insert(own.begin(), own.end());
                return name;
            }
            name = short_enough(concat({name, "-task"}));
        }
    }

    /// Keeps tasks from having this name.
    void reserve(const std::string& name) { taken_.insert(short_enough(name)); }

    /// Adds a component that runs `prog task kfp ARGUMENTS {{$}}`, and returns its container.
    /// `inputs` are those of the spec's own that it takes.
    document& add_container(const std::string& name, document component, name_list arguments,
                            std::int64_t seconds = 0, const name_list& inputs = {}) {
        component.add("executorLabel", "exec-" + name);
        add_component(name, std::move(component));
        arguments.emplace_back("{{$}}");
        document pod;
        if (!options_.labels.items().empty()) pod.at("podMetadata").add("labels", options_.labels);
        if (seconds > 0) pod.add("activeDeadlineSeconds", seconds);
        document secrets = options_.secrets;
        for (const std::string& input : inputs)
            if (const document& mount = mounts_[kubeflow_name(input)])
                secrets.at(mount.key()).assign(mount);
        for (const document& secret : secrets.items()) {
            document mounted =
                document::object({{"secretName", secret.key()}, {"mountPath", secret.text()}});
            mounted.at("secretNameParameter").at("runtimeValue").add("constant", secret.key());
            pod.at("secretAsVolume").push(mounted);
        }
        if (pod) pods_.add("exec-" + name, pod);
        return executors_.add("exec-" + name, document::form::object)
            .add("container", container_of(options_, "kfp", arguments));
    }

    std::string text(const interface& owner) {
        if (const document artifacts = root["inputDefinitions"]["artifacts"];
            artifacts && options_.imports_inputs)
            import_inputs(owner, artifacts);
        else if (artifacts)
            report(
                {owner.name, " takes the artifact `", artifacts.items()[0].key(),
                 "`, so this spec is a component for other pipelines; to upload and run it as it "
                 "is, add --import-inputs\n"});
        document info = document::object({{"name", short_enough(kubeflow_name(owner.name))}});
        if (!owner.doc.empty()) info.add("description", spaced_out(owner.doc));
        std::string yaml = to_yaml(
            document::object({{"pipelineInfo", info},
                              {"schemaVersion", "2.1.0"},
                              {"sdkVersion", concat({"stepbind-", version})},
                              {"root", root},
                              {"components", components_},
                              {"deploymentSpec", document::object({{"executors", executors_}})}}));
        if (!pods_) return yaml;
        document platform;
        platform.at("platforms").at("kubernetes").at("deploymentSpec").add("executors", pods_);
        return concat({yaml, "---\n", to_yaml(platform)});
    }

private:
    /// A run can be given only parameters, so each artifact becomes a URI and a task that imports
    /// it.
    void import_inputs(const interface& owner, const document& artifacts) {
        document parameters = root["inputDefinitions"]["parameters"];
        document& tasks = root.at("dag").at("tasks");
        const document readers = tasks;
        for (const document& artifact : artifacts.items()) {
            if (artifact["isOptional"])
                fail(exit_code::usage, {owner.name, ": input `", artifact.key(),
                                        "` is optional, and Kubeflow cannot skip an importer"});
            const std::string name = claim("import-" + kubeflow_name(artifact.key()));
            const std::string& doc = artifact["description"].text();
            parameters.add(
                artifact.key(),
                document::object({{"parameterType", "STRING"},
                                  {"description", doc.empty() ? "a URI" : doc + " (a URI)"}}));
            tasks.add(name, add_importer(name, artifact));
            for (const document& reader : readers.items())
                for (const document& input : reader["inputs"]["artifacts"].items()) {
                    if (input["componentInputArtifact"].text() != artifact.key()) continue;
                    document& task = tasks.at(reader.key());
                    task.at("inputs")
                        .at("artifacts")
                        .at(input.key())
                        .assign(output_of(name, "artifact", carrier::artifact));
                    task.at("dependentTasks").push(name);
                }
        }
        root.at("inputDefinitions").assign(document::object({{"parameters", parameters}}));
    }

    /// Returns its task. It imports anew each time, or the cache would miss a change to the file.
    document add_importer(const std::string& name, const document& artifact) {
        document component = document::object({{"executorLabel", "exec-" + name}});
        component.at("inputDefinitions").at("parameters").at("uri").add("parameterType", "STRING");
        component.at("outputDefinitions")
            .at("artifacts")
            .at("artifact")
            .add("artifactType", artifact["artifactType"]);
        add_component(name, std::move(component));
        executors_.at("exec-" + name)
            .add("importer",
                 document::object({{"artifactUri", document::object({{"runtimeParameter", "uri"}})},
                                   {"typeSchema", artifact["artifactType"]},
                                   {"reimport", true},
                                   {"metadata", document::object({{imported_key, 1}})}}));
        document task = task_spec(name, false);
        pass_input(task, {"uri", 0, carrier::parameter}, artifact.key());
        return task;
    }

    const export_options& options_;
    std::set<std::string> taken_;
    document components_{document::form::object};
    document executors_{document::form::object};
    document pods_;
    document mounts_; ///< The folder of each secret that a parameter needs.
};

} // namespace stepbind::detail
