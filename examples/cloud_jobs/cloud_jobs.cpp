// Components that launch labelled Vertex AI jobs, with the parameters of Kubeflow's ML Engine ones.
#include "vertex.hpp"

#include <random>

using Text = const std::string&;
using Texts = const std::vector<std::string>&;
using Token = const std::optional<sb::secret>&;

/// What both components need to launch a job.
struct Launch {
    std::string project;
    std::string region;
    std::string id_prefix;
    std::string id;
    sb::gcp_labels labels;
    int wait_interval;
    Connection connection;
    std::optional<sb::secret> token;
    bool print_only;

    /// Returns the finished job, or an empty object if the request was only printed.
    Json run(sb::context& ctx, Text collection, Json request) const {
        const char* of_run = std::getenv("VERTEX_AI_PIPELINES_RUN_LABELS");
        request["labels"] = Json::parse(of_run != nullptr && *of_run != '\0' ? of_run : "{}");
        request["labels"].update(Json(std::map(labels.begin(), labels.end())));
        // Only a retry of the step arrives at the same one.
        const std::string name =
            id.empty() ? id_prefix + std::to_string(checksum(request.dump() + name_of_run(ctx)))
                       : id;
        request["displayName"] = name;
        request["labels"][id_label] = std::to_string(checksum(name));
        if (request["labels"].size() > 64)
            bad_parameter(
                "with the job's own label there are more than the 64 that Google Cloud allows");
        if (print_only) {
            std::cout << request.dump(2) << std::endl;
            return Json::object();
        }
        const sb::secret access = token ? *token : sb::secret("env:GOOGLE_OAUTH_ACCESS_TOKEN");
        return Vertex(ctx, connection, access, region, std::chrono::seconds(wait_interval))
            .run("projects/" + project + "/locations/" + region + "/" + collection, request);
    }

    /// The same in every attempt of one run, and in no other run.
    std::string name_of_run(sb::context& ctx) const {
        if (print_only) return {};
        // Each attempt has a pod, whose name is its run's with a number at the end.
        if (const char* const found = std::getenv("KFP_POD_NAME")) {
            const std::string pod = found;
            return pod.substr(0, pod.rfind('-'));
        }
        if (const char* const labels_of_run = std::getenv("VERTEX_AI_PIPELINES_RUN_LABELS"))
            return labels_of_run;
        std::random_device random;
        std::string name = ctx.restore<std::string>().value_or(std::to_string(random()) + "-" +
                                                               std::to_string(random()));
        ctx.checkpoint(name);
        return name;
    }

    static std::uint64_t checksum(Text text) {
        std::uint64_t sum = 0;
        for (const char c : text)
            sum = (sum + static_cast<unsigned char>(c)) * 0x9E3779B97F4A7C15 + (sum >> 29);
        return sum;
    }
};

/// Vertex AI names a prebuilt image where ML Engine took two version numbers.
std::string prebuilt_image(Text repository, std::string runtime, std::string python) {
    if (repository.empty() || runtime.empty() || python.empty())
        bad_parameter(
            "give master_image_uri, or image_repository with runtime_version and python_version");
    std::replace(runtime.begin(), runtime.end(), '.', '-');
    std::erase(python, '.');
    // The images for Python 3.7 came first, and do not say so.
    return repository + "/tf-cpu." + runtime + (python == "37" ? "" : ".py" + python) + ":latest";
}

