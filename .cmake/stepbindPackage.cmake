# stepbind_add_python_package(TARGET [PACKAGE NAME] [FILES PATH...] [LIBRARIES TARGET...])
#
# Has scikit-build-core put an executable in the wheel, as a Python package and a command.
# docs/wheels.md describes it. In any other build it does nothing, and so needs no Python.
# It needs stepbind_python, the folder of make_package.py.
set_property(GLOBAL PROPERTY STEPBIND_MAKE_PACKAGE "${stepbind_python}/make_package.py")

function(stepbind_add_python_package target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "PACKAGE" "FILES;LIBRARIES")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "stepbind_add_python_package: unexpected ${given_UNPARSED_ARGUMENTS}; "
      "it takes PACKAGE, FILES and LIBRARIES")
  endif()
  if(NOT SKBUILD)
    return()
  endif()
  if(SKBUILD_STATE STREQUAL "editable")
    message(FATAL_ERROR "stepbind_add_python_package: an editable install would go on running old "
      "copies of the scripts; use `pip install --no-build-isolation .` after each edit")
  endif()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

  get_target_property(name ${target} OUTPUT_NAME)
  if(NOT name)
    set(name ${target})
  endif()
  if(NOT given_PACKAGE)
    string(REPLACE "-" "_" given_PACKAGE "${name}")
  endif()
  string(REPLACE "." "/" folder "${given_PACKAGE}")
  set(folder "${SKBUILD_PLATLIB_DIR}/${folder}")

  # auditwheel finds other libraries by the paths that the linker used.
  set_property(TARGET ${target} ${given_LIBRARIES} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  set_property(TARGET ${target} ${given_LIBRARIES} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${given_LIBRARIES}
    RUNTIME DESTINATION "${folder}/_bin" COMPONENT python
    LIBRARY DESTINATION "${folder}/_bin" COMPONENT python NAMELINK_SKIP)

  # An entry point in pyproject.toml is better, since it also works in a path that has a space.
  set(commands "--commands=${SKBUILD_SCRIPTS_DIR}")
  if(EXISTS "${CMAKE_SOURCE_DIR}/pyproject.toml")
    file(STRINGS "${CMAKE_SOURCE_DIR}/pyproject.toml" entry REGEX "^[^#]*[\"']${given_PACKAGE}\\.__main__:")
    if(entry)
      set(commands "")
    endif()
  endif()

  get_property(script GLOBAL PROPERTY STEPBIND_MAKE_PACKAGE)
  set(command "")
  foreach(word IN ITEMS "${Python_EXECUTABLE}" -B "${script}"
      "${folder}/_bin/$<TARGET_FILE_NAME:${target}>" ${given_FILES}
      "--source=${CMAKE_CURRENT_SOURCE_DIR}" "--output=${folder}" "--package=${given_PACKAGE}"
      ${commands})
    string(APPEND command " [==[${word}]==]")
  endforeach()
  install(CODE "execute_process(COMMAND${command} COMMAND_ERROR_IS_FATAL ANY)" COMPONENT python)
endfunction()

unset(stepbind_python)
