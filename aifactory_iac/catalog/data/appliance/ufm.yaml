kind: appliance
model: UFM
description: A Unified Fabric Manager appliance, the subnet manager of east-west InfiniBand
height_u: 1
power_kw: 0.8
weight_kg: 18
management: {mgmt: host, bmc: bmc}
sources:
  height_u, power_kw, weight_kg, management:
    our-choice: an estimate
