fabricgate_unit_tests(facts fg_facts)
