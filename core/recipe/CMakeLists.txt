fabricgate_stage(recipe fg_wire)
target_link_libraries(fg_recipe PRIVATE yaml-cpp::yaml-cpp Boost::headers)
