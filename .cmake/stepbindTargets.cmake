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
  add_library(stepbind_compiled STATIC EXCLUDE_FROM_ALL
    "${stepbind_include}/stepbind/steps_runtime.cpp" "${stepbind_include}/stepbind/pipelines_runtime.cpp")
  add_library(stepbind::compiled ALIAS stepbind_compiled)
  target_link_libraries(stepbind_compiled PUBLIC stepbind::stepbind)
  target_compile_definitions(stepbind_compiled PUBLIC STEPBIND_COMPILED)
  # A step spends its loading and saving in the runtime, so it is optimised even in a debug build.
  target_compile_options(stepbind_compiled PRIVATE
    "$<$<NOT:$<OR:$<CONFIG:Release>,$<CONFIG:RelWithDebInfo>,$<CONFIG:MinSizeRel>>>:-O2>")
  # That file says why it needs less, and comes second.
  set_property(SOURCE "${stepbind_include}/stepbind/pipelines_runtime.cpp"
    PROPERTY COMPILE_OPTIONS "$<$<NOT:$<CONFIG:MinSizeRel>>:-O1>")
  # incremental.ld asks for it by this name.
  set_target_properties(stepbind_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON
    OUTPUT_NAME stepbind DEBUG_POSTFIX "" RELEASE_POSTFIX "")
endif()

# The same, and each step gets a code identity of its own. With any other linker or system, the
# program falls back on the whole executable's.
if(NOT TARGET stepbind::incremental)
  add_library(stepbind::incremental INTERFACE IMPORTED ${stepbind_scope})
  set_target_properties(stepbind::incremental PROPERTIES INTERFACE_LINK_LIBRARIES stepbind_compiled)
  separate_arguments(stepbind_linking NATIVE_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_EXE_LINKER_FLAGS}")
  get_directory_property(stepbind_options LINK_OPTIONS)
  list(FILTER stepbind_options INCLUDE REGEX "^-fuse-ld=")
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" ${stepbind_linking} ${stepbind_options} -Wl,--version
    OUTPUT_VARIABLE stepbind_linker ERROR_QUIET)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"
      AND stepbind_linker MATCHES "^GNU ld" AND NOT CMAKE_LINKER_TYPE MATCHES "LLD|GOLD|MOLD")
    set(stepbind_linking
      -ffunction-sections -fdata-sections # With LTO, the linker compiles.
      "LINKER:-L$<TARGET_FILE_DIR:stepbind_compiled>"
      "LINKER:-dT,${stepbind_include}/stepbind/incremental.ld"
      # With LINKER:, clang would read this file for itself.
      "-Wl,@${stepbind_include}/stepbind/incremental.flags")
    list(TRANSFORM stepbind_linking PREPEND "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:")
    list(TRANSFORM stepbind_linking APPEND ">")
    # meson.build gives the reasons for g++'s own flags.
    set_target_properties(stepbind::incremental PROPERTIES
      INTERFACE_COMPILE_OPTIONS
        "$<$<COMPILE_LANGUAGE:C,CXX>:-ffunction-sections;-fdata-sections>;$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fmerge-constants;--param=inline-unit-growth=1000>"
      INTERFACE_LINK_OPTIONS "${stepbind_linking}")
  endif()
  unset(stepbind_linker)
  unset(stepbind_linking)
  unset(stepbind_options)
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
