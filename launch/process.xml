<!-- One process with the nodes named in $(var nodes). The graph ends when it does. -->
<launch>
  <node pkg="aqua_sensing" exec="nodes" args="$(var nodes)" namespace="$(var namespace)"
        output="screen" on_exit="shutdown">
    <param name="job" value="$(var job '')" type="str"/>
    <param name="input" value="$(var input '')" type="str"/>
    <param name="topic" value="$(var topic '')" type="str"/>
    <param name="out" value="$(var out '')" type="str"/>
    <param name="site" value="$(var site '')" type="str"/>
    <param name="settings" value="$(var settings '')" type="str"/>
    <param name="deployment" value="$(var deployment '')" type="str"/>
    <param name="set" value="$(var set '')" type="str"/>
    <param name="model" value="$(var model '')" type="str"/>
    <param name="calibration" value="$(var calibration '')" type="str"/>
    <param name="nav" value="$(var nav '')" type="str"/>
    <param name="start" value="$(var start '')" type="str"/>
    <param name="earlier" value="$(var earlier '')" type="str"/>
    <param name="range_m" value="$(var range_m '')" type="str"/>
    <param name="near_m" value="$(var near_m '')" type="str"/>
    <param name="fov_deg" value="$(var fov_deg '')" type="str"/>
    <param name="fps" value="$(var fps '')" type="str"/>
    <param name="rate" value="$(var rate '')" type="str"/>
    <param name="video" value="$(var video '')" type="str"/>
    <param name="overwrite" value="$(var overwrite '')" type="str"/>
    <param name="sonar_topic" value="$(var sonar_topic '')" type="str"/>
    <param name="fish" value="$(var fish '')" type="str"/>
    <param name="scene" value="$(var scene '')" type="str"/>
    <param name="seed" value="$(var seed '')" type="str"/>
    <param name="loop_pings" value="$(var loop_pings '')" type="str"/>
    <param name="cameras" value="$(var cameras '')" type="str"/>
    <param name="sim" value="$(var sim '')" type="str"/>
    <param name="minutes" value="$(var minutes '')" type="str"/>
    <param name="lockstep" value="$(var lockstep '')" type="str"/>
    <param name="wait_for" value="$(var wait_for '')" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time false)"/>
  </node>
</launch>
