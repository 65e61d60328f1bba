<!-- What the camera monitors share. -->
<launch>
  <arg name="input" default=""
       description="Each [NAME=]SOURCE: a device, RTSP address, image topic or recording."/>
  <set_env name="AQUA_ARG_cameras" value="$(var input)"/>
  <arg name="site" default=""
       description="A site.yaml. Its cameras are watched if there is no input."/>
  <set_env name="AQUA_ARG_site" value="$(var site)"/>
  <arg name="out" default=""
       description="The folder for the results. Default: a new one in results/."/>
  <set_env name="AQUA_ARG_out" value="$(var out)"/>
  <arg name="sim" default="false" description="Watch two simulated cameras.">
    <choice value="true"/>
    <choice value="false"/>
  </arg>
  <set_env name="AQUA_ARG_sim" value="$(var sim)"/>
  <arg name="minutes" default="0" description="How long to watch live. 0 is until Ctrl-C."/>
  <set_env name="AQUA_ARG_minutes" value="$(var minutes)"/>
  <arg name="record" default="false"
       description="Also record the live cameras' pictures in out/bag."/>
  <set_env name="AQUA_ARG_record" value="$(var record)"/>
  <arg name="topic" default="" description="The topic to read, if a bag has several."/>
  <set_env name="AQUA_ARG_topic" value="$(var topic)"/>
  <arg name="fps" default="" description="Frame rate of an image folder."/>
  <set_env name="AQUA_ARG_fps" value="$(var fps)"/>
  <arg name="video" default="false" description="Also write an annotated MP4."/>
  <set_env name="AQUA_ARG_video" value="$(var video)"/>
  <arg name="overwrite" default="false" description="Replace earlier results in that folder."/>
  <set_env name="AQUA_ARG_overwrite" value="$(var overwrite)"/>
  <arg name="wait_for" default="" description="Nodes of yours that must see the first frame."/>
  <set_env name="AQUA_ARG_wait_for" value="$(var wait_for)"/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock."/>
  <set_env name="AQUA_ARG_use_sim_time" value="$(var use_sim_time)"/>
  <include file="$(find-pkg-share aqua_sensing)/launch/common.xml"/>

  <node pkg="aqua_sensing" exec="nodes" output="screen" args="$(var aqua_launch)"/>
</launch>
