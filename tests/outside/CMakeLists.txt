cmake_minimum_required(VERSION 3.20)
project(hello CXX)

if(STEPBIND_GIT)
  include(FetchContent)
  FetchContent_Declare(stepbind GIT_REPOSITORY ${STEPBIND_GIT} GIT_TAG main SOURCE_SUBDIR .cmake)
  FetchContent_MakeAvailable(stepbind)
elseif(STEPBIND_FOLDER)
  add_subdirectory(${STEPBIND_FOLDER}/.cmake stepbind)
else()
  find_package(stepbind 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE stepbind::stepbind)

add_executable(hello-compiled hello.cpp)
target_link_libraries(hello-compiled PRIVATE stepbind::compiled)

add_library(functions STATIC functions.cpp)
target_link_libraries(functions PUBLIC stepbind::incremental)
add_executable(pipeline pipeline.cpp)
target_link_libraries(pipeline PRIVATE functions stepbind::incremental)

if(TARGET stepbind::opencv)
  add_executable(image image.cpp)
  target_link_libraries(image PRIVATE stepbind::opencv)
endif()
