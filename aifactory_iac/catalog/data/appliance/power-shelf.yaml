kind: appliance
model: power-shelf
description: A 33 kW power shelf of an NVL72 rack
height_u: 1
power_kw: 0
weight_kg: 30
management: {mgmt: bmc}
sources:
  height_u, power_kw, weight_kg:
    our-choice: it supplies power, so its load counts as none
  management:
    our-choice: its maker decides; we cable one port to each controller
