# The targets, for both an installed package and a source tree. It needs stepbind_include, the
# folder of the headers, and stepbind_scope, which is GLOBAL or empty. With stepbind_opencv, it
# makes that target too.
if(NOT TARGET stepbind::stepbind)
  add_library(stepbind::stepbind INTERFACE IMPORTED ${stepbind_scope})
  set_target_properties(stepbind::stepbind PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${stepbind_include}"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_LIBRARIES "Boost::headers;nlohmann_json::nlohmann_json;Threads::Threads;$<$<PLATFORM_ID:Darwin>:iconv>")
endif()

# The runtime is built in the user's project, so that it has that project's compiler and flags.
if(NOT TARGET stepbind::compiled)
  add_library(stepbind_compiled STATIC EXCLUDE_FROM_ALL "${stepbind_include}/stepbind/runtime.cpp")
  add_library(stepbind::compiled ALIAS stepbind_compiled)
  target_link_libraries(stepbind_compiled PUBLIC stepbind::stepbind)
  target_compile_definitions(stepbind_compiled PUBLIC STEPBIND_COMPILED)
  # A step spends its loading and saving in the runtime, so it is optimised even in a debug build.
  target_compile_options(stepbind_compiled PRIVATE
    "$<$<NOT:$<OR:$<CONFIG:Release>,$<CONFIG:RelWithDebInfo>,$<CONFIG:MinSizeRel>>>:-O2>")
  set_target_properties(stepbind_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

if(stepbind_opencv AND NOT TARGET stepbind::opencv)
  find_package(OpenCV 4.5.3 REQUIRED COMPONENTS core imgcodecs)
  find_package(JPEG REQUIRED)
  find_package(TIFF REQUIRED)
  add_library(stepbind::opencv INTERFACE IMPORTED ${stepbind_scope})
  set_target_properties(stepbind::opencv PROPERTIES
    INTERFACE_LINK_LIBRARIES "stepbind::stepbind;opencv_core;opencv_imgcodecs;JPEG::JPEG;TIFF::TIFF")
endif()

unset(stepbind_opencv)
unset(stepbind_include)
unset(stepbind_scope)
