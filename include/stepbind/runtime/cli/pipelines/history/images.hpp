// The images among runs' outputs, for the report.
#pragma once

#include <stepbind/runtime/engine/history/run_results.hpp>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace stepbind::detail {

/// Empty for a file that a browser would not show as an image.
inline std::string_view image_type_of(std::string_view name) {
    constexpr std::string_view types[][2] = {{"png", "png"},   {"jpg", "jpeg"}, {"gif", "gif"},
                                             {"webp", "webp"}, {"bmp", "bmp"},  {"svg", "svg+xml"}};
    const std::string format = format_of(concat({"file", name}));
    for (const auto& [extension, type] : types)
        if (usual_spelling(format) == extension) return type;
    return {};
}

inline std::string as_base64(std::string_view bytes) {
    using namespace boost::archive::iterators;
    using digits = base64_from_binary<transform_width<const char*, 6, 8>>;
    std::string text(digits(bytes.data()), digits(bytes.data() + bytes.size()));
    return text.append((3 - bytes.size() % 3) % 3, '=');
}

struct run_image {
    std::string caption;
    std::size_t number = 0; ///< Equal images have the same, and only the first has a `url`.
    std::string url{};
    std::string_view why_absent{};
};

class image_gallery {
public:
    explicit image_gallery(const history& all)
        : all_(all), digests_(all.values, "report", digest_trust::only_own) {}

    std::vector<run_image> images_of(const past_run& run) {
        images_.clear();
        for (const published_record& output : run.record.published()) {
            const task_record* const task = run.record.find_task(output.task);
            if (task == nullptr || !task->trace || !has_images(run, output)) continue;
            first_ = images_.size();
            try {
                add_output(run, *task, output);
            } catch (const error&) {
                images_.push_back({.caption = output.name, .why_absent = "its result is not here"});
            }
        }
        return images_;
    }

private:
    // So that the page still opens, and goes in an email.
    static constexpr std::size_t most_of_an_output = 12;
    static constexpr std::size_t most_bytes = 16 << 20;

    static bool has_images(const past_run& run, const published_record& output) {
        bool found = !image_type_of(output.element_suffix.value_or("")).empty() ||
                     (output.content && !image_type_of(output.content->suffix).empty());
        if (!found && output.content && output.content->is_folder)
            for_each_listed_file(read_listing(run.history(), output.content->digest).value_or(""),
                                 [&](std::string_view, std::string_view path) {
                                     found = found || !image_type_of(path).empty();
                                 });
        return found;
    }

    void add_output(const past_run& run, const task_record& task, const published_record& output) {
        run_results results(run, all_.values, all_.cache_of(run), nullptr, digests_);
        std::size_t missing = 0;
        std::size_t count = 0;
        const task_list list = results.find(
            task, {output.port}, [&](const result_name&) { return count++ <= most_of_an_output; },
            missing);
        for (std::size_t job = 0; job < list.jobs.size(); ++job) {
            if (!list.jobs[job].result) continue;
            const std::shared_ptr<stored_value> value =
                open_address(list.address_of(list.jobs[job], output.port), all_.values);
            add_value(*value, list.is_map ? concat({output.name, "[", list.title_of(job), "]"})
                                          : output.name);
        }
        if (missing > 0) fail({"a result is gone"});
    }

    void add_value(stored_value& value, const std::string& caption) {
        const std::size_t count = images_.size() - first_;
        if (count > most_of_an_output) return;
        if (value.is_folder()) {
            for (const std::string& name : value.children())
                add_value(*open_child(value, name), join(caption, name));
        } else if (const std::string_view type = image_type_of("." + value.format); !type.empty()) {
            if (count == most_of_an_output)
                return images_.push_back(
                    {.caption = caption, .why_absent = "this and any more are left out"});
            const owned_bytes bytes = value.bytes();
            const std::string hash = xxh3().add(type).add(bytes.view).text();
            if (!numbers_.contains(hash) && size_ + bytes.view.size() > most_bytes)
                return images_.push_back(
                    {.caption = caption, .why_absent = "the page has no room for it"});
            const auto [known, is_new] = numbers_.try_emplace(hash, numbers_.size());
            size_ += is_new ? bytes.view.size() : 0;
            images_.push_back(
                {caption, known->second,
                 is_new ? concat({"data:image/", type, ";base64,", as_base64(bytes.view)}) : ""});
        }
    }

    const history& all_;
    digester digests_;
    std::vector<run_image> images_;
    std::size_t first_ = 0; ///< Of the current output's.
    std::map<std::string, std::size_t> numbers_;
    std::size_t size_ = 0;
};

} // namespace stepbind::detail
