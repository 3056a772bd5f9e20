kind: adapter-profile
description: The half of Spectrum-X that is in the adapters, with software balancing the planes
release: RA2.2
firmware:
  - SRIOV_EN=1
  - NUM_OF_VFS=1
  - ROCE_ADAPTIVE_ROUTING_EN=1
  - USER_PROGRAMMABLE_CC=1
  - TX_SCHEDULER_LOCALITY_MODE=2
  - ROCE_CC_STEERING_EXT=2
  - ROCE_RTT_RESP_DSCP_P1=48
  - ROCE_RTT_RESP_DSCP_MODE_P1=1
  - MULTIPATH_DSCP=0
adaptive_routing:
  nvidia/roce/config/adaptive-retransmission: true
  nvidia/roce/config/tx-window: true
  nvidia/roce/config/slow-restart: false
  nvidia/roce/config/slow-restart-idle: false
  nvidia/roce/config/adaptive-routing-force: true
congestion_control:
  nvidia/cc/config/priority/rp_enabled: true
  nvidia/cc/config/priority/np_enabled: true
  nvidia/cc/slot[id=0]/config/enabled: true
  nvidia/cc/slot[id=0]/config/counter_enable: true
  nvidia/cc/slot[id=15]/config/enabled: false  # DCQCN, which DOCA's algorithm replaces
# Parameter 0 is the speed of a port of a split adapter.
algorithm:
  1: 6553  # how fast it responds
  2: 63570  # the most that the rate falls by
  3: 69468  # the most that it rises by
  4: 96  # the additive step
  5: 1700  # the large additive step
  6: 200000  # the period of that step
  7: 13000  # the delay that counts as congestion
  8: 250000  # the longest queuing delay
  9: 524288  # the rate at the first congestion
  10: 0  # react to delay alone
  11: 1  # heed CNPs
  12: 1  # the step by which the rate falls
  13: 0  # a fixed rate
  14: 2097152  # the factor for fast scheduling
  15: 1  # know the topology
  16: 1  # advanced features
  17: 0  # troubleshooting
  18: 0  # a fixed window
inter_packet_gap: 25
inter_packet_gap_in_overlay: 33
sources:
  release, firmware, adaptive_routing, congestion_control, algorithm, inter_packet_gap, inter_packet_gap_in_overlay:
    published: the profile RA2.2 of NVIDIA's NIC Configuration Operator, in its modes swplb and none
