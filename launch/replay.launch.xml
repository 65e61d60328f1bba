<!-- Runs a recording or a survey through the graph without losing a frame, and writes its report. -->
<launch>
  <arg name="input" default="" description="A sonar recording, a survey folder or a survey's bag."/>
  <arg name="out" default="results/replay" description="The folder for the results."/>
  <arg name="site" default="" description="A site.yaml, in place of the input's own."/>
  <arg name="topic" default="" description="The topic to read, if a bag has several."/>
  <arg name="fps" default="" description="Frame rate of an image folder."/>
  <arg name="rate" default="0" description="1 is real time, and 0 as fast as the graph goes."/>
  <arg name="video" default="false" description="Also write an annotated MP4."/>
  <arg name="overwrite" default="false" description="Replace earlier results in that folder."/>
  <arg name="wait_for" default="" description="Nodes of yours that must see the first frame."/>
  <arg name="job" default="fish" description="aqua launch chooses reef for a reef survey's bag or folder.">
    <choice value="fish"/>
    <choice value="reef"/>
  </arg>
  <arg name="nav" default="" description="For a reef: an NMEA log or a bag."/>
  <arg name="start" default="" description="For a reef: when a video began, in UTC."/>
  <arg name="earlier" default="" description="For a reef: an earlier survey's results."/>
  <include file="$(dirname)/arguments.xml"/>

  <let name="pixels" value="source preprocessing detection display report"/>
  <let name="targets" value="tracking clutter abundance fish_cloud"/>
  <let name="pixels" value="source navigation reef_detection reef_display reef_report"
       if="$(equals $(var job) reef)"/>
  <let name="targets" value="reef_inventory" if="$(equals $(var job) reef)"/>
  <let name="lockstep" value="$(var pixels) $(var targets)"/>
  <include file="$(dirname)/process.xml">
    <arg name="nodes" value="$(var pixels)"/>
  </include>
  <include file="$(dirname)/process.xml">
    <arg name="nodes" value="$(var targets)"/>
  </include>
</launch>
