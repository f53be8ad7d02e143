#include "functions.hpp"

#include <memory>
#include <stdexcept>

struct Shape {
    virtual ~Shape() = default;
    virtual int sides() const = 0;
};

struct Star : Shape {
    int sides() const override { return 201; }
};

[[gnu::noinline]] std::unique_ptr<Shape> make_shape() { return std::make_unique<Star>(); }

int virtual_call(int x) { return make_shape()->sides() + x; }

struct Mild {};
struct Grave {};
struct Fault : Mild {};

[[gnu::noinline]] void raise_fault() { throw Fault(); }

int inherited(int x) {
    try {
        raise_fault();
    } catch (const Mild&) {
        return x + 202;
    } catch (...) {
        return x;
    }
    return 0;
}

[[gnu::noinline]] void raise_range() { throw std::range_error("range"); }

int caught(int x) {
    try {
        raise_range();
    } catch (const std::range_error&) {
        return x + 203;
    } catch (...) {
        return x;
    }
    return 0;
}

int twice(int x) { return x * 2 + 204; }

int thrice(int x) { return x * 3 + 205; }

int (*chosen)(int) = twice;

int pointer(int x) { return chosen(x); }

thread_local int counter = 206;

int thread_data(int x) { return counter += x; }

[[gnu::noinline]] int first_count() { return setting + 207; }

int thread_start(int x) {
    thread_local int count = first_count();
    return count += x;
}
