# The program finds its files under lib/ and share/ beside its own bin/, so those names are fixed.
set(readable OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
set(executable ${readable} OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${executable})

install(TARGETS fabricgate-agent RUNTIME DESTINATION bin COMPONENT runtime)
if(FABRICGATE_AGENT_ONLY)
  return()
endif()

get_directory_property(plugin_targets DIRECTORY plugins BUILDSYSTEM_TARGETS)
list(FILTER plugin_targets INCLUDE REGEX "^plugin_")
install(TARGETS fabricgate ${plugin_targets}
  RUNTIME DESTINATION bin COMPONENT runtime
  LIBRARY DESTINATION lib/fabricgate/plugins COMPONENT runtime)
# scripts/build-agent puts the agents for other architectures in this folder.
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/fabricgate/agents DESTINATION lib/fabricgate
  FILE_PERMISSIONS ${executable} COMPONENT runtime OPTIONAL)
install(DIRECTORY configs/ DESTINATION share/fabricgate COMPONENT runtime PATTERN *.sh PERMISSIONS ${executable})

# The man pages and shell completions, which core/cli/usage generates.
foreach(folder man bash-completion zsh)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder} DESTINATION share COMPONENT runtime)
endforeach()
# Install the manual in the repository's layout, so that the links between its pages still work.
install(FILES LICENSE README.md DESTINATION share/doc/fabricgate COMPONENT runtime)
install(DIRECTORY docs examples DESTINATION share/doc/fabricgate COMPONENT runtime PATTERN build EXCLUDE)
foreach(target ${plugin_targets})
  string(REGEX REPLACE "^plugin_" "plugins/" folder ${target})
  install(FILES ${folder}/README.md DESTINATION share/doc/fabricgate/${folder} COMPONENT runtime)
endforeach()

# Lay the SDK out in the build tree first, so that a plugin can also be built against it without an install.
include(CMakePackageConfigHelpers)
set(lib ${PROJECT_BINARY_DIR}/lib)
# Any release newer than the requested one is compatible, because the ABI is only ever added to.
write_basic_package_version_file(${lib}/cmake/fabricgate/fabricgate-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
foreach(name fabricgate-config.cmake fabricgate-plugin.cmake)
  configure_file(cmake/package/${name} ${lib}/cmake/fabricgate/${name} COPYONLY)
endforeach()
foreach(name fabricgate.pc fabricgate-abi.pc)
  configure_file(cmake/package/${name}.in ${lib}/pkgconfig/${name} @ONLY)
endforeach()
configure_file(core/sdk/plugin.map ${lib}/fabricgate/plugin.map COPYONLY)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/core/sdk/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

install(DIRECTORY core/sdk/include/fabricgate DESTINATION include COMPONENT sdk)
install(DIRECTORY ${lib}/cmake/fabricgate DESTINATION lib/cmake COMPONENT sdk)
install(FILES ${lib}/pkgconfig/fabricgate.pc ${lib}/pkgconfig/fabricgate-abi.pc DESTINATION lib/pkgconfig COMPONENT sdk)
install(FILES core/sdk/plugin.map DESTINATION lib/fabricgate COMPONENT sdk)
