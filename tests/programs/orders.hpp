// How a test makes a step misbehave, and sees that it ran.
#pragma once

#include <stepbind/stepbind.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <thread>

/// Does what the file $TEST_ORDERS/NAME says, and notes its process in NAME.ran.
inline void obey(const std::string& name) {
    const char* folder = std::getenv("TEST_ORDERS");
    if (folder == nullptr) return;
    const std::string path = std::string(folder) + "/" + name;
    std::string order;
    std::ifstream(path) >> order;
    std::ofstream(path + ".ran", std::ios::app) << ::getpid() << '\n';
    std::cout << "a line from " << name << '\n';
    if (order.ends_with("-once")) std::filesystem::remove(path);
    if (order.starts_with("throw")) throw std::runtime_error("ordered to fail");
    if (order == "bad-input")
        throw stepbind::error("ordered to refuse", stepbind::exit_code::bad_input);
    if (order == "crash") std::raise(SIGKILL);
    if (order.starts_with("quit")) std::_Exit(0);
    if (order == "exit") std::exit(0);
    if (order == "wander") std::filesystem::current_path("/");
    if (order == "close") ::close(STDOUT_FILENO);
    if (order.starts_with("fork")) {
        std::cout.flush();
        if (::fork() != 0)
            ::wait(nullptr);
        else if (order == "fork-throw")
            throw std::runtime_error("the child's own failure");
    }
    if (order.starts_with("flood")) {
        for (int i = 0; i < 1024; ++i) std::cout << std::string(1 << 20, 'x') << '\n';
        std::cout << "the last line" << std::endl;
        throw std::runtime_error("ordered to fail");
    }
    for (int i = 0; i < 6000 && order.starts_with("hang") &&
                    (order != "hang" || std::filesystem::exists(path));
         ++i)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
}
