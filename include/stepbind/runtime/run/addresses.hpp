// Opening the values that a request names by their addresses.
#pragma once

#include <stepbind/runtime/run/parameters.hpp>
#include <stepbind/runtime/store/directory_backend.hpp>

namespace stepbind::detail {

/// A value that a request holds itself.
class inline_value final : public stored_value {
public:
    explicit inline_value(std::string json) : json_(std::move(json)) {
        label = "the given value";
        format = "json";
    }
    owned_bytes bytes() override { return {json_, shared_from_this()}; }
    owned_path path() override { fail({"it was given as a parameter, where a file is wanted"}); }

private:
    std::string json_;
};

/// Several values that a request presents as one.
class gathered_value final : public stored_value {
public:
    /// `list` makes the parts when they are asked for, so that a million are not held twice.
    explicit gathered_value(std::function<partition()> list) : list_(std::move(list)) {
        format = "parts";
    }
    owned_bytes bytes() override { refuse(); }
    owned_path path() override { refuse(); }
    bool is_folder() const override { return true; }
    std::optional<partition> native_parts() override { return list_(); }

private:
    [[noreturn]] static void refuse() { fail({"it is several values, where one is wanted"}); }
    std::function<partition()> list_;
};

inline constexpr std::string_view results_folder_name = "results-v2";

/// The path of an address in the form `result`.
inline std::string result_path(const store_backend& values, std::string_view where) {
    if (where.starts_with('/')) return std::string(where);
    if (where.starts_with("../")) return join(values.existing_work_folder(), where.substr(3));
    return concat({values.existing_work_folder(), "/", results_folder_name, "/", where});
}

inline std::shared_ptr<stored_value> open_result(const value_address& at,
                                                 const store_backend& values) {
    const std::string path = result_path(values, at.where);
    if (at.packed) return pack_bytes(path).value_at(*at.packed);
    auto value = std::make_shared<stored_file>(open_file(path, O_RDONLY | O_NONBLOCK), path,
                                               !at.where.starts_with('/'));
    value->is_own = [] { return true; };
    return value;
}

/// Null if the store has no such value.
inline std::shared_ptr<stored_value> try_open_address(const value_address& at,
                                                      const store_backend& values, finder find) {
    std::shared_ptr<stored_value> value;
    if (at.is_inline())
        value = std::make_shared<inline_value>(at.where);
    else if (at.is == value_address::form::stored)
        value = find(at.where);
    else if (at.is == value_address::form::result)
        value = open_result(at, values);
    else {
        refuse_placeholder(at.where);
        value = stored_file::open(at.where);
    }
    if (value != nullptr && !at.child.empty()) value = open_part(*value, at.child);
    if (value != nullptr && !at.format.empty()) value->format = at.format;
    if (value != nullptr) value->reading = at.reading;
    if (value != nullptr && at.is_renamed) value->shown_as = at.name;
    return value;
}

inline std::shared_ptr<stored_value> open_address(const value_address& at,
                                                  const store_backend& values) {
    std::shared_ptr<stored_value> value = try_open_address(
        at, values, [&](const std::string& name) { return find_value(values, name); });
    if (value == nullptr) fail({not_in_store(values, at.where)});
    return value;
}

using address_opener = function_ref<std::shared_ptr<stored_value>(const value_address&)>;

/// The part that a value is when it is at `position` among several. It has yet to get its `open`.
inline part part_at(const value_address& at, std::size_t position) {
    return {.index = at.index.empty() ? extents{position} : at.index,
            .shape = at.shape,
            .location = at.location,
            .file = at.label};
}

inline partition gather(const port_argument& given, const store_backend& values) {
    partition whole{given.collection};
    for (value_address at : given.addresses) {
        // A part may be opened after the step has changed its working folder.
        if (at.is == value_address::form::path) at.where = absolute(at.where);
        whole.parts.push_back(part_at(at, whole.parts.size()));
        whole.parts.back().open = [at, &values] { return open_address(at, values); };
    }
    return whole;
}

inline std::shared_ptr<stored_value> open_argument(const port_argument& given,
                                                   const store_backend& values) {
    if (given.collection == collection::none) return open_address(given.addresses.at(0), values);
    return std::make_shared<gathered_value>([whole = gather(given, values)] { return whole; });
}

} // namespace stepbind::detail
