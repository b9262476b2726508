fabricgate_unit_tests(plan fg_core)
add_dependencies(plan_tests plugins)
