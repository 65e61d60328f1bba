# The equipment of `aqua launch pond_survey sim:=true`. The stand-ins supply their own ports.
# Tiers and speeds are chosen to finish within a minute, not for a real pond.
sonar: {range_m: 2.0, mode: high}
rig: {kind: grbl, home_depth_m: 0.0, max_depth_m: 60, speed_m_s: 5}
survey: {layers: 4, dwell_s: 2.5, settle_s: 0.2, max_sweeps: 2}
