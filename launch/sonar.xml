<!-- What the sonar's launch files share. -->
<launch>
  <arg name="range_m" default="" description="Far range of fan pictures."/>
  <set_env name="AQUA_ARG_range_m" value="$(var range_m)"/>
  <arg name="near_m" default="" description="Near range of fan pictures."/>
  <set_env name="AQUA_ARG_near_m" value="$(var near_m)"/>
  <arg name="fov_deg" default="" description="Opening of fan pictures."/>
  <set_env name="AQUA_ARG_fov_deg" value="$(var fov_deg)"/>
  <arg name="sonar_frame" default=""
       description="The sonar's tf frame. Default: the one that its pings name."/>
  <set_env name="AQUA_ARG_frame_id" value="$(var sonar_frame)"/>
  <include file="$(find-pkg-share aqua_sensing)/launch/common.xml"/>

  <!-- ros2 launch cannot compare an empty string, so both sides get an x. -->
  <let name="aqua_own_driver" value="$(equals x$(var sonar_topic '') x)"/>
  <let name="aqua_sonar" value="$(if $(var aqua_own_driver) sonar_driver sonar_bridge)"/>
  <let name="aqua_stand_ins" value="$(if $(var aqua_own_driver) $(var sim false) false)"/>
</launch>
