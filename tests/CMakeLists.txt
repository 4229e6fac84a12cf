pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(ibmad REQUIRED IMPORTED_TARGET libibmad)
find_program(PYTHON python3 REQUIRED)

set(IBWEAVE_SHARED ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "Real fabrics and outside judges")
set(test_environment IBWEAVE=$<TARGET_FILE:ibweave> IBWEAVE_SHARED=${IBWEAVE_SHARED})

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PRIVATE SHARED_FOLDER="${IBWEAVE_SHARED}")
target_link_libraries(test_support PUBLIC ibweave_core PkgConfig::cmocka)

# A test plants a fault in the product with WRAP(function).
function(test_program name source)
  add_executable(${name} ${source} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  file(STRINGS ${source} wrappers REGEX "^WRAP\\(")
  foreach(wrapper IN LISTS wrappers)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    string(REGEX REPLACE "^WRAP\\(([a-z_]+).*" "\\1" function "${wrapper}")
    target_link_options(${name} PRIVATE LINKER:--wrap=${function})
  endforeach()
endfunction()

# tests/FOLDER/NAME_test.c becomes the test FOLDER_NAME.
file(GLOB c_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(source IN LISTS c_tests)
  string(REGEX REPLACE "(.*)/(.*)_test.c" "\\1_\\2" name ${source})
  test_program(${name} ${source})
  if(name MATCHES "libibmad")
    target_link_libraries(${name} PRIVATE PkgConfig::ibmad)
  endif()
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()

# tests/fuzz/NAME_fuzz.c becomes the fuzzer fuzz_NAME, or else a test that replays its seeds.
add_custom_target(fuzzers)
file(GLOB fuzz_targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fuzz/*_fuzz.c)
foreach(source IN LISTS fuzz_targets)
  string(REGEX REPLACE "fuzz/(.*)_fuzz.c" "\\1" name ${source})
  if(IBWEAVE_FUZZ)
    test_program(fuzz_${name} ${source})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
  else()
    file(GLOB seeds CONFIGURE_DEPENDS fuzz/seeds/${name}/*)
    test_program(fuzz_${name} ${source} fuzz/replay.c)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${seeds})
  endif()
endforeach()

add_library(stand_in_verbs MODULE capture/stand_in_verbs.c)
target_compile_options(stand_in_verbs PRIVATE -fno-sanitize=all)

# tests/program/NAME_test.py runs the built program, and becomes the test program_NAME.
file(GLOB program_tests CONFIGURE_DEPENDS program/*_test.py)
foreach(source IN LISTS program_tests)
  string(REGEX REPLACE ".*/(.*)_test.py" "program_\\1" name ${source})
  add_test(NAME ${name} COMMAND ${PYTHON} -B ${source} -v)
  set_tests_properties(${name} PROPERTIES TIMEOUT 240 ENVIRONMENT "${test_environment}")
endforeach()

# Only for the linter: the tests build the examples against an installed copy.
file(GLOB example_sources CONFIGURE_DEPENDS ../examples/*.c)
add_library(examples OBJECT EXCLUDE_FROM_ALL ${example_sources})
target_include_directories(examples PRIVATE ../src/api)
