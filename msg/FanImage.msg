# One ping seen from above. All pictures are mono8 on the grid, and 0 outside the fan.
std_msgs/Header header
FrameInfo info
PictureMap grid
sensor_msgs/Image image       # Denoised and contrast-stretched.
sensor_msgs/Image background  # The same without moving things.
sensor_msgs/Image previous    # The preceding image, aligned over the ground.
float64 age_s                 # How long the background has been learning.
float64[] ground_motion       # As in Detections.
