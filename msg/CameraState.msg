# Which camera took a frame, when, and whether it could see. Only an OK frame tells of animals.
uint8 OK=0
uint8 DARK=1
uint8 BLURRED=2
uint8 FROZEN=3
uint8 OFFLINE=4  # The camera sends nothing. Such a message comes about once a second.

string camera
float64 time_s   # Unix time if dated, otherwise seconds from the recording's start.
bool dated
uint64 sequence  # Counts this camera's frames from 0.
uint32 segment   # Rises with each recording, reconnection, gap, and change of size or health.
uint8 health
