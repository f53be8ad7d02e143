// A Vineyard object as a stored value.
#pragma once

#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/vineyard/object_reader.hpp>

#include <mutex>

namespace stepbind::detail::vineyard {

/// A codec's bytes. Python's client reads this type as an array of uint8.
inline constexpr std::string_view bytes_type = "vineyard::Array<uint8>";
inline constexpr std::string_view folder_type = "stepbind::Folder";
inline constexpr std::string_view list_type = "stepbind::List";

/// Where a value stands in as a file, for a codec that wants a path.
inline std::string spool_path(const workspace& folder, const std::string& inner_format,
                              const std::string& format) {
    const bool is_safe = is_valid_format(inner_format) && is_valid_format(format);
    return join(folder.path(), "value" + (is_safe ? suffix_of(inner_format, format) : ""));
}

class stored_object final : public stored_value {
public:
    /// `meta` may be a member of a larger tree, which it then keeps alive.
    stored_object(std::shared_ptr<client> daemon, std::shared_ptr<const document> meta)
        : daemon_(std::move(daemon)), meta_(std::move(meta)), id_((*meta_)["id"].text()) {
        const std::string_view family = family_of(*meta_);
        label = printable(id_);
        if ((*meta_)[own_key]) is_own = [] { return true; };
        inner_format = (*meta_)["inner_format_"].text();
        if ((*meta_)["format_"])
            format = (*meta_)["format_"].text();
        else if (family == "vineyard::Tensor" && !holds_strings(*meta_))
            format = "npy";
        else if (is_one_of(family, {"vineyard::Scalar", "vineyard::Sequence", "vineyard::DataFrame",
                                    "vineyard::Tensor"}))
            format = "json";
        else if (family == "vineyard::PickleBuffer")
            format = "pkl";
        else
            format = has_parts() ? "parts" : family;
    }

    static std::shared_ptr<stored_object> open(const std::shared_ptr<client>& daemon,
                                               object_id id) {
        auto meta = std::make_shared<const document>(daemon->get_object(id));
        if (!*meta) fail({"the object ", spell_id(id), " is gone from the Vineyard daemon"});
        return std::make_shared<stored_object>(daemon, std::move(meta));
    }

    object_id id() const { return parse_id(id_); }
    bool is_in(const client& daemon) const { return daemon_.get() == &daemon; }

    /// Its metadata once it is on this instance. The daemon copies it here if need be.
    const document& local_meta() {
        if (is_remote()) meta_ = open(daemon_, daemon_->migrate(id()))->meta_;
        return *meta_;
    }
    std::shared_ptr<stored_object> member_object(const document& member) const {
        return std::make_shared<stored_object>(daemon_,
                                               std::shared_ptr<const document>(meta_, &member));
    }

    bool is_remote() const override {
        return !has_parts() && (*meta_)["instance_id"].natural() != daemon_->instance();
    }
    bool is_folder() const override { return has_parts() || family_of(*meta_) == folder_type; }
    std::string lasting_id() const override { return id_; }

    owned_bytes bytes() override {
        if (is_folder()) fail({"it is a folder, where a file is wanted"});
        if (family_of(*meta_) == "vineyard::Blob")
            return object_reader(*daemon_).blob_of(local_meta());
        if (has_own_bytes()) return object_reader(*daemon_).buffer_of(local_meta());
        output_buffer file;
        json_writer json(file);
        if (const std::optional<raw_tensor> array = native_tensor())
            file.put(npy_header(array->type, array->shape).append(array->bytes()));
        else
            object_reader(*daemon_).send(local_meta(), json);
        const auto kept = std::make_shared<std::string>(file.take());
        return {*kept, kept};
    }

    owned_path path() override {
        const std::shared_ptr<workspace> folder = temporary_workspace();
        std::string path = spool_path(*folder, inner_format, format);
        export_to(*this, path);
        return {std::move(path), folder};
    }

    std::vector<std::string> children() override {
        std::vector<std::string> names;
        if (has_parts())
            for (const document* one : parts()) names.push_back((*one)["id"].text());
        else if (is_folder())
            for (const document listed = parse_document((*meta_)["names_"].text());
                 const document& name : listed.items())
                names.push_back(name.text());
        return names;
    }

