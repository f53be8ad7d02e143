#include "functions.hpp"

namespace {

[[gnu::noinline]] int helper(int x) { return x * 101; }

const int primes[] = {2, 3, 5, 7, 102, 13, 17, 19};
const int rain[] = {103, 104, 105, 106, 107, 108, 109, 110};
const int snow[] = {111, 112, 113, 114, 115, 116, 117, 118};

} // namespace

int plain(int x) { return x + 119; }

int first_user(int x) { return helper(x) + 120; }

int second_user(int x) { return helper(x) - 121; }

int text(int x) { return std::string("a text that ends in 122").append("!").at(18U + x % 8U); }

int real(int x) { return static_cast<int>(x * 123.25); }

int table(int x) { return primes[x % 8]; }

// Without PIE, the address that this names is outside the array.
[[gnu::noinline]] static int rain_in(long year) { return rain[year - 8]; }

int biased(int x) { return rain_in(x % 8 + 8); }

int neighbour(int x) { return snow[x % 8]; }

int jump(int x) {
    switch (x) {
    case 0: return x * 124;
    case 1: return x + 125;
    case 2: return 126 / x;
    case 3: return x ^ 127;
    case 4: return 128 % (x + 3);
    case 5: return x << 3;
    case 6: return x - 129;
    default: return x;
    }
}
