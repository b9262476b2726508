fabricgate_part(. USES Boost::program_options spdlog::spdlog)
fabricgate_part(commands)
fabricgate_part(usage)

add_executable(fabricgate main.cpp)
target_link_libraries(fabricgate PRIVATE fg_core)
add_dependencies(fabricgate fabricgate-agent plugins)
set_target_properties(fabricgate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FABRICGATE_BIN_DIR})

add_subdirectory(usage)
