// Loading parts: one at a time when a step asks, or all of them into one value.
#pragma once

#include <stepbind/runtime/formats/loader.hpp>
#include <stepbind/runtime/formats/parts/assembly.hpp>
#include <stepbind/runtime/formats/type_rules.hpp>

namespace stepbind::detail {

/// Presents a plain value as a partitioned one with a single part.
inline partition as_only_part(stored_value& value) {
    return {.parts = {{.index = {0}, .open = [only = value.shared_from_this()] { return only; }}}};
}

/// Puts parts in order and checks that they make a whole of tensors or tables.
inline std::vector<extents> check_parts(partition& whole, bool are_tensors) {
    if (are_tensors) measure_tensor_parts(whole);
    std::vector<extents> sizes = arrange(whole.parts, are_tensors);
    check_whole_shape(sizes, whole.shape);
    return sizes;
}

inline box load_part(const loader& values, const schema& type, const part& one, dtype recorded) {
    const std::shared_ptr<stored_value> value = one.open();
    if (is_array(type) && !value->hive_folders.empty())
        fail({"the name of its folder is a column, which only a table can take"});
    const bool is_described = recorded.size > 0 || !one.shape.empty();
    if (is_described && value->format == "npy" && !is_table(type))
        check_array_part(one, *value, recorded);
    box loaded = values.load(type, *value);
    if (is_part(type)) check_part(one, shape_of(loaded.ref()));
    enforce_type_rules(loaded.ref());
    return loaded;
}

/// Makes `whole` load its parts, as `part_type`, when asked. A failure then is the input's.
inline void enable_loading(const loader& values, partition& whole, const schema& part_type,
                           const std::string& label) {
    whole.load = [values, &part_type, label, number = whole.number](const part& one) {
        try {
            return load_part(values, part_type, one, number);
        } catch (...) {
            rethrow_at(exit_code::bad_input, {label, one.label()});
        }
    };
}

inline box load_parts(const loader& values, const schema& type, partition whole) {
    const bool lazily = type.kind == kind::partitioned;
    const bool one_each =
        type.kind == kind::list && (whole.collection == collection::list || is_part(*type.element));
    const schema& part_type = lazily || one_each ? *type.element : type;
    if (!one_each && !is_part(part_type) && !is_array(part_type))
        fail({"it is a folder of parts, which make a tensor or a table, not ", name_of(type),
              "; if it holds separate files, give its path with the input's flag"});
    const bool on_grid = !one_each || whole.collection == collection::parts;
    const std::vector<extents> sizes =
        on_grid ? check_parts(whole, is_array(part_type)) : std::vector<extents>();
    enable_loading(values, whole, part_type, lazily ? values.label() : "");

    box result(type);
    if (lazily) {
        as<partition>(type.data(result.get())) = std::move(whole);
    } else if (!one_each && is_array(type)) {
        const auto load_array = [&](const part& one) {
            const auto held = std::make_shared<box>(whole.load(one));
            raw_tensor array = array_in(held->ref());
            array.owner = held;
            return array;
        };
        store_array(assemble(whole, sizes, array_dtype(type), load_array), type, result.get());
    } else {
        if (type.insert == nullptr)
            fail({name_of(type), " cannot gather several values; declare a std::vector"});
        const auto take = [&](const void*, const void* element) {
            type.insert(result.get(), nullptr, const_cast<void*>(element));
        };
        for (const part& one : whole.parts) {
            const box loaded = whole.load(one);
            if (one_each)
                take(nullptr, loaded.get());
            else
                type.each(loaded.get(), take);
        }
    }
    return result;
}

} // namespace stepbind::detail
