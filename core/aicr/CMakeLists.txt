fabricgate_stage(aicr fg_report)
