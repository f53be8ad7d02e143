// A map's elements, dealt into a folder for each of the engine's jobs.
#pragma once

#include <stepbind/runtime/engine/planning/dealer.hpp>
#include <stepbind/runtime/export/common/handed_wires.hpp>
#include <stepbind/runtime/export/common/parcels.hpp>
#include <stepbind/runtime/export/common/results_folder.hpp>

namespace stepbind::detail {

struct dealt_call {
    std::string name{}; ///< As in `scale[3]`.
    element_id id{};
    std::vector<parcel> elements{};
};

struct share_folder {
    share_place where{};
    std::vector<std::size_t> ports{}; ///< Where each of a call's elements goes.
    std::vector<dealt_call> calls{};

    static share_folder read(const std::string& folder) try {
        return parse_json_as<share_folder>(stored_file::open(index_in(folder))->bytes().view);
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"a share of a map"});
    }
    static std::string index_in(const std::string& folder) { return join(folder, "_share.json"); }
};

/// What the job for a share can see.
enum class share_reach { every_file, all_shares, own_share };

class share_writer {
public:
    share_writer(handed_wires& wires, std::size_t task) : wires_(wires), task_(task) {
        if (!wires.is_wanted(task)) return;
        dealt_.emplace(wires, task);
        list_.jobs = dealt_->jobs();
        list_.titles = dealt_->titles(*group_of(wires.pipeline, task), wires.hidden);
    }

    std::size_t element_count() const { return list_.jobs.size(); }

    /// There is one even for a map that is empty or skipped, whose result then says so.
    std::size_t count() const {
        return std::max<std::size_t>(1, divided_rounding_up(element_count(), batch()));
    }

    /// Writes the folders 0, 1, ... in `root`.
    void write(const std::string& root, share_reach reach) const try {
        parcel_writer common(join(root, "elements"), wires_.values,
                             reach != share_reach::every_file);
        share_place where{unique_name(), 0, count(), !dealt_};
        for (std::size_t next = 0; where.position < where.count; ++where.position) {
            const std::string folder = concat({root, "/", where.position});
            parcel_writer own(folder, wires_.values, true);
            const auto add = [&](const element& item) {
                if (reach == share_reach::own_share) return own.add(item);
                parcel added = common.add(item);
                if (added.is_inside) added.at.where.insert(0, "../elements/");
                return added;
            };
            share_folder share{where};
            if (dealt_) share.ports = dealt_->ports;
            for (; dealt_ && next < element_count() && share.calls.size() < batch(); ++next) {
                dealt_call& call = share.calls.emplace_back(
                    dealt_call{concat({name(), "[", list_.title_of(next), "]"}),
                               {list_.jobs[next].label, list_.jobs[next].index}});
                for (std::size_t i = 0; i < share.ports.size(); ++i)
                    call.elements.push_back(add(dealt_->element_at(next, i)));
            }
            write_atomically(share.index_in(folder), json_of(share));
        }
    } catch (...) {
        rethrow_at(exit_code::not_stored, {name(), ": dealing out its elements"});
    }

private:
    const std::string& name() const { return wires_.pipeline.task_names[task_]; }
    std::size_t batch() const { return wires_.pipeline.graph.tasks[task_].options.batch; }

    handed_wires& wires_;
    std::size_t task_;
    std::optional<dealt_map> dealt_; ///< Absent if the task is skipped.
    task_list list_;
};

/// The calls that one job of a map makes.
class share_reader : public share_folder {
public:
    share_reader(handed_wires& wires, std::size_t task, std::string folder)
        : share_folder(read(folder)), folder_(std::move(folder)),
          shared_(wires.shared_arguments(task)) {}

    /// It has no outputs yet.
    request request_for(const dealt_call& call) const {
        request asked{.ports = shared_, .label = call.name};
        for (std::size_t i = 0; i < call.elements.size(); ++i)
            asked.ports.at(ports.at(i)).add_element(call.elements[i].address_in(folder_));
        return asked;
    }

private:
    std::string folder_;
    std::vector<port_argument> shared_;
};

} // namespace stepbind::detail
