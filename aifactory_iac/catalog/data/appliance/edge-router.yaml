kind: appliance
model: edge-router
description: The customer's router or firewall
height_u: 2
power_kw: 1.5
weight_kg: 20
management: {mgmt: bmc}
sources:
  height_u, power_kw, weight_kg:
    our-choice: an estimate
  management:
    our-choice: its maker decides; we cable one port to each controller
