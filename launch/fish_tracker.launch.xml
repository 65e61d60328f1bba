<!-- Follows the fish in a sonar topic. It writes files only if it is given out:= or record:=. -->
<launch>
  <group>
    <let name="aqua_launch" value="fish_tracker"/>
    <arg name="sonar_topic" default="" description="The topic of your sonar's pings."/>
    <set_env name="AQUA_ARG_sonar_topic" value="$(var sonar_topic)"/>
    <arg name="target_frame" default=""
         description="Publish fish in this tf frame, such as odom or map. Default: the ping's."/>
    <set_env name="AQUA_ARG_target_frame" value="$(var target_frame)"/>
    <arg name="sim" default="false" description="Watch a simulated pond with a stand-in sonar.">
      <choice value="true"/>
      <choice value="false"/>
    </arg>
    <!-- A vehicle's own sim:=true must not put its sonar in our simulated pond. -->
    <let name="sim" value="false" unless="$(equals x$(var sonar_topic)$(var input '') x)"/>
    <set_env name="AQUA_ARG_sim" value="$(var sim)"/>
    <arg name="site" default="$(if $(var sim) $(find-pkg-share aqua_sensing)/config/simulated_site.yaml)"
         description="A site.yaml, with the fish's typical length."/>
    <set_env name="AQUA_ARG_site" value="$(var site)"/>
    <arg name="deployment" default="$(if $(var sim) $(find-pkg-share aqua_sensing)/config/simulated_deployment.yaml)"
         description="A YAML file of equipment settings: sonar and navigation."/>
    <set_env name="AQUA_ARG_deployment" value="$(var deployment)"/>
    <arg name="out" default="" description="A folder for the table and map of fish density."/>
    <set_env name="AQUA_ARG_out" value="$(var out)"/>
    <arg name="record" default="false" description="Also record pings and navigation in out/bag."/>
    <set_env name="AQUA_ARG_record" value="$(var record)"/>
    <arg name="input" default="" description="Replay this bag or recording instead."/>
    <set_env name="AQUA_ARG_input" value="$(var input)"/>
    <arg name="use_sim_time" default="false" description="Take the time from /clock."/>
    <set_env name="AQUA_ARG_use_sim_time" value="$(var use_sim_time)"/>
    <include file="$(find-pkg-share aqua_sensing)/launch/sonar.xml"/>
    <let name="job" value="fish"/>

    <!-- ros2 launch cannot compare an empty string, so both sides get an x. -->
    <let name="aqua_live" value="$(equals x$(var input) x)"/>
    <include file="$(find-pkg-share aqua_sensing)/launch/replay.launch.xml" unless="$(var aqua_live)"/>
    <group if="$(var aqua_live)">
      <set_env name="AQUA_ARG_job" value="track"/>
      <set_env name="AQUA_ARG_wait_for" value="preprocessing $(if $(var record) recorder)"/>
      <!-- The detector has its own process, so that navigation messages do not queue behind it. -->
      <node pkg="aqua_sensing" exec="nodes" output="screen"
            args="$(if $(var aqua_stand_ins) stand_ins) $(var aqua_sonar) odometry fish_detections fish_cloud transect"/>
      <node pkg="aqua_sensing" exec="nodes" output="screen" args="preprocessing detection tracking display"/>
      <!-- Judging a school's tracks takes longer than a ping lasts, so no ping waits for it. -->
      <node pkg="aqua_sensing" exec="nodes" output="screen" args="clutter"/>
      <node pkg="aqua_sensing" exec="nodes" output="screen"
            args="fish_recorder" if="$(var record)"/>
    </group>
  </group>
</launch>
