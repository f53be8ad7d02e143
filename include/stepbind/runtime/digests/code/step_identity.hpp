// Each step's own code identity, in a program that is linked with `stepbind::incremental`.
#pragma once

#include <stepbind/program/entry_point.hpp>
#include <stepbind/runtime/digests/code/program_code.hpp>

#if defined(STEPBIND_COMPILED) && defined(__linux__) && defined(__x86_64__)
#define STEPBIND_DETAIL_READS_SECTIONS
#include <stepbind/runtime/digests/code/reachable_code.hpp>
#endif

namespace stepbind::detail {

struct step_identity {
    std::string start_up;
    std::string own;
};

#ifdef STEPBIND_DETAIL_READS_SECTIONS

class step_identities {
public:
    /// `items` is null if several steps are to run in one process.
    step_identities(program_code& program, digester& digests, const program_items* items)
        : program_(program), remembered_(digests.remembered), items_(items) {}

    /// Nothing if only the whole executable identifies it.
    std::optional<step_identity> identify(const step_description& step) try {
        const start_up_roots given = roots_of_start_up();
        digest question({"start-up", program_.identify().digest, given.call_marker});
        for (const std::vector<code_root>* roots : {&given.runtime, &given.items})
            add_to(question, *roots);
        const std::string start_up = remembered(question, [&] { return code().start_up_digest(); });
        if (start_up == unproven) return {};

        digest in_libraries;
        const std::vector<code_root> roots = roots_of(step, in_libraries);
        add_to(question, roots);
        const std::string own = remembered(question, [&] { return code().digest_from(roots); });
        if (own == unproven) return {};
        return step_identity{digest({start_up, floating_point_modes()}).text(),
                             in_libraries.add({own}).text()};
    } catch (const error&) {
        return {};
    }

    /// Why the whole executable identifies every step; empty if it does not.
    std::string why_whole() try {
        code();
        return {};
    } catch (const error& cause) {
        return cause.what();
    }

    /// The same for one step.
    std::string why_whole(const step_description& step) try {
        digest in_libraries;
        code().digest_from(roots_of(step, in_libraries));
        return {};
    } catch (const error& cause) {
        return cause.what();
    }

    /// Whether an edit to the step's function changes every step.
    bool is_start_up(const step_description& step) {
        return is_in_executable(step.origin.function) &&
               code().is_start_up(address_of(step.origin.function));
    }

private:
    static constexpr std::string_view unproven = "00000000000000000000000000000000";

    /// It is large, and a resume needs none of it.
    struct opened_program {
        owned_bytes bytes;
        owned_bytes standard_library;
        elf_file elf{bytes.view};
        std::set<std::string_view> standard_names{};
        std::optional<linked_file> linked{};
        std::optional<reachable_code> code{};
    };

    /// Even a `main` that calls nothing can set these.
    static std::string floating_point_modes() {
        constexpr unsigned exception_flags = 0x3F;
        std::uint16_t x87 = 0;
        asm volatile("fnstcw %0" : "=m"(x87));
        return concat({__builtin_ia32_stmxcsr() & ~exception_flags, " ", x87});
    }

    static void add_to(digest& question, std::span<const code_root> roots) {
        question.add({roots.size()});
        for (const code_root& root : roots) question.add({root.address, root.size});
    }

    std::string remembered(const digest& question, function_ref<std::string()> find) {
        std::string answer = remembered_.recall(question.text(), false);
        try {
            if (answer.empty()) answer = find();
        } catch (const error&) {
            answer = unproven;
        }
        remembered_.remember(question.text(), answer);
        return answer;
    }

    bool is_in_executable(const void* pointer) const {
        return program_.module_at(pointer) == program_.modules.data();
    }

    std::uint64_t address_of(const void* pointer) const {
        return reinterpret_cast<std::uintptr_t>(pointer) - program_.modules[0].bias;
    }