    std::shared_ptr<stored_value> child(const std::string& name) override {
        std::call_once(listed_, [&] { names_ = children(); });
        const auto position = static_cast<std::size_t>(
            std::find(names_.begin(), names_.end(), name) - names_.begin());
        if (position == names_.size()) return nullptr;
        if (has_parts()) return member_object(*parts()[position]);
        std::shared_ptr<stored_value> file = member_object((*meta_)[concat({"files_-", position})]);
        file->shown_as = name;
        return file;
    }

    std::optional<raw_tensor> native_tensor() override {
        if (family_of(*meta_) != "vineyard::Tensor" || holds_strings(*meta_)) return {};
        return object_reader(*daemon_).tensor_of(local_meta());
    }

    bool has_native_data() override { return !has_own_bytes() && format == "json"; }
    bool native_data(events& out, const schema* wanted, const read_settings& settings) override {
        if (!has_native_data()) return false;
        object_reader(*daemon_).send(
            family_of(*meta_) == "vineyard::Scalar" ? *meta_ : local_meta(), out, wanted, settings);
        return true;
    }

    std::optional<partition> native_parts() override {
        if (!has_parts()) return {};
        partition whole{family_of(*meta_) == list_type ? collection::list : collection::parts};
        if ((*meta_)["shape_"]) whole.shape = to_extents(parse_document((*meta_)["shape_"].text()));
        std::size_t unplaced = 0;
        for (const document* one : parts()) {
            part& added = whole.parts.emplace_back(part{
                .location = (*one)["instance_id"].text(),
                .file = (*one)["id"].text(),
                .open = [daemon = daemon_, meta = std::shared_ptr<const document>(meta_, one)] {
                    return std::make_shared<stored_object>(daemon, meta);
                }});
            if (family_of(*one) == "vineyard::Tensor" && whole.collection == collection::parts) {
                const array_header header = header_of(*one);
                added.shape = header.shape;
                if (whole.number.size == 0) whole.number = header.type;
            }
            added.index = index_of(*one);
            if (added.index.empty()) ++unplaced;
        }
        if (unplaced > 0 && unplaced < whole.parts.size() && whole.collection == collection::parts)
            fail({unplaced, " of its parts have no partition index, and the others have one"});
        // Parts with no index at all are stacked as they are listed.
        for (std::size_t i = 0;
             i < whole.parts.size() && (unplaced > 0 || whole.collection == collection::list); ++i)
            whole.parts[i].index = {i};
        return whole;
    }

private:
    bool has_parts() const {
        return is_one_of(family_of(*meta_),
                         {"vineyard::GlobalTensor", "vineyard::GlobalDataFrame"}) ||
               family_of(*meta_) == list_type;
    }
    bool has_own_bytes() const { return (*meta_)["buffer_"] && (*meta_)["size_"]; }

    std::vector<const document*> parts() const {
        check_part_count((*meta_)["partitions_-size"].natural());
        return numbered_members(*meta_, "partitions_-", "partitions_-size");
    }

    static extents index_of(const document& one) {
        if (one["partition_index_"])
            return to_extents(parse_document(one["partition_index_"].text()));
        const document& row = one["partition_index_row_"];
        const document& column = one["partition_index_column_"];
        if (!row || row.text() == "-1") return {};
        return {row.natural(), !column || column.text() == "-1" ? 0 : column.natural()};
    }

    static void export_to(stored_value& value, const std::string& path) {
        if (!value.is_folder()) return write_file(path, value.bytes().view);
        make_folders(path);
        const bool are_parts = value.native_parts().has_value();
        for (std::size_t count = 0; const std::string& name : value.children()) {
            const std::shared_ptr<stored_value> inside = open_child(value, name);
            export_to(
                *inside,
                join(path, are_parts
                               ? concat({count++, ".",
                                         is_valid_format(inside->format) ? inside->format : "bin"})
                               : name));
        }
    }

    std::shared_ptr<client> daemon_;
    std::shared_ptr<const document> meta_;
    std::string id_;
    std::once_flag listed_;
    std::vector<std::string> names_;
};

} // namespace stepbind::detail::vineyard
