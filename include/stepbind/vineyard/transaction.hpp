// Writing values to Vineyard. Names are set only once every value is sealed and persisted.
#pragma once

#include <stepbind/runtime/store/backend.hpp>
#include <stepbind/runtime/store/stored_file.hpp>
#include <stepbind/step/format_choice.hpp>
#include <stepbind/vineyard/commits.hpp>
#include <stepbind/vineyard/native_data.hpp>

namespace stepbind::detail::vineyard {

class object_transaction final : public transaction {
public:
    explicit object_transaction(std::shared_ptr<client> daemon) : maker_(std::move(daemon)) {}

    std::unique_ptr<value_writer> create() override;

    raw_tensor allocate(dtype type, extents shape) override {
        const blob space = maker_.reserve(volume(shape, type.size));
        if (space.size > 0) claim_space(space.file, space.offset, space.size, "Vineyard's memory");
        const owned_bytes bytes = space.map(MAP_SHARED);
        raw_tensor array{type, std::move(shape), const_cast<char*>(bytes.view.data()), bytes.owner};
        if (space.size == 0) return array;
        prepare_pages(bytes);
        const std::lock_guard guard(mutex_);
        allocated_[array.home = spell_id(space.id)] = space;
        return array;
    }

    std::string assign(const std::string& name, const staged_value& value) override {
        change(name, parse_id(value.file));
        return value.file;
    }
    void remove(const std::string& name) override { change(name, std::nullopt); }
    void prepare() override {
        for (const auto& [name, id] : names_)
            if (id) maker_.daemon()->persist(*id);
    }
    void commit() override {
        // Kept first: if a reply is lost, the name may be set all the same.
        for (const auto& [name, id] : names_)
            if (id) maker_.keep(*id);
        set_names(*maker_.daemon(), names_);
    }

private:
    friend class object_writer;

    void change(const std::string& name, std::optional<object_id> id) {
        check_store_name(name);
        std::erase_if(names_, [&](const auto& earlier) { return earlier.first == name; });
        names_.emplace_back(name, id);
    }

    /// The daemon reuses memory without clearing it. Mapping all pages in one call is far cheaper
    /// than a fault for each.
    static void prepare_pages(const owned_bytes& bytes) {
#ifdef MADV_POPULATE_READ
        ::madvise(bytes.owner.get(), bytes.view.size(), MADV_POPULATE_READ);
#endif
        std::memset(const_cast<char*>(bytes.view.data()), 0, bytes.view.size());
    }

    /// The sealed blob that holds `array`: the one it was allocated in, or a copy.
    object_id blob_holding(const raw_tensor& array) {
        std::unique_lock guard(mutex_);
        const auto home = allocated_.extract(array.home);
        guard.unlock();
        if (!home) return maker_.make_blob(array.bytes());
        // From here on, the step's copy of the tensor must not reach the stored one.
        home.mapped().map(MAP_PRIVATE | MAP_FIXED, array.owner.get());
        maker_.daemon()->seal(home.mapped().id);
        return home.mapped().id;
    }

    object_maker maker_;
    std::mutex mutex_;
    std::map<std::string, blob> allocated_;
    named_ids names_;
};

class object_writer final : public value_writer {
public:
    /// Set by a codec that makes an object of its own type.
    document meta;

    explicit object_writer(object_transaction& owner, object_writer* folder = nullptr,
                           std::string stem = {})
        : owner_(owner), maker_(owner.maker_), folder_(folder), stem_(std::move(stem)) {}

    object_maker& maker() const { return maker_; }
    std::unique_ptr<value_writer> sibling() const { return owner_.create(); }

