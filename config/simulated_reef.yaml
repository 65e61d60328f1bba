# The reef of `aqua launch reef_survey sim:=true`: a line and one across it, in under a minute.
reef: {units_per_line: 6}
sailing: {lines: 1, crossing_lines: 1, speed_m_s: 3.5}
