add_executable(fleet_bench fleet.cpp)
target_link_libraries(fleet_bench PRIVATE fg_launch)
set_target_properties(fleet_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FABRICGATE_BIN_DIR})