    start_up_roots roots_of_start_up() const {
        if (items_ == nullptr) fail({"several steps run in one process"});
        start_up_roots roots;
        std::vector<const void*> runtime{reinterpret_cast<const void*>(&run_program),
                                         items_->engine, items_->call_marker};
        for (const store_scheme& scheme : items_->schemes)
            runtime.push_back(reinterpret_cast<const void*>(scheme.open));
        for (const void* pointer : runtime) {
            if (!is_in_executable(pointer)) fail({"stepbind's runtime is in a shared library"});
            (pointer == items_->call_marker ? roots.call_marker
                                            : roots.runtime.emplace_back().address) =
                address_of(pointer);
        }
        for (const entry_point& one : items_->entries)
            if (is_in_executable(one.object))
                roots.items.push_back({address_of(one.object), one.object_size});
        return roots;
    }

    /// All that the runtime calls or reads for the step. A library counts whole, so a place in one
    /// is only added to `in_libraries`.
    std::vector<code_root> roots_of(const step_description& step, digest& in_libraries) const {
        if (step.origin.has_own_copy)
            fail({"its function or one of its codecs has a copy constructor of its own"});
        std::vector<code_root> roots;
        const auto add = [&](auto* typed, std::size_t size = 0) {
            const void* const pointer = reinterpret_cast<const void*>(typed);
            const std::string place = pointer != nullptr ? program_.place_of(pointer) : "none";
            if (place.empty())
                fail({"its step holds data, and is made while the program runs; declare the step "
                      "and its pipeline as constexpr variables at namespace scope"});
            if (is_in_executable(pointer)) roots.push_back({address_of(pointer), size});
            in_libraries.add({is_in_executable(pointer) ? "here" : place});
        };
        add(step.call);
        add(step.external.call);
        add(step.checkpoints);
        add(step.origin.function);
        for (const std::string_view data : step.origin.data) add(data.data(), data.size());
        for (const void* function : step.origin.defaults) add(function);
        for (const port_description& port : step.ports) {
            const format_extras& extras = port.codecs.extras;
            for (const schema* type : {port.type, port.stand_in, extras.stored_again_as}) add(type);
            if (!port.entries.empty()) add(port.entries.data(), port.entries.size_bytes());
            add(port.make_default);
            add(port.check);
            add(extras.gzip);
            add(extras.fast_json);
            add(extras.rows);
        }
        return roots;
    }

    reachable_code& code() {
        const start_up_roots roots = roots_of_start_up();
        if (opened_ == nullptr) {
            const auto standard = std::ranges::find_if(program_.modules, [](const auto& one) {
                const std::string_view name = file_name_of(one.path);
                return name.starts_with("libstdc++.so") || name.starts_with("libc++.so");
            });
            opened_ = std::make_unique<opened_program>(opened_program{
                program_.bytes_of(program_.modules[0]),
                standard != program_.modules.end() ? program_.bytes_of(*standard) : owned_bytes()});
        }
        opened_program& its = *opened_;
        if (its.code) return *its.code;
        if (is_incremental(its.elf) && !its.standard_library.view.empty())
            for (const elf_symbol& one : elf_file(its.standard_library.view).symbols(".dynsym"))
                if (one.section != 0) its.standard_names.insert(one.name);
        return its.code.emplace(its.linked.emplace(its.elf, its.standard_names), roots);
    }

    program_code& program_;
    remembered_digests& remembered_;
    const program_items* items_;
    std::unique_ptr<opened_program> opened_;
};

#else

class step_identities {
public:
    step_identities(program_code&, digester&, const program_items*) {}

    static std::optional<step_identity> identify(const step_description&) { return {}; }
    static std::string why_whole() {
        return "a step has its own identity only with stepbind::incremental, on x86-64 Linux";
    }
    static std::string why_whole(const step_description&) { return why_whole(); }
    static bool is_start_up(const step_description&) { return false; }
};

#endif

} // namespace stepbind::detail
