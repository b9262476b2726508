fabricgate_stage(formats fg_localize fg_sweep)
target_link_libraries(fg_formats PRIVATE pugixml::pugixml)
