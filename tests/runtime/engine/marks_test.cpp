#include "../../support/checks.hpp"

#include <stepbind/runtime/engine/running/marks.hpp>

TEST_CASE("marks are found wherever the bytes are cut, and other text stays as it is") {
    const std::string_view printed =
        "one\x1etok end 0\n\x1eto two \x1e\x1etok progress 1 2 x\n\x1eother end 1\n\x1et";
    for (std::size_t size = 1; size <= printed.size(); ++size) {
        sb::detail::mark_reader reader("tok");
        std::string seen;
        for (std::size_t at = 0; at < printed.size(); at += size)
            reader.read(
                printed.substr(at, size), [&](std::string_view text) { seen += text; },
                [&](std::string_view mark) { seen.append("<").append(mark).append(">"); });
        CHECK(seen + reader.take_rest() ==
              "one<end 0>\x1eto two \x1e<progress 1 2 x>\x1eother end 1\n\x1et");
    }
}
