// Vineyard's tensors, dataframes and plain values, as its Python client lays them out.
#pragma once

#include <stepbind/runtime/formats/field_match.hpp>
#include <stepbind/runtime/formats/pickle/reader.hpp>
#include <stepbind/vineyard/client.hpp>

namespace stepbind::detail::vineyard {

/// Marks the rows of a numeric column that are not null. Python sees NaN in the others.
inline constexpr std::string_view presence_member = "stepbind_present_";

/// Marks what stepbind saved. In its dataframes NaN is a number, where in pandas' it is missing.
inline constexpr std::string_view own_key = "stepbind_";

/// A type name without its template arguments.
inline std::string_view family_of(const document& meta) {
    std::string_view name = meta["typename"].text();
    return take_until(name, '<');
}

inline bool holds_strings(const document& tensor) {
    return family_of(tensor["buffer_"]) == "vineyard::BaseBinaryArray";
}

/// The members called PREFIX0, PREFIX1 and so on. `size_key` holds their count.
inline std::vector<const document*> numbered_members(const document& meta, std::string_view prefix,
                                                     std::string_view size_key) {
    const std::size_t count = meta[size_key].natural();
    if (count > meta.items().size()) fail({"the Vineyard object has fewer members than it says"});
    std::vector<const document*> members(count);
    for (const document& item : meta.items())
        if (std::size_t i = 0; item.key().starts_with(prefix) &&
                               parse_all(std::string_view(item.key()).substr(prefix.size()), i) &&
                               i < count)
            members[i] = &item;
    for (std::size_t i = 0; i < count; ++i)
        if (members[i] == nullptr) fail({"the Vineyard object lacks its member ", prefix, i});
    return members;
}

inline array_header header_of(const document& tensor) {
    array_header header{.shape = to_extents(parse_document(tensor["shape_"].text()))};
    const std::string& name = tensor["value_type_"].text();
    const dtype named = dtype_named(name == "int"      ? "int32"
                                    : name == "double" ? "float64"
                                    : name == "float"  ? "float32"
                                                       : name);
    header.set_type(tensor["value_type_meta_"] ? tensor["value_type_meta_"].text()
                    : named.size > 0           ? type_string(named)
                                               : name);
    return header;
}

class object_reader {
public:
    explicit object_reader(client& daemon) : daemon_(daemon) {}

    /// A private view of the first `size` bytes of a blob, or of all.
    owned_bytes blob_of(const document& member, std::optional<std::size_t> size = {}) const {
        owned_bytes bytes = daemon_.get_blob(parse_id(member["id"].text())).map(MAP_PRIVATE);
        if (size && *size > bytes.view.size())
            fail({"the Vineyard object needs ", *size, " bytes, and its blob has ",
                  bytes.view.size()});
        bytes.view = bytes.view.substr(0, size.value_or(bytes.view.size()));
        return bytes;
    }

    owned_bytes buffer_of(const document& meta) const {
        return blob_of(meta["buffer_"], meta["size_"].natural());
    }

    // The bytes are row-major whatever `order_` says.
    raw_tensor tensor_of(const document& meta) const {
        const array_header header = header_of(meta);
        owned_bytes bytes = blob_of(meta["buffer_"], volume(header.shape, header.type.size));
        return view_array(header, bytes.view, std::move(bytes.owner));
    }

    void send(const document& meta, events& out, const schema* wanted = nullptr,
              const read_settings& settings = {}) const {
        const std::string_view family = family_of(meta);
        if (family == "vineyard::Scalar") {
            // The daemon keeps NaN and the infinities alike as null.
            if (!meta["value_"])
                fail({"the Vineyard scalar is NaN or infinite, and the daemon did not keep which"});
            meta["value_"].send(out);
        } else if (family == "vineyard::Tensor" && !holds_strings(meta)) {
            out.on_tensor(tensor_of(meta));
        } else if (family == "vineyard::Tensor") {
            const column strings = column_of(meta);
            out.begin_list();
            for (std::size_t row = 0; row < strings.rows; ++row) strings.send(row, out);
            out.end_list();
        } else if (family == "vineyard::Sequence") {
            out.begin_list();
            for (const document* element :
                 numbered_members(meta, "__elements_-", "__elements_-size"))
                send(*element, out);
            out.end_list();
        } else if (family == "vineyard::DataFrame")
            send_rows(meta, out, wanted, settings);
        else if (family == "vineyard::PickleBuffer")
            pickle_reader(buffer_of(meta).view).send(out);
        else if (family == "vineyard::Blob")
            out.on_bytes(blob_of(meta).view);
        else
            fail({"the Vineyard type ", cite(meta["typename"].text()), " is not plain data"});
    }

private:
    struct column {
        std::string name{};
        std::size_t rows = 0;
        std::function<void(std::size_t row, events&)> send{};
    };

    column column_of(const document& meta, bool nan_is_null = false) const {
        if (holds_strings(meta)) return string_column(meta["buffer_"]);
        const raw_tensor values = tensor_of(meta);
        const raw_tensor present =
            meta[presence_member] ? tensor_of(meta[presence_member]) : raw_tensor();
        if (values.shape.size() != 1 || (present.data != nullptr && present.shape != values.shape))
            fail({"a column of the Vineyard dataframe is not one-dimensional"});
        return {
            .rows = values.shape[0],
            .send = [values, present, nan_is_null](std::size_t row, events& out) {
                const bool is_nan = values.type.family == 'f' &&
                                    std::isnan(load_number(values.type, values.element(row)).real);
                if (present.data != nullptr ? *present.element(row) == 0 : nan_is_null && is_nan)
                    out.on_null();
                else if (values.type.family == 'b' || values.type.family == 'c')
                    out.on_tensor({values.type, {}, values.element(row)});
                else
                    out.on_number(load_number(values.type, values.element(row)));
            }};
    }

