fabricgate_unit_tests(judge fg_core)
add_dependencies(judge_tests plugins)
