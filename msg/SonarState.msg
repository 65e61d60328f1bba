# The device settings that affect a count. Empty or NaN where the source is silent.
string device
string serial
string mode   # "low" or "high" frequency.
float64 frequency_hz
float64 gain  # In the device's own unit.
float64 gamma
