// Takes away what macOS lacks, so that stepbind's other ways are built and run here.
// .ci/other_compilers puts this before every file of one build. The system's own headers come
// first, since they need it all.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <random>
#include <thread>

#undef __linux__
#undef MADV_HUGEPAGE
#undef MADV_POPULATE_READ
#undef MSG_CMSG_CLOEXEC
#undef RENAME_EXCHANGE
#undef SOCK_CLOEXEC
#pragma GCC poison pipe2 posix_fallocate fallocate sync_file_range renameat2 on_exit
