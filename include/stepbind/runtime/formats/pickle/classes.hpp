// The few Python classes that count as plain data, rebuilt from their pickled arguments.
// Nothing is imported or called: a name only selects one of the functions here.
#pragma once

#include <stepbind/runtime/formats/npy/file.hpp>
#include <stepbind/runtime/formats/pickle/graph.hpp>

namespace stepbind::detail {

/// The one spelling of an allowed global across Python and NumPy versions; refuses any other.
inline std::string allowed_global(std::string_view module, std::string_view name) {
    const std::string_view package =
        module == "__builtin__" ? "builtins"
        : is_one_of(module, {"numpy.core.multiarray", "numpy._core.multiarray",
                             "numpy.core.numeric", "numpy._core.numeric"})
            ? "numpy"
            : module;
    std::string full = concat({package, ".", name});
    if (is_one_of(full,
                  {"builtins.set", "builtins.frozenset", "builtins.bytes", "builtins.bytearray",
                   "builtins.complex", "_codecs.encode", "collections.OrderedDict", "numpy.dtype",
                   "numpy.ndarray", "numpy.scalar", "numpy._reconstruct", "numpy._frombuffer",
                   "dill._dill._create_array", "dill._dill._load_type", "datetime.date",
                   "datetime.datetime", "datetime.timedelta", "datetime.timezone"}))
        return full;
    fail({"the pickle holds the class ", cite(concat({module, ".", name})),
          "; only plain data can be read, so ",
          module.starts_with("pandas") ? "save the table with to_parquet or to_csv"
                                       : "convert it to dicts, lists and numbers in Python"});
}

class pickle_classes {
public:
    using form = pickled::form;
    /// Whether a one-dimensional NumPy array of objects counts as a list, rather than being
    /// refused.
    bool reads_object_arrays = false;

    explicit pickle_classes(pickle_arena& arena) : arena_(arena) {}

    pickled* construct(std::string_view name, const pickled& arguments) {
        const auto argument = [&](std::size_t i) { return item(arguments, i); };
        const bool none = arguments.items.empty();
        if (name == "dill._dill._load_type")
            return arena_.make({.is = form::global,
                                .text = arena_.keep(allowed_global(
                                    "builtins", expect(argument(0), form::text).text))});
        if (name.ends_with("set"))
            return none ? arena_.make({form::list}) : &expect(argument(0), form::list);
        if (name == "builtins.complex")
            return arena_.make({.is = form::list, .items = {argument(0), argument(1)}});
        if (name == "collections.OrderedDict" && none) return arena_.make({form::dict});
        if (name.starts_with("builtins.byte") || name == "_codecs.encode")
            return arena_.make({.is = form::bytes, .text = none ? "" : bytes_of(*argument(0))});
        if (name == "numpy.dtype")
            return arena_.make({.is = form::dtype,
                                .text = expect(argument(0), form::text).text,
                                .details = arena_.keep_details({})});
        if (name == "numpy.scalar")
            return scalar(expect(argument(0), form::dtype), bytes_of(*argument(1)));
        if (name == "numpy._reconstruct") return arena_.make({form::array});
        if (name.starts_with("datetime.")) return time(name, arguments);
        pickled* array = arena_.make({form::array});
        if (name == "numpy._frombuffer" && arguments.items.size() == 4 &&
            is_one_of(argument(3)->text, {"C", "F"}))
            fill(*array, argument(2), *argument(1), argument(3)->text == "F", *argument(0));
        else if (name == "numpy._frombuffer" && arguments.items.size() == 5 &&
                 argument(3)->text == "K")
            permute(fill(*array, argument(2), *argument(1), false, *argument(0)),
                    expect(argument(4), form::list));
        else if (name == "numpy.ndarray" && arguments.items.size() == 3)
            fill(*array, argument(0), *argument(1), false, *argument(2));
        else if (name == "dill._dill._create_array")
            set_state(*array, *argument(2));
        else
            fail({"the pickle calls ", cite(name),
                  " in a way that cannot be read; save arrays with np.save"});
        return array;
    }

    void set_state(pickled& object, const pickled& state) {
        if (object.is == form::dtype) {
            object.details->header.swapped =
                item(state, 1)->text == (std::endian::native == std::endian::little ? ">" : "<");
        } else if (reads_object_arrays && item(state, 2)->text.starts_with('O') &&
                   item(state, 1)->items.size() == 1) {
            expect(&object, form::array).items = expect(item(state, 4), form::list).items;
            object.is = form::list;
        } else {
            fill(expect(&object, form::array), item(state, 1), *item(state, 2),
                 item(state, 3)->bits != 0, *item(state, 4));
        }
    }

private:
    static pickled* item(const pickled& tuple, std::size_t i) {
        if (tuple.is != form::list || i >= tuple.items.size()) malformed_pickle();
        return tuple.items[i];
    }