std::pair<std::string, std::string>
train_job(sb::context& ctx, Text project, Text region, Text python_module, Texts package_uris,
          Texts args, Text job_dir, Text python_version, Text runtime_version,
          Text image_repository, Text master_image, Text worker_image, int workers,
          Text machine_type, const Json& training_input, Text id_prefix, Text id,
          const sb::gcp_labels& labels, int wait_interval, const Connection& connection,
          bool print_only, int timeout, Token token) {
    if (python_module.empty() != package_uris.empty())
        bad_parameter("python_module and package_uris go together");
    if (!worker_image.empty() && workers == 0)
        bad_parameter("worker_image_uri needs a worker_count");
    if (!master_image.empty() && !(runtime_version + python_version).empty())
        bad_parameter(
            "master_image_uri decides the versions; leave runtime_version and python_version out");
    const std::string image =
        master_image.empty() ? prebuilt_image(image_repository, runtime_version, python_version)
                             : master_image;
    // ML Engine passed this to a Python module, and Vertex AI does not.
    std::vector<std::string> module_args = args;
    if (!job_dir.empty() && std::none_of(args.begin(), args.end(),
                                         [](Text arg) { return arg.starts_with("--job-dir"); }))
        module_args.insert(module_args.end(), {"--job-dir", job_dir});
    const auto pool = [&](Text its_image, int replicas) {
        Json spec{{"machineSpec", {{"machineType", machine_type}}}, {"replicaCount", replicas}};
        if (python_module.empty())
            spec["containerSpec"] = {{"imageUri", its_image}, {"args", args}};
        else
            spec["pythonPackageSpec"] = {{"executorImageUri", its_image},
                                         {"packageUris", package_uris},
                                         {"pythonModule", python_module},
                                         {"args", module_args}};
        return spec;
    };
    Json spec;
    spec["workerPoolSpecs"].push_back(pool(image, 1));
    if (workers > 0)
        spec["workerPoolSpecs"].push_back(
            pool(worker_image.empty() ? image : worker_image, workers));
    if (!job_dir.empty()) spec["baseOutputDirectory"]["outputUriPrefix"] = job_dir;
    // The service's own limit holds even if this step is killed before it can cancel the job.
    spec["scheduling"]["timeout"] = std::to_string(timeout) + "s";
    spec.merge_patch(training_input);

    const Json job =
        Launch{project, region, id_prefix, id, labels, wait_interval, connection, token, print_only}
            .run(ctx, "customJobs", {{"jobSpec", spec}});
    return {job.value("name", ""),
            job.value("/jobSpec/baseOutputDirectory/outputUriPrefix"_json_pointer, "")};
}

/// A batch prediction can succeed without some of its instances. Another attempt would pay for the
/// same result, so this is bad input, which is not retried.
void require_few_failures(const Json& job, int allowed) {
    const Json reasons = job.value("partialFailures", Json::array());
    const Json counts = job.value("completionStats", Json::object());
    const long long incomplete = std::stoll(counts.value("incompleteCount", "0"));
    const long long lost = std::stoll(counts.value("failedCount", "0")) + incomplete;
    const bool is_partial = !reasons.empty() || job.at("state") != "JOB_STATE_SUCCEEDED";
    const bool is_counted = incomplete >= 0 && (lost > 0 || !is_partial);
    if (is_counted && lost <= allowed) return;
    throw sb::error(job.at("name").get<std::string>() + " made no prediction for " +
                        (is_counted ? std::to_string(lost) : "an unknown number") +
                        " of its instances (" +
                        job.value("/partialFailures/0/message"_json_pointer, "no reason given") +
                        "); correct the input" + (is_counted ? ", or raise allowed_failures" : ""),
                    sb::exit_code::bad_input);
}

std::pair<std::string, std::string>
prediction_job(sb::context& ctx, Text project, Text region, Text model, Texts input_paths,
               Text input_format, Text output_path, Text output_format, Text machine_type,
               const Json& prediction_input, Text id_prefix, const sb::gcp_labels& labels,
               int wait_interval, const Connection& connection, bool print_only, Text serving_image,
               int allowed_failures, Token token) {
    Json request{{"inputConfig",
                  {{"instancesFormat", input_format}, {"gcsSource", {{"uris", input_paths}}}}},
                 {"outputConfig",
                  {{"predictionsFormat", output_format},
                   {"gcsDestination", {{"outputUriPrefix", output_path}}}}},
                 {"dedicatedResources", {{"machineSpec", {{"machineType", machine_type}}}}}};
    if (model.starts_with("gs://"))
        request["unmanagedContainerModel"]["artifactUri"] = model;
    else
        request["model"] = model;
    if (model.starts_with("gs://") && !serving_image.empty())
        request["unmanagedContainerModel"]["containerSpec"]["imageUri"] = serving_image;
    request.merge_patch(prediction_input);
    if (model.starts_with("gs://") &&
        !request.contains("/unmanagedContainerModel/containerSpec/imageUri"_json_pointer))
        bad_parameter("a model in Cloud Storage needs a serving_image_uri");

    const Json job =
        Launch{project, region, id_prefix, "", labels, wait_interval, connection, token, print_only}
            .run(ctx, "batchPredictionJobs", request);
    if (!print_only) require_few_failures(job, allowed_failures);
    return {job.value("name", ""), job.value("/outputInfo/gcsOutputDirectory"_json_pointer, "")};
}

