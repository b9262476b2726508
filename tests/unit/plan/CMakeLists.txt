fabricgate_unit_tests(plan fg_core)
