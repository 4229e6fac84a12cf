add_compile_options(-Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(IBWEAVE_WERROR)
  add_compile_options(-Werror)
endif()

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_library(ibweave_core STATIC)
target_include_directories(ibweave_core INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

# Compiles a folder against an include path that holds only the folders it may use, directly or
# through them, so an include that points the wrong way fails to build.
function(layer name)
  cmake_parse_arguments(ARG "PROGRAM_ONLY" "" "USES;LIBRARIES" ${ARGN})
  set(visible ${name})
  foreach(used IN LISTS ARG_USES)
    get_target_property(through ${used} VISIBLE_LAYERS)
    list(APPEND visible ${through})
  endforeach()
  list(REMOVE_DUPLICATES visible)

  set(include_dir ${PROJECT_BINARY_DIR}/layers/${name})
  file(REMOVE_RECURSE ${include_dir})
  file(MAKE_DIRECTORY ${include_dir})
  foreach(folder IN LISTS visible)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${include_dir}/${folder} SYMBOLIC)
  endforeach()

  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c ${name}/*.h)
  add_library(${name} OBJECT ${sources})
  set_target_properties(${name} PROPERTIES VISIBLE_LAYERS "${visible}" LINKER_LANGUAGE C)
  target_include_directories(${name} PRIVATE ${include_dir})
  target_link_libraries(${name} PUBLIC ${ARG_LIBRARIES})
  if(NOT ARG_PROGRAM_ONLY)
    target_link_libraries(ibweave_core PUBLIC ${name})
  endif()
endfunction()

layer(base LIBRARIES Threads::Threads ${UNISTRING} m)
layer(wire USES base)
layer(transport USES wire LIBRARIES PkgConfig::umad)
layer(fabric USES wire LIBRARIES PkgConfig::sodium)
layer(route USES fabric)
layer(policy USES fabric)
layer(scan USES transport fabric)
layer(sim USES transport fabric)
layer(capture USES transport LIBRARIES PkgConfig::verbs ${CMAKE_DL_LIBS})
layer(health USES scan route)
layer(sa USES policy transport LIBRARIES PkgConfig::sodium)
layer(sm USES scan route sa LIBRARIES PkgConfig::sodium)
layer(query USES sm)
layer(diagnose USES query health)
layer(web USES diagnose LIBRARIES PkgConfig::isal PkgConfig::sodium)
layer(api USES diagnose sim)
layer(host USES base LIBRARIES PkgConfig::mnl PkgConfig::verbs)
layer(shim PROGRAM_ONLY USES wire)
layer(cli PROGRAM_ONLY USES shim capture web host sim LIBRARIES PkgConfig::event)

# libpcap is loaded only when needed, by a name that differs between distributions.
list(GET pcap_LINK_LIBRARIES 0 pcap_path)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${pcap_path} OUTPUT_VARIABLE pcap_headers)
if(NOT pcap_headers MATCHES "SONAME +([^\n]+)")
  message(FATAL_ERROR "${pcap_path} is not a shared library")
endif()
target_compile_definitions(capture PRIVATE PCAP_SONAME="${CMAKE_MATCH_1}")
target_include_directories(capture SYSTEM PRIVATE ${pcap_INCLUDE_DIRS})

file(GLOB page_files CONFIGURE_DEPENDS web/page/*)
set(page_table ${CMAKE_CURRENT_BINARY_DIR}/page_files.c)
add_custom_command(OUTPUT ${page_table} DEPENDS ${page_files} web/embed.cmake
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/web/page -DOUTPUT=${page_table}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/web/embed.cmake)
target_sources(web PRIVATE ${page_table})

target_compile_definitions(cli PRIVATE IBWEAVE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(cli/manual.c PROPERTIES COMPILE_DEFINITIONS IBWEAVE_DATE="${release_date}")
target_compile_definitions(api PRIVATE IBWEAVE_VERSION="${PROJECT_VERSION}")
add_executable(ibweave)
target_link_libraries(ibweave PRIVATE cli ibweave_core)
set_target_properties(ibweave PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The libibumad that `ibweave sim` gives to other programs. They have no sanitizer runtime.
include(CheckSymbolExists)
check_symbol_exists(umad_get_smi_gsi_pairs infiniband/umad.h UMAD_HAS_PAIRS)
if(NOT UMAD_HAS_PAIRS)
  target_compile_definitions(shim PRIVATE SHIM_OLD_HEADER)
endif()
set_target_properties(shim PROPERTIES C_VISIBILITY_PRESET default)
target_compile_options(shim PRIVATE -fno-sanitize=all -fno-semantic-interposition)
target_sources(cli PRIVATE shim/call.c)

set(shim_symbols ${CMAKE_CURRENT_SOURCE_DIR}/shim/symbols.map)
add_library(simulated_umad SHARED $<TARGET_OBJECTS:shim>)
target_link_libraries(simulated_umad PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(simulated_umad PROPERTIES
  OUTPUT_NAME ibumad SUFFIX .so.3 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ibweave
  LINK_OPTIONS "LINKER:--version-script=${shim_symbols},--no-undefined"
  LINK_DEPENDS ${shim_symbols} LINKER_LANGUAGE C)
set(shim_alias ${PROJECT_BINARY_DIR}/lib/ibweave/libibweave-umad.so)
add_custom_command(TARGET simulated_umad POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libibumad.so.3 ${shim_alias})
add_dependencies(ibweave simulated_umad)

# libibweave is api/ and whatever that needs of the other folders.
add_library(shared_library SHARED $<TARGET_OBJECTS:api>)
target_link_libraries(shared_library PRIVATE ibweave_core)
set(api_symbols ${CMAKE_CURRENT_SOURCE_DIR}/api/symbols.map)
target_link_options(shared_library PRIVATE
  LINKER:--as-needed,--gc-sections,--version-script=${api_symbols})
set_target_properties(shared_library PROPERTIES
  OUTPUT_NAME ibweave VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${api_symbols} LINKER_LANGUAGE C)

# The static one is a single object, in which inner names can be made local.
set(archive ${PROJECT_BINARY_DIR}/lib/libibweave.a)
add_custom_command(OUTPUT ${archive}
  COMMAND ${CMAKE_LINKER} -r -o ibweave.o $<TARGET_OBJECTS:api> $<TARGET_FILE:ibweave_core>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=ibw_* ibweave.o
  COMMAND ${CMAKE_AR} rcs ${archive} ibweave.o
  DEPENDS ibweave_core COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(libraries ALL DEPENDS shared_library ${archive})

install(TARGETS shared_library DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES ${archive} DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES api/ibweave.h DESTINATION include)
install(TARGETS ibweave DESTINATION bin)
install(TARGETS simulated_umad DESTINATION lib/ibweave)
install(FILES ${shim_alias} DESTINATION lib/ibweave)