constexpr auto none = [] { return std::vector<std::string>(); };
constexpr auto no_changes = [] { return Json::object(); };
constexpr auto an_object =
    sb::satisfies("a JSON object", [](const Json& value) { return value.is_object(); });
// These become part of a URL.
constexpr auto an_id =
    sb::satisfies("letters, digits and -", [](Text id) { return consists_of(id, "-"); });

constexpr auto project = sb::param<"project_id">.check(an_id).doc("the Google Cloud project");
constexpr auto region = sb::param<"region">.check(an_id).doc("such as us-central1");
constexpr auto machine = sb::param<"machine_type">("n1-standard-4");
constexpr auto prefix =
    sb::param<"job_id_prefix">("job-").doc("starts the job's generated display name");
constexpr auto labels = sb::param<"labels">([] { return sb::gcp_labels(); }).doc("put on the job");
constexpr auto interval =
    sb::param<"wait_interval">(30).check(sb::at_least(0)).doc("seconds between polls");
constexpr auto connection =
    sb::param<"connection">([] { return Connection(); }).doc("another endpoint");
constexpr auto token =
    sb::param<"token">.doc("the access token, if it is not in GOOGLE_OAUTH_ACCESS_TOKEN");
constexpr auto print_only =
    sb::param<"print_only">(false).doc("print the request, and submit nothing");

constexpr auto train =
    sb::step<"train">(
        train_job, project, region,
        sb::param<"python_module">("").doc("to run once the packages are installed"),
        sb::param<"package_uris">(none).doc("in Cloud Storage"),
        sb::param<"args">(none).doc("for the training program"),
        sb::param<"job_dir">("").doc("where in Cloud Storage the job writes"),
        sb::param<"python_version">(""), sb::param<"runtime_version">("").doc("of TensorFlow"),
        sb::param<"image_repository">("").doc("of Google's prebuilt training images"),
        sb::param<"master_image_uri">(""), sb::param<"worker_image_uri">(""),
        sb::param<"worker_count">(0).check(sb::at_least(0)), machine,
        sb::param<"training_input">(no_changes)
            .check(an_object)
            .doc("merged into the CustomJobSpec"),
        prefix,
        sb::param<"job_id">("").doc("the display name; a live or successful job with it is reused"),
        labels, interval, connection, print_only,
        sb::param<"timeout">(7 * 24 * 3600)
            .check(sb::at_least(1))
            .doc("seconds after which the service ends the job"),
        token, sb::out<"job_id">.doc("the job's resource name"), sb::out<"job_dir">)
        .doc("Runs a custom training job");

constexpr auto batch_predict =
    sb::step<"batch_predict">(
        prediction_job, project, region,
        sb::param<"model_path">.doc("a model's resource name, or its folder in Cloud Storage"),
        sb::param<"input_paths">,
        sb::param<"input_data_format">.check(
            sb::one_of("jsonl", "csv", "tf-record", "tf-record-gzip", "file-list")),
        sb::param<"output_path">,
        sb::param<"output_data_format">("jsonl").check(sb::one_of("jsonl", "csv")), machine,
        sb::param<"prediction_input">(no_changes)
            .check(an_object)
            .doc("merged into the BatchPredictionJob"),
        prefix, labels, interval, connection, print_only,
        sb::param<"serving_image_uri">("").doc("for a model in Cloud Storage"),
        sb::param<"allowed_failures">(0)
            .check(sb::at_least(0))
            .doc("instances that may get no prediction"),
        token, sb::out<"job_id">.doc("the job's resource name"), sb::out<"output_dir">)
        .doc("Runs a batch prediction job");

int main(int argc, char** argv) { return sb::run_cli(argc, argv, train, batch_predict); }
