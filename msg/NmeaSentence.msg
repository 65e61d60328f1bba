# One NMEA 0183 sentence, stamped as it arrived. The layout is that of nmea_msgs/Sentence.
std_msgs/Header header
string sentence
