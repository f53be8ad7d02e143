// How code that only pipelines need stays out of a header-only program that has none.
#pragma once

namespace stepbind::detail {

/// The compiler instantiates every template that an inline function uses, even if nothing calls
/// that function. So what only pipelines need is declared `template <class = on_demand>`, and is
/// reached only where `HasPipelines` holds. In every other way it is ordinary code.
struct on_demand;

} // namespace stepbind::detail
