fabricgate_part(.)
fabricgate_part(html)
fabricgate_part(machine USES pugixml::pugixml)
fabricgate_part(text)
