// `--dry-run` and `--check`.
#pragma once

#include <stepbind/runtime/cli/program.hpp>
#include <stepbind/runtime/engine/planning/dry_run.hpp>
#include <stepbind/runtime/engine/publishing/publish.hpp>

namespace stepbind::detail {

/// For a run in which no task would run. The store's outputs may be from a run with other
/// parameters since. One that is missing, as in a new checkout, is not out of date.
inline void add_outputs(run_forecast& forecast, resolver& wires, const request& asked) {
    const pipeline_description& pipeline = wires.pipeline;
    const publication outputs(pipeline, asked, published_values(wires), wires.values,
                              wires.digests);
    for_each_port(pipeline, true, exit_code::bad_input, [&](std::size_t i) {
        const value_address& to = asked.ports[i].addresses[0];
        if (to.is != value_address::form::stored) return;
        const std::shared_ptr<stored_value> named = find_value(wires.values, to.where);
        if (named == nullptr && !wires.is_missing(pipeline.published(i)))
            forecast.missing_outputs.push_back(to.where);
        if (named != nullptr && !outputs.is_up_to_date(i, *named))
            forecast.stale_outputs.push_back(to.where);
    });
    forecast.up_to_date = forecast.stale_outputs.empty();
}

inline void check_forecast(const arguments& given, std::string_view pipeline, bool is_up_to_date) {
    if (given.has("check") && !is_up_to_date)
        fail(exit_code::out_of_date, {pipeline, " is not up to date"});
}

inline void print_forecast(resolver& wires, planner& plans, const request& asked,
                           const arguments& given) {
    run_forecast forecast = dry_run(wires.pipeline, plans);
    if (forecast.up_to_date && !plans.settings.selection.is_partial())
        add_outputs(forecast, wires, asked);
    print(given.has("json") ? json_of(forecast, 2) + '\n' : forecast.text());
    if (!asked.quiet) report({explain_identities(wires.pipeline, plans)});
    check_forecast(given, wires.pipeline.name, forecast.up_to_date);
}

} // namespace stepbind::detail
