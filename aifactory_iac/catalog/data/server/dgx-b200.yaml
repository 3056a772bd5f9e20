kind: server
model: DGX-B200
description: 8 Blackwell GPUs, 8 ConnectX-7 and 2 BlueField-3
gpus: 8
height_u: 10
power_kw: 14.3
weight_kg: 142
east_west: {adapter: ConnectX-7, count: 8, gbps: 400}
north_south: {adapter: BlueField-3, ports: 2, gbps: 200}
storage: {adapter: BlueField-3, ports: 2, gbps: 400}
management: {mgmt: host, bmc: bmc, dpu1-bmc: dpu, dpu2-bmc: dpu}
sources:
  gpus, height_u, power_kw, weight_kg, east_west, storage: DGX SuperPOD B200 RA (RA-11334-001)
  north_south: the RA for the ports; their speed is our choice
  management: our choice; the RA cables the BMC alone, and we manage the host and the DPUs too
