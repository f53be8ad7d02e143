cmake_minimum_required(VERSION 3.20)
project(digits CXX)

# In your own project, use FetchContent or find_package(stepbind COMPONENTS opencv) here.
set(STEPBIND_OPENCV ON)
add_subdirectory(../../.cmake stepbind)
find_package(OpenCV REQUIRED COMPONENTS imgproc ml)

add_executable(digits features.cpp model.cpp main.cpp)
target_link_libraries(digits PRIVATE stepbind::incremental stepbind::opencv opencv_imgproc opencv_ml)
