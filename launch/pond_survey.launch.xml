<!-- Steps the sonar through the pond, records every ping, and ends with the report. -->
<launch>
  <arg name="sim" default="false" description="Survey a simulated pond with stand-in devices.">
    <choice value="true"/>
    <choice value="false"/>
  </arg>
  <arg name="site" default="$(if $(var sim) $(dirname)/../config/simulated_site.yaml)"
       description="The pond's site.yaml."/>
  <arg name="deployment"
       default="$(if $(var sim) $(dirname)/../config/simulated_deployment.yaml)"
       description="A YAML file of equipment settings: sonar, rig, survey and operator."/>
  <arg name="out" default="results/pond_survey" description="The folder for the bag and results."/>
  <arg name="sonar_topic" default="" description="Another driver's pings, in place of ours."/>
  <arg name="video" default="false" description="Also write an annotated MP4."/>
  <arg name="equipment" default="true" description="Run sonar, rig, survey and recorder here."/>
  <arg name="analysis" default="true" description="Run the live analysis and operator page here."/>
  <arg name="use_sim_time" default="false" description="Take the time from a player's /clock."/>
  <arg name="fish" default="" description="With sim, the true stock."/>
  <arg name="seed" default="" description="With sim, the random seed."/>
  <arg name="loop_pings" default="" description="With sim, repeat this many pings, for load tests."/>
  <include file="$(dirname)/arguments.xml"/>

  <!-- In ros2 launch nothing equals '', hence the x. -->
  <let name="sonar" value="$(if $(equals x$(var sonar_topic) x) sonar_driver sonar_bridge)"/>
  <let name="wait_for" value="recorder $(if $(var analysis) preprocessing)"/>
  <include file="$(dirname)/process.xml" if="$(var equipment)">
    <arg name="nodes" value="$(if $(var sim) stand_ins) $(var sonar) context rig survey"/>
  </include>
  <include file="$(dirname)/process.xml" if="$(var equipment)">
    <arg name="nodes" value="recorder"/>
  </include>
  <include file="$(dirname)/process.xml" if="$(var analysis)">
    <arg name="nodes" value="clutter abundance fish_cloud operator"/>
  </include>

  <!-- The final report comes from the bag, so these may die and start again. -->
  <node pkg="aqua_sensing" exec="nodes" args="preprocessing detection tracking display"
        namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1.0"
        if="$(var analysis)">
    <param name="site" value="$(var site)" type="str"/>
    <param name="settings" value="$(var settings)" type="str"/>
    <param name="set" value="$(var set)" type="str"/>
    <param name="model" value="$(var model)" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
