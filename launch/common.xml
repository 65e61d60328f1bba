<!-- What every launch file includes, inside its group. Arguments reach the nodes in the
     environment, and the group keeps both from whatever included the file. -->
<launch>
  <arg name="settings" default="" description="A YAML file of algorithm settings."/>
  <set_env name="AQUA_ARG_settings" value="$(var settings)"/>
  <arg name="set" default="" description="Single changes, as 'group.key=value group.key=value'."/>
  <set_env name="AQUA_ARG_set" value="$(var set)"/>
  <arg name="model" default="" description="The detector: an ONNX file or a bundled name."/>
  <set_env name="AQUA_ARG_model" value="$(var model)"/>
  <arg name="params_file" default=""
       description="A ROS parameter file. Its values override these arguments."/>
  <set_env name="AQUA_PARAMS_FILE" value="$(var params_file)"/>
  <arg name="discovery" default="LOCALHOST"
       description="SUBNET opens the graph to other computers.">
    <choice value="LOCALHOST"/>
    <choice value="SUBNET"/>
  </arg>
  <set_env name="AQUA_DISCOVERY" value="$(var discovery)"/>
  <arg name="namespace" default="" description="Keeps this graph apart from others."/>
  <set_env name="AQUA_NAMESPACE" value="$(var namespace)"/>

  <set_env name="AQUA_LAUNCH_NAME" value="$(var aqua_launch)"/>
  <set_env name="AQUA_LAUNCH_FOLDER" value="$(log_dir)/$(anon aqua_sensing)"/>
</launch>
