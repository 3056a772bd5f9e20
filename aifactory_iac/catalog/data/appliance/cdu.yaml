kind: appliance
model: cdu
description: An in-rack coolant distribution unit
height_u: 4
power_kw: 2
weight_kg: 150
management: {mgmt: bmc}
sources:
  height_u, power_kw, weight_kg:
    our-choice: an estimate
  management:
    our-choice: its maker decides; we cable one port to each controller
