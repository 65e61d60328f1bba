# A laboratory net cage the shape of the fan, watched from its apex at mid-depth.
name: Simulated sector cage
enclosure: {shape: sector, radius_m: 2.0, angle_deg: 80, depth_m: 1.0}
fish: {count: 60, length_m: 0.152}
plan: {tiers: 1, dwell_s: 60}
echo: {wall_db: 12}
