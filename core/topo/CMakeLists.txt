fabricgate_stage(topo fg_recipe fmt::fmt)
target_include_directories(fg_topo SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})
target_link_libraries(fg_topo PRIVATE pugixml::pugixml ${HWLOC_LIBRARY})
