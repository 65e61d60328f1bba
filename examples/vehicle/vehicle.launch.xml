<!-- A survey boat's own launch file, which runs fish_tracker and reef_survey side by side. -->
<launch>
  <arg name="model" default="boat.urdf" description="The boat's description, as many robots have."/>
  <arg name="results" default="results/boat" description="The folder for both results."/>
  <let name="aqua" value="$(find-pkg-share aqua_sensing)/launch"/>

  <push_ros_namespace namespace="boat"/>
  <node exec="$(dirname)/driver.py" output="screen">
    <param from="$(dirname)/params.yaml"/>
  </node>
  <let name="params_file" value="$(dirname)/params.yaml"/>

  <!-- A group keeps an include's arguments from the next include. -->
  <group>
    <push_ros_namespace namespace="fish"/>
    <include file="$(var aqua)/fish_tracker.launch.xml">
      <arg name="sonar_topic" value="/boat/forward_sonar/ping"/>
      <arg name="out" value="$(var results)/fish"/>
      <arg name="record" value="true"/>
    </include>
  </group>
  <group>
    <push_ros_namespace namespace="reef"/>
    <include file="$(var aqua)/reef_survey.launch.xml">
      <arg name="sonar_topic" value="/boat/down_sonar/ping"/>
      <arg name="out" value="$(var results)/reef"/>
      <arg name="model" value="reef-simulated"/>
    </include>
  </group>
</launch>
