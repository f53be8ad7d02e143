// Making Vineyard objects, and freeing those that no commit has named.
#pragma once

#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/vineyard/stored_object.hpp>

#include <set>

namespace stepbind::detail::vineyard {

/// Several threads may share one.
class object_maker {
public:
    explicit object_maker(std::shared_ptr<client> daemon) : daemon_(std::move(daemon)) {}
    object_maker(const object_maker&) = delete;
    object_maker& operator=(const object_maker&) = delete;
    ~object_maker() {
        // Newest first, so that an object goes before its members.
        for (auto id = made_.rbegin(); id != made_.rend(); ++id) {
            try {
                if (members_.contains(*id)) daemon_->remove(*id);
            } catch (const std::exception&) {
                continue; // A blob has gone with its object, or the daemon has.
            }
        }
    }

    const std::shared_ptr<client>& daemon() const { return daemon_; }

    /// Keeps an object and its members from being freed with this maker.
    void keep(object_id id) {
        const std::lock_guard guard(mutex_);
        for (std::vector<object_id> left{id}; !left.empty();) {
            const auto entry = members_.extract(left.back());
            left.pop_back();
            if (entry) left.insert(left.end(), entry.mapped().begin(), entry.mapped().end());
        }
    }

    blob reserve(std::size_t size) {
        const blob made = daemon_->create_blob(size);
        if (made.id != empty_blob) note(made.id, {});
        return made;
    }

    object_id make_blob(std::string_view bytes) {
        const blob made = reserve(bytes.size());
        made.fill(bytes);
        daemon_->seal(made.id);
        return made.id;
    }

    /// How `make` recognises a member.
    document member(object_id id) const {
        document reference = document::object({{"id", spell_id(id)}});
        if (!is_blob(id)) return reference;
        return document::object({{"id", spell_id(id)},
                                 {"typename", "vineyard::Blob"},
                                 {"length", 0},
                                 {"nbytes", 0},
                                 {"instance_id", daemon_->instance()},
                                 {"transient", true}});
    }

    object_id make(const document& meta) {
        std::vector<object_id> members;
        for (const document& item : meta.items())
            if (item.is(document::form::object)) members.push_back(parse_id(item["id"].text()));
        return note(daemon_->create_object(meta), std::move(members));
    }

    /// The metadata of a tensor whose elements are in `buffer`.
    document tensor_meta(dtype type, const extents& shape, object_id buffer,
                         extents index = {}) const {
        const dtype_names names = names_of(type);
        if (!index.empty()) index.resize(shape.size());
        return document::object(
            {{"typename",
              concat({"vineyard::Tensor<",
                      is_one_of(names.cpp, {"int", "float", "double"}) ? names.cpp : names.numpy,
                      ">"})},
             {"value_type_", names.numpy},
             {"value_type_meta_", type_string(type)},
             {"shape_", json_of(shape)},
             {"partition_index_", json_of(index)},
             {"order_", "\"C\""},
             {"nbytes", volume(shape, type.size)},
             {"buffer_", member(buffer)}});
    }
    document tensor_meta(const raw_tensor& array) {
        return tensor_meta(array.type, array.shape, make_blob(array.bytes()));
    }

private:
    object_id note(object_id id, std::vector<object_id> members) {
        const std::lock_guard guard(mutex_);
        made_.push_back(id);
        members_[id] = std::move(members);
        return id;
    }

    std::shared_ptr<client> daemon_;
    std::mutex mutex_;
    std::vector<object_id> made_;
    std::map<object_id, std::vector<object_id>> members_; ///< Of what is not yet kept.
};

} // namespace stepbind::detail::vineyard
