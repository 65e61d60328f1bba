<!-- The arguments that all launch files share. -->
<launch>
  <arg name="settings" default="" description="A YAML file of algorithm settings."/>
  <arg name="set" default="" description="Single changes, as 'group.key=value group.key=value'."/>
  <arg name="model" default="" description="The detector: an ONNX file or a bundled name."/>
  <arg name="namespace" default="/" description="Keeps this graph apart from others."/>
  <arg name="discovery" default="LOCALHOST" description="SUBNET opens the graph to other computers.">
    <choice value="LOCALHOST"/>
    <choice value="SUBNET"/>
  </arg>
  <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="$(var discovery)"/>
</launch>
