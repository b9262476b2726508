fabricgate_unit_tests(model fg_core)
