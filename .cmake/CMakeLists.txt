# For FetchContent, with SOURCE_SUBDIR .cmake, and for add_subdirectory. It only makes the targets:
# stepbind's own tests and examples are built with Meson.
cmake_minimum_required(VERSION 3.18)
project(stepbind LANGUAGES CXX)

# The enclosing project may have fetched these itself.
if(NOT TARGET Boost::headers)
  find_package(Boost 1.81 CONFIG REQUIRED)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.11 REQUIRED)
endif()
find_package(Threads REQUIRED)

get_filename_component(stepbind_include "${CMAKE_CURRENT_LIST_DIR}/../include" ABSOLUTE)
get_filename_component(stepbind_python "${CMAKE_CURRENT_LIST_DIR}/../examples/python" ABSOLUTE)
set(stepbind_scope GLOBAL)
option(STEPBIND_OPENCV "Make the target stepbind::opencv, for <stepbind/opencv.hpp>" OFF)
set(stepbind_opencv ${STEPBIND_OPENCV})
include("${CMAKE_CURRENT_LIST_DIR}/stepbindTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/stepbindPackage.cmake")
