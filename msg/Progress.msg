# How far a node has come. A replay is paced and closed by these counts.
string node
string[] inputs     # Resolved topic names.
uint64[] received   # Messages handled, for each input.
string[] outputs
uint64[] published  # Messages sent, for each output.
bool ready          # Its outputs have their subscribers.
bool finished       # End of stream: the published counts are final.
