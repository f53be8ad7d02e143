// The digests of this program, and of the scripts and commands that its steps run.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/runtime/digests/digester.hpp>
#include <stepbind/runtime/external/finding.hpp>
#include <stepbind/runtime/os/modules.hpp>
#include <stepbind/runtime/os/process.hpp>

namespace stepbind::detail {

/// The executable by its content, and the shared libraries that it started with by their build ids
/// or, if they have none, their content.
class program_code {
public:
    program_code(std::string called_as, digester& digests)
        : called_as_(std::move(called_as)), digests_(digests) {}

    /// The program's digest. If `planned` has the stamp that the files have now, they are not read.
    const stamped_digest& identify(const stamped_digest& planned = {}) {
        if (!found_.digest.empty()) return found_;
        if (!planned.stamp.empty() && planned.stamp == combine(false).stamp)
            return found_ = planned;
        return found_ = combine(true);
    }

    /// The same for the script or the program of a step that is not C++, and the files that it
    /// depends on. They are looked at afresh each time. Empty for any other step.
    stamped_digest identify(const external_description& code, const stamped_digest& planned = {}) {
        if (code.call == nullptr) return {};
        const auto combine_code = [&](bool with_content) {
            tally all{with_content};
            for (const std::string_view word : code.words) all.content.add({word});
            all.content.add({code.stdin_name, code.stdout_name});
            // A missing file is reported when the job runs.
            for (const std::string& path : find_code_files(code))
                path.empty() ? all.add_text("missing") : add_file(all, path);
            return all.result();
        };
        if (!planned.stamp.empty() && planned.stamp == combine_code(false).stamp) return planned;
        return combine_code(true);
    }

    /// An address as a module and an offset, which are the same in every process of this program.
    /// Empty if it is on the stack or the heap.
    std::string place_of(const void* pointer) const {
        const auto address = reinterpret_cast<std::uintptr_t>(pointer);
        for (std::size_t i = 0; i < modules_.size(); ++i)
            if (address >= modules_[i].start && address < modules_[i].end)
                return concat({i, "+", address - modules_[i].start});
        return {};
    }

private:
    struct tally {
        bool with_content;
        digest content{};
        digest stamps{};
        bool stamped = true;

        void add_text(std::string_view text) {
            content.add({text});
            stamps.add({text});
        }
        stamped_digest result() const {
            return {content.text(), stamped ? stamps.text() : std::string()};
        }
    };

    void add_file(tally& all, const std::string& path) {
        stored_file file(open_file(path, O_RDONLY | O_NONBLOCK), path, false);
        file.format = file.inner_format = {};
        const survey files(file);
        all.stamps.add({files.changes()});
        if (!all.with_content) return;
        const stamped_digest found = digests_.identify(file, files);
        all.content.add({found.digest});
        all.stamped = all.stamped && !found.stamp.empty();
    }

    stamped_digest combine(bool with_content) {
        tally all{with_content};
        for (const loaded_module& one : modules_) {
            if (const std::string file = one.file_to_read(called_as_); !file.empty())
                add_file(all, file);
            else
                all.add_text(one.build_id);
        }
        return all.result();
    }

    std::string called_as_;
    digester& digests_;
    std::vector<loaded_module> modules_ = loaded_modules();
    stamped_digest found_;
};

} // namespace stepbind::detail
