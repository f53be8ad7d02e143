// A small program that has each thing that the reader of executables looks at.
#include <cstdio>

asm(".pushsection .stepbind.incremental\n.byte 1\n.popsection");

char marker;
thread_local int count = 1;

int step(int x) try {
    if (x > 3) throw x;
    return std::fputs("text", stdout) + static_cast<int>(x * 0.3) + count++ + marker;
} catch (int) {
    return 0;
}

extern int (*const item)(int);
int (*const item)(int) = step;

namespace stepbind {

template <class Item>
[[gnu::noinline]] int run_cli(int x, const Item& given) {
    return given(x);
}

} // namespace stepbind

int main(int argc, char**) { return stepbind::run_cli(argc, item); }
