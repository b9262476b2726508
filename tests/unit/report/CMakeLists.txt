fabricgate_unit_tests(report fg_core)
