/boat/driver:
  ros__parameters:
    speed_m_s: 0.8

/boat/fish/**:
  ros__parameters:
    navigation.topics: [/boat/odom, /boat/fix]
    target_frame: odom

/boat/fish/display:
  ros__parameters:
    annotated_hz: 2.0

/boat/reef/**:
  ros__parameters:
    navigation.topics: [/boat/odom, /boat/fix]
    operator.port: 0