    void write(std::string_view bytes) override { bytes_ += bytes; }
    std::string path() override {
        if (spool_ == nullptr) spool_ = temporary_workspace();
        return spool_path(*spool_, inner_format, format);
    }
    std::unique_ptr<value_writer> child(const std::string& stem) override {
        is_folder_ = true;
        return std::make_unique<object_writer>(owner_, this, stem);
    }
    void adopt(stored_value& value) override {
        format = value.format;
        inner_format = value.inner_format;
        if (const auto* object = dynamic_cast<stored_object*>(&value);
            object != nullptr && object->is_in(*maker_.daemon()))
            id_ = object->id();
        else if (format == "npy" && !value.is_folder())
            put_native_tensor(read_npy(value));
        else
            copy(value.path().path);
    }
    void copy(const std::string& from) override {
        const std::shared_ptr<stored_value> file = stored_file::open(from);
        if (!file->is_folder()) return put_bytes(file->bytes().view);
        is_folder_ = true;
        for (const std::string& name : file->children()) {
            object_writer inside(owner_);
            inside.format = format_of(name);
            inside.inner_format = inner_format_of(name);
            inside.copy(join(from, name));
            members_.emplace_back(name, parse_id(inside.close().file));
        }
    }

    bool put_native_tensor(const raw_tensor& array) override {
        meta = maker_.tensor_meta(array.type, array.shape, owner_.blob_holding(array), index);
        return true;
    }
    bool has_native_tables() const override { return true; }
    bool put_native_data(value_ref value) override {
        meta = is_scalar(*value.type)       ? scalar_meta(value)
               : is_flat_table(*value.type) ? dataframe_meta(maker_, value, index)
                                            : document();
        if (meta) format = "json";
        return static_cast<bool>(meta);
    }
    bool put_native_parts(const partition& whole) override {
        const bool are_tensors = whole.number.size > 0;
        meta = document::object({{"typename", whole.collection == collection::list ? list_type
                                              : are_tensors ? "vineyard::GlobalTensor"
                                                            : "vineyard::GlobalDataFrame"},
                                 {"global", true},
                                 {"partitions_-size", members_.size()}});
        if (are_tensors) {
            std::vector<part> parts = whole.parts;
            const std::vector<extents> sizes = arrange(parts, true);
            extents grid;
            for (const extents& axis : sizes) grid.push_back(axis.size());
            meta.add("shape_", json_of(whole_shape(sizes)));
            meta.add("partition_shape_", json_of(grid));
        } else {
            meta.add("partition_shape_row_", members_.size());
            meta.add("partition_shape_column_", 1);
        }
        for (std::size_t i = 0; i < members_.size(); ++i)
            meta.add(concat({"partitions_-", i}), maker_.member(members_[i].second));
        return true;
    }

    staged_value close() override {
        if (spool_ != nullptr) copy(path());
        if (!id_ && !meta && is_folder_) put_folder();
        if (!id_ && !meta) {
            put_bytes(bytes_);
            meta.add(own_key, true);
        }
        if (!id_ && !inner_format.empty()) meta.add("inner_format_", inner_format);
        const object_id id = id_ ? *id_ : maker_.make(meta);
        const std::string name = folder_ == nullptr ? spell_id(id) : file_name(stem_);
        if (folder_ != nullptr) folder_->members_.emplace_back(name, id);
        return {.location = concat({maker_.daemon()->instance()}),
                .file = name,
                .open = [daemon = maker_.daemon(), id] { return stored_object::open(daemon, id); }};
    }

private:
    void put_bytes(std::string_view bytes) {
        meta = document::object(
            {{"typename", pickle_outline.has(format) ? "vineyard::PickleBuffer" : bytes_type},
             {"format_", format},
             {"size_", bytes.size()},
             {"nbytes", bytes.size()},
             {"buffer_", maker_.member(maker_.make_blob(bytes))}});
        if (!index.empty()) meta.add("partition_index_", json_of(index));
    }

    void put_folder() {
        meta = document::object({{"typename", folder_type}, {"format_", format}});
        document names(document::form::list);
        for (const auto& [name, id] : members_) {
            meta.add(concat({"files_-", names.items().size()}), maker_.member(id));
            names.push(name);
        }
        meta.add("names_", to_json(names));
    }

    object_transaction& owner_;
    object_maker& maker_;
    object_writer* folder_;
    std::string stem_;
    std::string bytes_;
    std::shared_ptr<workspace> spool_;
    bool is_folder_ = false;
    std::vector<std::pair<std::string, object_id>> members_;
    std::optional<object_id> id_;
};

inline std::unique_ptr<value_writer> object_transaction::create() {
    return std::make_unique<object_writer>(*this);
}

} // namespace stepbind::detail::vineyard
