// Refusing a list in `--params` that is too long to map over, before it is held in memory.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/runtime/formats/json/reader.hpp>
#include <stepbind/values/partition.hpp>

namespace stepbind::detail {

/// Takes the events of a file of parameters.
class mapped_list_counter final : public events {
public:
    explicit mapped_list_counter(const pipeline_description& graph) : graph_(graph) {}

    void on_null() override { count(); }
    void on_boolean(bool) override { count(); }
    void on_number(const number&) override { count(); }
    void on_text(std::string_view) override { count(); }
    void begin_list() override { open(); }
    void end_list() override { --depth_; }
    void begin_object() override { open(); }
    void end_object() override { --depth_; }
    void on_key(std::string_view name) override {
        if (depth_ != 1) return;
        count_ = 0;
        mapped_ = nullptr;
        for (const map_group& group : graph_.graph.groups)
            for (const wire& axis : group.axes)
                if (axis.from == wire::origin::input && axis.node == graph_.find(name, false))
                    mapped_ = &graph_.ports[axis.node];
    }

private:
    void open() {
        count();
        check_nesting(++depth_);
    }

    void count() try {
        if (depth_ == 2 && mapped_ != nullptr) check_part_count(++count_);
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"the map over ", mapped_->label()});
    }

    const pipeline_description& graph_;
    const port_description* mapped_ = nullptr; ///< The last key's port, if a map runs over it.
    std::size_t depth_ = 0;
    std::size_t count_ = 0;
};

/// A list takes two bytes for each element, so a smaller file needs no count.
inline void check_mapped_lists(const pipeline_description& graph, std::string_view bytes) {
    if (graph.graph.groups.empty() || bytes.size() / 2 < limits::parts) return;
    std::string decoded;
    mapped_list_counter counter(graph);
    parse_json(decode_text(bytes, decoded), counter, true);
}

} // namespace stepbind::detail
