<!-- Maps a reef from a vessel, records pings and navigation, and ends with the report. -->
<launch>
  <arg name="sim" default="false" description="Survey a simulated reef with stand-in devices.">
    <choice value="true"/>
    <choice value="false"/>
  </arg>
  <arg name="model" default="$(if $(var sim) reef-simulated)"
       description="Your reef model's file, or reef-simulated."/>
  <arg name="site" default="" description="A site.yaml, with the sonar's mounting."/>
  <arg name="deployment" default=""
       description="A YAML file of equipment settings: sonar, gnss, navigation and operator."/>
  <arg name="out" default="results/reef_survey" description="The folder for the bag and results."/>
  <arg name="earlier" default="" description="An earlier survey's results, to list what changed."/>
  <arg name="sonar_topic" default="" description="Another driver's pings, in place of ours."/>
  <arg name="video" default="false" description="Also write an annotated MP4."/>
  <arg name="use_sim_time" default="false" description="Take the time from a player's /clock."/>
  <arg name="scene" default="$(dirname)/../config/simulated_reef.yaml"
       description="With sim, the reef's scene file."/>
  <arg name="seed" default="" description="With sim, the random seed."/>
  <arg name="input" default="" description="Replay this survey folder, bag or log instead."/>
  <include file="$(dirname)/arguments.xml"/>
  <let name="job" value="reef"/>

  <!-- In ros2 launch nothing equals '', hence the x. -->
  <let name="live" value="$(equals x$(var input) x)"/>
  <include file="$(dirname)/replay.launch.xml" unless="$(var live)"/>

  <let name="sonar" value="$(if $(equals x$(var sonar_topic) x) sonar_driver sonar_bridge)"/>
  <let name="wait_for" value="recorder" if="$(var live)"/>
  <!-- Navigation is kept from the detector, behind which its many small messages would queue. -->
  <include file="$(dirname)/process.xml" if="$(var live)">
    <arg name="nodes" value="$(if $(var sim) reef_stand_ins) $(var sonar) context gnss navigation"/>
  </include>
  <include file="$(dirname)/process.xml" if="$(var live)">
    <arg name="nodes" value="reef_recorder"/>
  </include>
  <include file="$(dirname)/process.xml" if="$(var live)">
    <arg name="nodes" value="reef_detection reef_inventory reef_display reef_operator"/>
  </include>
</launch>
