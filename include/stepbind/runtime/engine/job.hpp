// A job is one process's worth of a pipeline: a task, or one part of a map. It travels to that
// process as JSON.
#pragma once

#include <stepbind/runtime/engine/graph_queries.hpp>
#include <stepbind/runtime/run/serve.hpp>

namespace stepbind::detail {

struct job {
    std::size_t task = 0;
    std::string name{}; ///< `train`, or `scale[3]` for a part.
    std::string key{};  ///< The prefix of its values' keys.
    request asked{};
    extents index{};        ///< Of its part.
    std::string location{}; ///< Where its part lives.
    std::string reason{};   ///< Why it has to run; empty if its stored result stands.
};

inline constexpr unsigned job_version = 1;

inline document to_document(const value_address& at) {
    document entry = document::object({{"form", static_cast<int>(at.is)}, {"where", at.where}});
    if (!at.child.empty()) entry.add("member", at.child);
    if (!at.fingerprint.empty()) entry.add("fingerprint", at.fingerprint);
    if (!at.index.empty()) entry.add("index", to_document(at.index));
    if (!at.shape.empty()) entry.add("shape", to_document(at.shape));
    if (!at.location.empty()) entry.add("location", at.location);
    return entry;
}

/// Engines pass this on without looking inside.
inline document to_document(const job& one, std::string_view pipeline) {
    document ports(document::form::list);
    for (const port_argument& given : one.asked.ports) {
        document& entry =
            ports.push(document::object({{"collection", static_cast<int>(given.collection)}}));
        if (given.position) entry.add("position", *given.position);
        document& addresses = entry.add("places", document::form::list);
        for (const value_address& at : given.addresses) addresses.push(to_document(at));
    }
    document whole = document::object({{"version", job_version},
                                       {"pipeline", pipeline},
                                       {"task", one.task},
                                       {"name", one.name},
                                       {"durable", one.asked.durable},
                                       {"receipt", one.asked.receipt_key},
                                       {"signature", one.asked.signature}});
    whole.add("ports", std::move(ports));
    return whole;
}

template <class Enum>
Enum enum_up_to(const document& value, Enum last) {
    if (value.natural() > static_cast<std::uint64_t>(last))
        fail(exit_code::usage, {"the job is malformed"});
    return static_cast<Enum>(value.natural());
}

inline request request_in_job(const document& whole, const step_description& step) {
    request asked{.durable = whole["durable"].text() != "false",
                  .label = printable(whole["name"].text()),
                  .receipt_key = whole["receipt"].text(),
                  .signature = whole["signature"]};
    for (const document& entry : whole["ports"].items()) {
        port_argument& given = asked.ports.emplace_back(
            port_argument{.collection = enum_up_to(entry["collection"], collection::parts)});
        if (entry["position"]) given.position = entry["position"].natural();
        for (const document& at : entry["places"].items())
            given.addresses.push_back({enum_up_to(at["form"], value_address::form::text),
                                       at["where"].text(),
                                       {},
                                       at["member"].text(),
                                       at["fingerprint"].text(),
                                       to_extents(at["index"]),
                                       to_extents(at["shape"]),
                                       at["location"].text()});
    }
    bool matches = asked.ports.size() == step.ports.size();
    for (std::size_t i = 0; matches && i < step.ports.size(); ++i)
        matches = !is_output(step.ports[i].role) || asked.ports[i].addresses.size() == 1;
    if (!matches) fail(exit_code::usage, {"the job was planned by another program"});
    return asked;
}

} // namespace stepbind::detail