    template <class Integer>
    static Integer integer(pickled* object) {
        Integer value = 0;
        store_number(expect(object, form::number).as_number(), dtype_of<Integer>, &value);
        return value;
    }

    /// Protocols before 3 carry bytes as Latin-1 text. Python 2's own strings are bytes already.
    std::string_view bytes_of(pickled& object) {
        if (object.is != form::bytes && object.is != form::text) malformed_pickle();
        if (object.is == form::bytes || object.from_python_2) return object.text;
        if (object.details == nullptr) { // Decoded once, however often it is referred to.
            std::string bytes;
            for (std::string_view rest = object.text; !rest.empty();)
                bytes += static_cast<char>(take_code_point(rest));
            object.details = arena_.keep_details({.as_latin_1 = arena_.keep(std::move(bytes))});
        }
        return object.details->as_latin_1;
    }

    static array_header element_layout(const pickled& type) {
        array_header header;
        header.set_type(type.text);
        if (type.is == form::dtype) header.swapped = type.details->header.swapped;
        return header;
    }

    array_header& fill(pickled& array, pickled* shape, const pickled& type, bool column_major,
                       pickled& data) {
        array_header header = element_layout(type);
        header.column_major = column_major;
        if (expect(shape, form::list).items.size() > limits::rank) malformed_pickle();
        for (pickled* size : shape->items) header.shape.push_back(integer<std::size_t>(size));
        array.details = arena_.keep_details({std::move(header)});
        array.text = bytes_of(data);
        return array.details->header;
    }

    /// As NumPy's `transpose(axes)` does.
    static void permute(array_header& header, const pickled& axes) {
        const extents stored = header.shape;
        header.axis_order.assign(stored.size(), SIZE_MAX);
        if (axes.items.size() != stored.size()) malformed_pickle();
        for (std::size_t axis = 0; axis < stored.size(); ++axis) {
            const auto from = integer<std::size_t>(axes.items[axis]);
            if (from >= stored.size() || std::exchange(header.axis_order[from], axis) != SIZE_MAX)
                malformed_pickle();
            header.shape[axis] = stored[from];
        }
    }

    pickled* scalar(const pickled& type, std::string_view bytes) {
        if (type.text.starts_with('U') && bytes.size() % 4 == 0) {
            decoded_bytes_ += bytes.size();
            if (decoded_bytes_ > limits::pickle_bytes / 16)
                fail({"the pickle holds too many NumPy strings; convert them with str()"});
            std::string text = text_of_utf32(bytes, type.details->header.swapped);
            return arena_.make({.is = form::text, .text = arena_.keep(std::move(text))});
        }
        const array_header header = element_layout(type);
        const raw_tensor value = view_array(header, bytes, nullptr);
        const dtype part = component_of(header.type);
        pickled* real = arena_.make_number(load_number(part, value.data));
        if (part.family == 'b') real->is = form::boolean;
        if (header.type.family != 'c') return real;
        return arena_.make(
            {.is = form::list,
             .items = {real, arena_.make_number(load_number(part, value.element(0) + part.size))}});
    }

    pickled* time(std::string_view name, const pickled& arguments) {
        if (name == "datetime.timezone")
            return arena_.make_time(form::zone,
                                    expect(item(arguments, 0), form::time).details->time);
        if (name == "datetime.timedelta") {
            const auto part = [&](std::size_t i) {
                return std::int64_t{integer<std::int32_t>(item(arguments, i))};
            };
            moment span = moment_of(kind::duration, part(2), 1, 1'000'000);
            span.seconds += part(0) * seconds_per_day + part(1);
            return arena_.make_time(form::time, span);
        }
        const std::string_view packed = bytes_of(*item(arguments, 0));
        if (packed.size() != (name == "datetime.date" ? 4 : 10)) malformed_pickle();
        const auto at = [&](std::size_t i) {
            return i < packed.size() ? int{static_cast<unsigned char>(packed[i])} : 0;
        };
        const civil_time civil{at(0) << 8 | at(1), at(2) & 0x7F, at(3), at(4), at(5), at(6)};
        moment value{packed.size() == 4 ? kind::date : kind::local_time, civil.to_seconds(),
                     std::int64_t{1000} * (at(7) << 16 | at(8) << 8 | at(9))};
        if (value.nanos >= nanos_per_second) malformed_pickle();
        if (arguments.items.size() > 1) {
            value.kind = kind::utc_time;
            value.seconds -= expect(item(arguments, 1), form::zone).details->time.seconds;
        }
        return arena_.make_time(form::time, value);
    }

    pickle_arena& arena_;
    std::size_t decoded_bytes_ = 0;
};

} // namespace stepbind::detail
