// A vector of structs to CSV.
#pragma once

#include <stepbind/formats/csv_reader.hpp>
#include <stepbind/formats/medium.hpp>

namespace stepbind::detail {

inline std::string csv_cell_text(value_ref value, const csv_options& options) {
    while (value.type->kind == kind::optional) {
        value = value.held();
        // Not empty, or a row of nulls would pass for a blank line.
        if (value.object == nullptr) return "NA";
    }
    std::string text = scalar_text(value);
    if (value.type->kind == kind::number && contains(text, '.')) {
        const std::size_t point = text.find('.');
        // 1.234 beside semicolons could be read as a thousand; 1.2340 cannot.
        if (decimal_evidence(text) == '?' && (options.separator == ';' || options.decimal == ','))
            text += '0';
        if (options.decimal == ',') text[point] = ',';
    }
    bool needs_quotes = contains(text, options.separator);
    if (value.type->kind == kind::text) {
        require_utf8(text);
        if (!options.raw && resembles_formula(text)) text.insert(0, "'");
        needs_quotes = needs_quotes || text.empty() || text == "NA" ||
                       lowered(text.substr(0, 4)) == "sep=" || trim(text).size() != text.size() ||
                       text.find_first_of("\"\r\n,;\t|") != text.npos;
    }
    if (!needs_quotes) return text;
    std::string quoted = "\"";
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

inline void write_csv(value_ref table, writer& target, const csv_options& options) {
    const schema& row = *table.type->element;
    output_buffer out(target);
    const auto end_cell = [&](const member& field) {
        out.put(&field == &row.members.back() ? '\n' : options.separator);
    };
    if (options.header)
        for (const member& field : row.members) {
            out.put(field.name);
            end_cell(field);
        }
    std::size_t position = 0;
    table.type->each(table.object, [&](const void*, const void* object) {
        for (const member& field : row.members) {
            try {
                out.put(csv_cell_text(value_ref{&row, object}.at(field), options));
            } catch (...) {
                rethrow_at({"at [", position, "].", field.name});
            }
            end_cell(field);
        }
        ++position;
    });
    out.flush();
}

} // namespace stepbind::detail
