cmake_minimum_required(VERSION 3.20)
project(spectra C CXX)

# In your own project, give your checkout of stepbind here, or use FetchContent or find_package.
add_subdirectory(../../.cmake stepbind)
find_package(HDF5 REQUIRED COMPONENTS C)

add_library(analysis STATIC series.cpp spectrum.cpp)
target_link_libraries(analysis PUBLIC stepbind::incremental PRIVATE hdf5::hdf5)

add_executable(spectra main.cpp)
target_link_libraries(spectra PRIVATE analysis)
stepbind_add_python_package(spectra)

if(NOT SKBUILD)
  find_package(doctest REQUIRED)
  enable_testing()
  add_executable(spectrum_test spectrum_test.cpp)
  target_link_libraries(spectrum_test PRIVATE analysis doctest::doctest)
  add_test(NAME spectrum COMMAND spectrum_test)
endif()
