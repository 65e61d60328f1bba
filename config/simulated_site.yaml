# The site of `aqua launch pond_survey sim:=true`, unless site:= names another.
name: Simulated pond
enclosure: {shape: rectangle, length_m: 7.5, width_m: 7.5, depth_m: 2.0}
stock: {length_m: 0.152}
sonar: {vertical_aperture_deg: 12}
