# When, where and how a frame was taken. Every stage passes this on, with empty frames too.
float64 time_s   # The source's stamp in full. Analysis uses this; headers hold a rounded copy.
uint64 sequence  # Counts the frames of a stream from 0, so a gap is a dropped frame.
uint32 segment   # Rises whenever earlier frames stop saying anything about this one.
FanGeometry geometry
SonarState sonar
Placement placement
