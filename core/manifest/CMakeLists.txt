fabricgate_stage(manifest fg_plan fmt::fmt yaml-cpp::yaml-cpp)
