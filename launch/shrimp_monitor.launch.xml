<!-- Counts and measures the shrimp that cameras see, for as long as it runs, writing the results as it goes. -->
<launch>
  <arg name="out" default="results/shrimp_monitor" description="The folder for the results."/>
  <let name="monitor" value="shrimp_monitor"/>
  <include file="$(dirname)/monitor.xml"/>
</launch>