    /// Python's client pickles a column of strings if NaN marks those that are missing. Nothing
    /// unless it is such a column.
    std::optional<column> pickled_strings(const document& meta) const {
        document_from_events cells;
        try {
            pickle_reader(blob_of(meta["buffer_"]).view).allow_object_arrays().send(cells);
        } catch (const shortage&) {
            throw;
        } catch (const error&) {
            return {};
        }
        for (const document& cell : cells.result.items())
            if (cell && !cell.is(document::form::text) && cell.text() != "NaN") return {};
        const auto all = std::make_shared<const document>(std::move(cells.result));
        return column{.rows = all->items().size(), .send = [all](std::size_t row, events& out) {
                          const document& cell = all->items()[row];
                          cell.is(document::form::text) ? out.on_text(cell.text()) : out.on_null();
                      }};
    }

    /// An Arrow large-string array.
    column string_column(const document& array) const {
        const std::size_t rows = array["length_"].natural();
        const std::size_t first = array["offset_"].natural();
        const owned_bytes offsets = blob_of(array["buffer_offsets_"]);
        const owned_bytes text = blob_of(array["buffer_data_"]);
        const owned_bytes valid = blob_of(array["null_bitmap_"]);
        const std::size_t known = offsets.view.size() / 8;
        if (rows > 0 && (first >= known || rows >= known - first ||
                         (!valid.view.empty() && first + rows > 8 * valid.view.size())))
            fail({"a string column of the Vineyard dataframe is cut short"});
        return {.rows = rows, .send = [=](std::size_t row, events& out) {
                    row += first;
                    if (!valid.view.empty() && (valid.view[row / 8] >> (row % 8) & 1) == 0)
                        return out.on_null();
                    const auto start = read_as<std::uint64_t>(offsets.view.data() + 8 * row);
                    const auto end = read_as<std::uint64_t>(offsets.view.data() + 8 * row + 8);
                    if (start > end || end > text.view.size())
                        fail({"a string in the Vineyard dataframe is outside its blob"});
                    out.on_text(text.view.substr(start, end - start));
                }};
    }

    /// The field of `row` that each column is for; null for none.
    static std::vector<const member*> fields_for(const name_list& names, const schema& row,
                                                 const read_settings& settings) {
        const field_match match(row, names, settings);
        match.require(named_by::columns);
        std::vector<const member*> fields(names.size());
        for (std::size_t i = 0; i < row.members.size(); ++i)
            if (match.columns[i] != no_column) fields[match.columns[i]] = &row.members[i];
        return fields;
    }

    /// A named index is one more column, for a field that has no other.
    static void add_index(const document& index, const schema& row, std::vector<std::string>& names,
                          std::vector<const document*>& values, const read_settings& settings) {
        if (!index["name"] || !index["value_"]) return;
        const document name = parse_document(index["name"].text());
        if (name && add_index_name(row, names, name.text(), settings))
            values.push_back(&index["value_"]);
    }

    void send_rows(const document& frame, events& out, const schema* wanted,
                   const read_settings& settings) const {
        std::vector<std::string> names;
        for (const document* key : numbered_members(frame, "__values_-key-", "__values_-size"))
            names.push_back(parse_document(key->text()).text());
        std::vector<const document*> values =
            numbered_members(frame, "__values_-value-", "__values_-size");
        const bool is_typed = wanted != nullptr && is_table(*wanted);
        if (is_typed) add_index(frame["index_"], *wanted->element, names, values, settings);
        const std::vector<const member*> fields =
            is_typed ? fields_for(names, *wanted->element, settings)
                     : std::vector<const member*>(names.size());
        std::vector<column> columns;
        std::optional<std::size_t> rows;
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (is_typed && fields[i] == nullptr) continue;
            const bool nan_is_null =
                is_typed && fields[i]->type->kind == kind::optional && !frame[own_key];
            std::optional<column> found;
            if (family_of(*values[i]) == "vineyard::Tensor")
                found = (*values[i])["value_type_"].text() == "object"
                            ? pickled_strings(*values[i])
                            : column_of(*values[i], nan_is_null);
            if (!found)
                fail(
                    {"the column ", cite(names[i]),
                     " is a pickle of pandas internals; convert it to numbers, or to str objects"});
            column& added = columns.emplace_back(std::move(*found));
            added.name = is_typed && settings.name_given(*wanted->element, *fields[i]) == nullptr
                             ? fields[i]->name
                             : std::string_view(names[i]);
            if (std::exchange(rows, added.rows).value_or(added.rows) != added.rows)
                fail({"the columns of the Vineyard dataframe differ in length"});
        }
        out.begin_list();
        for (std::size_t row = 0; row < rows.value_or(0); ++row) {
            out.begin_object();
            for (const column& one : columns) {
                out.on_key(one.name);
                one.send(row, out);
            }
            out.end_object();
        }
        out.end_list();
    }

    client& daemon_;
};

} // namespace stepbind::detail::vineyard
