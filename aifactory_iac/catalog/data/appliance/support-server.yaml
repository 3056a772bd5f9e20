kind: appliance
model: support-server
description: A control-plane, login or provisioning server
height_u: 2
power_kw: 1.2
weight_kg: 25
management: {mgmt: host, bmc: bmc}
sources:
  height_u, power_kw, weight_kg:
    our-choice: an estimate
  management:
    our-choice: its maker decides; we cable one port to each controller
