<!-- Counts the fish that cameras see, and writes the results as it goes. -->
<launch>
  <group>
    <let name="aqua_launch" value="camera_monitor"/>
    <include file="$(find-pkg-share aqua_sensing)/launch/monitor.xml"/>
  </group>
</launch>
