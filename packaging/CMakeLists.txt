# What is installed beside the program and the libraries.
set(IBWEAVE_UNIT_DIR lib/systemd/system CACHE STRING "Where systemd units go, under the prefix")
set(IBWEAVE_ZSH_DIR share/zsh/site-functions CACHE STRING "Where zsh completion goes")

set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
add_custom_command(OUTPUT ${pages}/ibweave.1
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/make-manual $<TARGET_FILE:ibweave> ${pages}
  DEPENDS ibweave ${PROJECT_SOURCE_DIR}/scripts/make-manual VERBATIM)
add_custom_target(manual ALL DEPENDS ${pages}/ibweave.1)
install(DIRECTORY ${pages} DESTINATION share/man)

install(FILES completion/ibweave.bash DESTINATION share/bash-completion/completions RENAME ibweave)
install(FILES completion/ibweave.zsh DESTINATION ${IBWEAVE_ZSH_DIR} RENAME _ibweave)
install(FILES ../README.md ../LICENSE DESTINATION share/doc/ibweave)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/ibweave)
install(PROGRAMS ../scripts/first-run DESTINATION share/ibweave)
install(DIRECTORY ../share/prometheus ../share/grafana DESTINATION share/ibweave)

# The prefix is known only as the files are installed.
function(install_template source folder name)
  install(CODE "
    set(LIBDIR \"${CMAKE_INSTALL_LIBDIR}\")
    set(VERSION ${PROJECT_VERSION})
    set(PREFIX \"\${CMAKE_INSTALL_PREFIX}\")
    file(READ \"${CMAKE_CURRENT_SOURCE_DIR}/systemd/common.conf\" COMMON)
    string(STRIP \"\${COMMON}\" COMMON)
    set(path \"\${PREFIX}/${folder}/${name}\")
    message(STATUS \"Installing: \$ENV{DESTDIR}\${path}\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/${source}\" \"\$ENV{DESTDIR}\${path}\" @ONLY)
    file(CHMOD \"\$ENV{DESTDIR}\${path}\" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${path}\")")
endfunction()

foreach(unit ibweave-sm.service ibweave-sm@.service ibweave-monitor.service)
  install_template(systemd/${unit}.in ${IBWEAVE_UNIT_DIR} ${unit})
endforeach()
install_template(ibweave.pc.in ${CMAKE_INSTALL_LIBDIR}/pkgconfig ibweave.pc)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ibweave)
configure_package_config_file(ibweave-config.cmake.in ibweave-config.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(ibweave-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ibweave-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/ibweave-config-version.cmake DESTINATION ${package_folder})
