// A pack is a folder with the results of one job, or of one batch. docs/store-format.md has the
// format.
//
//     _results          the results, each with a checksum and with its small outputs
//     PORT.EXT          any other output of the result in slot 0
//     SLOT/PORT.EXT     the same for the other slots
//
// `_results` is only ever appended to, so a kill loses at most the result that was being written.
#pragma once

#include <stepbind/runtime/digests/digest.hpp>
#include <stepbind/runtime/results/job_result.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

inline constexpr std::string_view pack_file = "_results";

/// Where a pack is: in a folder of results, or under names in a store that keeps no files.
struct pack_place {
    value_address::form is = value_address::form::result;
    std::string where{};

    auto operator<=>(const pack_place&) const = default;

    std::string of_slot(std::size_t slot) const {
        return slot == 0 ? where : concat({where, "/", slot});
    }

    /// Among a map's results, a file `keeps_own_name`. Any other is called after its port.
    value_address address_of(const job_result& result, std::size_t slot, std::string_view port,
                             bool keeps_own_name = false) const {
        const std::optional<result_output> made = result.output(port);
        if (!made || contains(made->suffix, '/'))
            fail(exit_code::bad_input, {"output `", port, "` is missing"});
        value_address at{.is = is,
                         .shape = split_numbers(made->shape),
                         .location = std::string(made->location),
                         .digest = std::string(made->digest),
                         .name = std::string(port)};
        std::string file = concat({port, is == value_address::form::result ? made->suffix : ""});
        at.where = made->packed_size ? join(where, pack_file) : join(of_slot(slot), file);
        if (!made->name.empty() && keeps_own_name) {
            at.name = made->name;
            at.is_renamed = true;
        }
        if (made->packed_size) at.packed = {made->packed_at, *made->packed_size, std::move(file)};
        return at;
    }
};

inline constexpr char entry_start = '\x1e';

/// It covers the pack's name, so that an output which holds another pack is never taken for
/// results.
inline std::string entry_checksum(const pack_place& pack, std::string_view entry) {
    return xxh3().add(file_name_of(pack.where)).add(entry).text();
}

/// An empty result withdraws what the slot had.
inline std::string pack_entry(const pack_place& pack, std::size_t slot, const job_result& result,
                              std::string_view data) {
    const std::string entry =
        concat({" ", slot, " ", result.text().size(), " ", data.size(), "\n", result.text(), data});
    return concat({{std::string_view(&entry_start, 1)}, entry_checksum(pack, entry), entry});
}

using result_visitor = function_ref<void(std::size_t slot, const job_result&)>;

/// Visits the whole entries in `bytes`, which start at `offset` in the pack's file. Of two for one
/// slot, the later counts. Returns where the last whole one ends.
inline std::size_t parse_pack(const pack_place& pack, std::string_view bytes, std::size_t offset,
                              result_visitor visit) {
    constexpr std::size_t longest_line = 100;
    std::size_t end = 0;
    for (std::size_t at = 0; (at = bytes.find(entry_start, at)) != bytes.npos; ++at) {
        std::string_view line = bytes.substr(at + 1, longest_line);
        line = line.substr(0, line.find('\n'));
        const std::size_t text_at = at + line.size() + 2;
        const std::string_view checksum = take_until(line, ' ');
        std::size_t slot = 0;
        std::size_t text_size = 0;
        std::size_t data_size = 0;
        if (!parse_all(take_until(line, ' '), slot) ||
            !parse_all(take_until(line, ' '), text_size) || !parse_all(line, data_size) ||
            text_size > bytes.size() || data_size > bytes.size() ||
            text_at + text_size + data_size > bytes.size())
            continue;
        const std::size_t checked_at = at + 1 + checksum.size();
        const std::size_t next = text_at + text_size + data_size;
        if (checksum != entry_checksum(pack, bytes.substr(checked_at, next - checked_at))) continue;
        visit(slot, {bytes.substr(text_at, text_size), offset + text_at + text_size});
        end = next;
        at = next - 1;
    }
    return offset + end;
}

/// Visits none if the pack has not been started. Fails if it is there and cannot be read.
inline void read_pack(const pack_place& pack, const store_backend& values, result_visitor visit) {
    const std::string name = join(pack.where, pack_file);
    if (pack.is != value_address::form::result) {
        if (const std::shared_ptr<stored_value> value = find_value(values, name))
            parse_pack(pack, value->bytes().view, 0, visit);
        return;
    }
    const std::string path = result_path(values, name);
    const descriptor file = try_open(path, O_RDONLY | O_NONBLOCK);
    if (!file && errno == ENOENT) return;
    if (!file) fail_to("open", path);
    const file_status status = status_of(file);
    if (!S_ISREG(status.st_mode)) fail({cite(path), " is not a file"});
    parse_pack(pack, map_privately(file, static_cast<std::size_t>(status.st_size), path).view, 0,
               visit);
}

} // namespace stepbind::detail
