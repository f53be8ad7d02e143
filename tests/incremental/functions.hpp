// A program of several files, with one function for each way in which code can reach other code or
// data. test_incremental.py edits a copy of it. Any number of three digits may be changed at
// random.
#pragma once

#include <map>
#include <string>

// arithmetic.cpp
int plain(int x);
int first_user(int x);
int second_user(int x);
int text(int x);
int real(int x);
int table(int x);
int biased(int x);
int neighbour(int x);
int jump(int x);

// objects.cpp
int virtual_call(int x);
int inherited(int x);
int caught(int x);
int pointer(int x);
int thread_data(int x);
int thread_start(int x);

// state.cpp
int registered(int x);
int global(int x);
int localised(int x);
int warm(int x);
int warmed(int x);
int archived(int x);
std::map<std::string, int (*)(int)>& registry();
extern int setting;

// archive.cpp, which is in a static library that has none of the flags.
int from_archive(int x);
