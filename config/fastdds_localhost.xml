<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for a graph on one host: shared memory, and UDP on 127.0.0.1 alone. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <!-- The default segment of 0.5 MB cannot hold two pings. Six of these fit a container's 64 MB. -->
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>8388608</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <sendBufferSize>8388608</sendBufferSize>
      <receiveBufferSize>8388608</receiveBufferSize>
      <!-- Without multicast, a process looks for this many others by their port numbers. -->
      <maxInitialPeersRange>64</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="participant" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared_memory</transport_id>
        <transport_id>loopback</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <metatrafficUnicastLocatorList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
      </builtin>
    </rtps>
  </participant>
  <!-- Queues as deep as the nodes ask for, and repairs after 0.1 s rather than 3 s. -->
  <data_writer profile_name="writer" is_default_profile="true">
    <topic><resourceLimitsQos>
      <max_samples>0</max_samples><max_instances>0</max_instances>
      <max_samples_per_instance>0</max_samples_per_instance><allocated_samples>2</allocated_samples>
    </resourceLimitsQos></topic>
    <times><heartbeatPeriod><sec>0</sec><nanosec>100000000</nanosec></heartbeatPeriod></times>
  </data_writer>
  <data_reader profile_name="reader" is_default_profile="true">
    <topic><resourceLimitsQos>
      <max_samples>0</max_samples><max_instances>0</max_instances>
      <max_samples_per_instance>0</max_samples_per_instance><allocated_samples>2</allocated_samples>
    </resourceLimitsQos></topic>
  </data_reader>
</profiles>
