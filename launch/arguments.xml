<!-- The arguments that the sonar's launch files share. -->
<launch>
  <arg name="calibration" default="" description="A file from aqua calibrate."/>
  <arg name="range_m" default="" description="Far range of fan pictures."/>
  <arg name="near_m" default="" description="Near range of fan pictures."/>
  <arg name="fov_deg" default="" description="Opening of fan pictures."/>
  <include file="$(dirname)/common_arguments.xml"/>
</launch>
