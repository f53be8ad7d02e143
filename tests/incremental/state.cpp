#include "functions.hpp"

#include <cstdlib>

int setting = 301;

namespace {

int warmth = 0;

} // namespace

std::map<std::string, int (*)(int)>& registry() {
    static std::map<std::string, int (*)(int)> all;
    return all;
}

int registered(int x) { return registry().at("plugin")(x); }

int global(int x) { return x + setting; }

int localised(int x) { return x + static_cast<int>(MB_CUR_MAX); }

int warm(int x) { return warmth = x + 302; }

int warmed(int x) { return x + warmth; }

int archived(int x) { return from_archive(x); }
