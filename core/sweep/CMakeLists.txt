fabricgate_stage(sweep fg_report)
