// The digests of this program as a whole: its executable, and the libraries that it started with.
#pragma once

#include <stepbind/runtime/digests/code/elf_file.hpp>
#include <stepbind/runtime/digests/dependencies.hpp>
#include <stepbind/runtime/os/modules.hpp>
#include <stepbind/runtime/os/process.hpp>

namespace stepbind::detail {

/// One of the things that a step's code is made of.
struct code_part {
    std::string label{}; ///< What a message calls it.
    std::string digest{};
};

class program_code {
public:
    const std::vector<loaded_module> modules = loaded_modules();

    program_code(std::string called_as, digester& digests)
        : called_as_(std::move(called_as)), digests_(digests) {}

    /// The executable's.
    std::string path() const {
        std::string found = link_target("/proc/self/exe");
        constexpr std::string_view replaced = " (deleted)"; // After a rebuild.
        if (found.ends_with(replaced)) found.resize(found.size() - replaced.size());
        return found.empty() ? called_as_ : found;
    }

    std::string name() const { return printable(file_name_of(path()), ""); }

    /// By the executable's content, and the libraries' build ids or, if they have none, their
    /// content. If `planned` has the stamp that the files have now, they are not read.
    const stamped_digest& identify(const stamped_digest& planned = {}) {
        if (!found_.digest.empty()) return found_;
        if (!planned.stamp.empty() && planned.stamp == combine(false).stamp)
            return found_ = planned;
        return found_ = combine(true);
    }

    const std::vector<code_part>& libraries() {
        identify();
        return libraries_;
    }

    owned_bytes bytes_of(const loaded_module& one) const {
        return open_dependency(one.path.empty() ? own_executable(called_as_) : one.path)->bytes();
    }

    /// The executable's digest without what depends on the folder that it was built in.
    std::string digest_of_image() {
        const std::string question = digest({"image", identify().digest}).text();
        std::string answer = digests_.remembered.recall(question, false);
        if (answer.empty()) digests_.remembered.remember(question, answer = read_image());
        return answer;
    }

    /// Null for an address on the stack or the heap.
    const loaded_module* module_at(const void* pointer) const {
        const auto address = reinterpret_cast<std::uintptr_t>(pointer);
        for (const loaded_module& one : modules)
            if (address >= one.start && address < one.end) return &one;
        return nullptr;
    }

    /// An address as a module and an offset, which are the same in every process of this program.
    /// Empty if it is on the stack or the heap.
    std::string place_of(const void* pointer) const {
        const loaded_module* const one = module_at(pointer);
        return one == nullptr ? ""
                              : concat({one - modules.data(), "+",
                                        reinterpret_cast<std::uintptr_t>(pointer) - one->start});
    }

private:
    std::string read_image() const {
        const owned_bytes file = bytes_of(modules[0]);
#ifdef __linux__
        try {
            return elf_file(file.view).digest_of_image();
        } catch (const error&) { // NOLINT(bugprone-empty-catch): the whole file will do.
        }
#endif
        return xxh3().add(file.view).text();
    }

    stamped_digest combine(bool with_content) {
        digest content;
        digest stamps;
        bool is_stamped = true;
        for (const loaded_module& one : modules) {
            std::string id = digest({one.build_id}).text();
            stamps.add({id});
            if (const std::string path = one.file_to_read(called_as_); !path.empty()) {
                const std::shared_ptr<stored_file> file = open_dependency(path);
                const survey files(*file);
                stamps.add({files.changes()});
                const stamped_digest found =
                    with_content ? digests_.identify(*file, files) : stamped_digest();
                is_stamped = is_stamped && (!with_content || !found.stamp.empty());
                id = found.digest;
            }
            content.add({id});
            if (with_content && !one.path.empty())
                libraries_.push_back({"the library " + quoted_name(file_name_of(one.path)), id});
        }
        return {content.text(), is_stamped ? stamps.text() : std::string()};
    }

    std::string called_as_;
    digester& digests_;
    stamped_digest found_;
    std::vector<code_part> libraries_;
};

} // namespace stepbind::detail
