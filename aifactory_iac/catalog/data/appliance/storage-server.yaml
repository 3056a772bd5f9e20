kind: appliance
model: storage-server
description: One endpoint of a storage system
height_u: 2
power_kw: 2
weight_kg: 45
management: {mgmt: bmc}
sources:
  height_u, power_kw, weight_kg:
    our-choice: an estimate
  management:
    our-choice: its maker decides; we cable one port to each controller
