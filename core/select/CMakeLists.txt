fabricgate_stage(select fg_plugin fg_recipe)
