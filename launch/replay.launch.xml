<!-- Runs a recording or a survey through the graph without losing a frame, and writes its report. -->
<launch>
  <group>
    <let name="aqua_launch" value="$(var aqua_launch replay)"/>
    <arg name="input" default="" description="A sonar recording, a survey folder or a bag."/>
    <set_env name="AQUA_ARG_input" value="$(var input)"/>
    <arg name="out" default=""
         description="The folder for the results. Default: a new one in results/."/>
    <set_env name="AQUA_ARG_out" value="$(var out)"/>
    <arg name="site" default="" description="A site.yaml, in place of the input's own."/>
    <set_env name="AQUA_ARG_site" value="$(var site)"/>
    <arg name="calibration" default="" description="A file from aqua calibrate."/>
    <set_env name="AQUA_ARG_calibration" value="$(var calibration)"/>
    <arg name="topic" default="" description="The topic to read, if a bag has several."/>
    <set_env name="AQUA_ARG_topic" value="$(var topic)"/>
    <arg name="fps" default="" description="Frame rate of an image folder."/>
    <set_env name="AQUA_ARG_fps" value="$(var fps)"/>
    <arg name="rate" default="0" description="1 is real time, and 0 as fast as the graph goes."/>
    <set_env name="AQUA_ARG_rate" value="$(var rate)"/>
    <arg name="clock" default="true" description="Publish the pings' time on /clock."/>
    <set_env name="AQUA_ARG_clock" value="$(var clock)"/>
    <arg name="target_frame" default=""
         description="Publish fish in this tf frame, such as odom or map. Default: the ping's."/>
    <set_env name="AQUA_ARG_target_frame" value="$(var target_frame)"/>
    <arg name="video" default="false" description="Also write an annotated MP4."/>
    <set_env name="AQUA_ARG_video" value="$(var video)"/>
    <arg name="overwrite" default="false" description="Replace earlier results in that folder."/>
    <set_env name="AQUA_ARG_overwrite" value="$(var overwrite)"/>
    <arg name="wait_for" default="" description="Nodes of yours that must see the first frame."/>
    <set_env name="AQUA_ARG_wait_for" value="$(var wait_for)"/>
    <arg name="job" default="auto"
         description="auto chooses reef for a reef survey's bag or folder, and else fish.">
      <choice value="auto"/>
      <choice value="fish"/>
      <choice value="reef"/>
    </arg>
    <set_env name="AQUA_ARG_job" value="$(var job)"/>
    <arg name="nav" default="" description="For a reef: an NMEA log or a bag."/>
    <set_env name="AQUA_ARG_nav" value="$(var nav)"/>
    <arg name="start" default="" description="For a reef: when a video began, in UTC."/>
    <set_env name="AQUA_ARG_start" value="$(var start)"/>
    <arg name="earlier" default="" description="For a reef: an earlier survey's results."/>
    <set_env name="AQUA_ARG_earlier" value="$(var earlier)"/>
    <include file="$(find-pkg-share aqua_sensing)/launch/sonar.xml"/>

    <node pkg="aqua_sensing" exec="nodes" output="screen" args="replay"/>
  </group>
</launch>
