// The targets that need zlib, simdjson or a linker.
#pragma once

#include "executable_target.hpp"

#include <stepbind/simdjson.hpp>
#include <stepbind/zlib.hpp>

namespace fuzz {

inline void fast_json(std::string_view bytes) {
    const detail::json_parser fast = sb::fast_json::extras().fast_json;
    for (const bool is_lines : {false, true})
        check_json(detail::schema_of<std::vector<Row>>, bytes, is_lines, fast);
    check_json(detail::schema_of<nlohmann::json>, bytes, false, fast);
}

inline void compressed(std::string_view bytes) {
    const auto load = [&](const detail::schema& type, const char* format) {
        allow_refusal([&] {
            support::load(type, *support::in_memory(std::string(bytes), format),
                          {.extras = sb::gzip::extras()});
        });
    };
    load(detail::schema_of<std::vector<Row>>, "gz");
    load(detail::schema_of<std::map<std::string, sb::tensor<double>>>, "npz");
}

inline std::vector<target> opt_in_targets() {
    return {
        {"executable", executable, {}},
        {"fast_json", fast_json, json_tables},
        {"compressed",
         compressed,
         {"\037\213\010\000\000\000\000\000\002\003\313\113\314\115\345\112\344\002\000\332\266\263\171\007\000\000\000\037\213\010\000\000\000\000\000\002\003\113\342\002\000\304\362\307\366\002\000\000\000"s,
          "\120\113\003\004\024\000\000\000\010\000\000\000\041\000\034\057\044\056\077\000\000\000\104\000\000\000\005\000\000\000\141\056\156\160\171\233\354\027\352\033\020\311\310\140\304\120\255\236\222\132\234\134\244\156\245\156\223\146\241\256\243\236\226\137\124\122\224\230\027\237\137\224\222\012\024\165\113\314\051\116\325\121\057\316\110\054\110\125\267\322\060\324\321\254\145\200\002\000\120\113\001\002\024\003\024\000\000\000\010\000\000\000\041\000\034\057\044\056\077\000\000\000\104\000\000\000\005\000\000\000\000\000\000\000\000\000\000\000\200\001\000\000\000\000\141\056\156\160\171\120\113\005\006\000\000\000\000\001\000\001\000\063\000\000\000\142\000\000\000\000\000"s}}};
}

} // namespace fuzz
