# Oriented boxes in columns, one row a box: metres for sonar, pixels where there is no scale.
float32[] x
float32[] y
float32[] length
float32[] width
float32[] angle_rad    # Of the length, from +x towards +y.
float32[] scores
bool has_classes
int64[] classes
uint32 keypoint_count  # For each box; 0 if there are none.
float32[] keypoints    # Box by box: x, y and confidence of each point.
uint32 appearance_size
float32[] appearance   # Box by box: a unit vector.
