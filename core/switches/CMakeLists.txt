fabricgate_stage(switches fg_search fg_recipe)
target_link_libraries(fg_switches PRIVATE yaml-cpp::yaml-cpp)
