float32 frequency
float32 sound_speed
float32[] tx_beamwidths
float32[] rx_beamwidths
