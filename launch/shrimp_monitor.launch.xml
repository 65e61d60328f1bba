<!-- Counts and measures the shrimp that cameras see, and writes the results as it goes. -->
<launch>
  <group>
    <let name="aqua_launch" value="shrimp_monitor"/>
    <include file="$(find-pkg-share aqua_sensing)/launch/monitor.xml"/>
  </group>
</launch>
