<!-- What the camera monitors share: the arguments, and the node named in $(var monitor). -->
<launch>
  <arg name="input" default=""
       description="Each [NAME=]SOURCE: a device, RTSP address, image topic or recording. Default: the site's cameras."/>
  <arg name="site" default="" description="A site.yaml with the cameras."/>
  <arg name="sim" default="false" description="Watch two simulated cameras.">
    <choice value="true"/>
    <choice value="false"/>
  </arg>
  <arg name="minutes" default="0" description="How long to watch live. 0 is until Ctrl-C."/>
  <arg name="topic" default="" description="The topic to read, if a bag has several."/>
  <arg name="fps" default="" description="Frame rate of an image folder."/>
  <arg name="video" default="false" description="Also write an annotated MP4."/>
  <arg name="overwrite" default="false" description="Replace earlier results in that folder."/>
  <arg name="wait_for" default="" description="Nodes of yours that must see the first frame."/>
  <include file="$(dirname)/common_arguments.xml"/>

  <!-- To the nodes, input is a sonar's recording. -->
  <let name="cameras" value="$(var input)"/>
  <let name="input" value=""/>
  <include file="$(dirname)/process.xml">
    <arg name="nodes" value="$(var monitor)"/>
  </include>
</launch>
