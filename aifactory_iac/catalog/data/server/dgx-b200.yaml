kind: server
model: DGX-B200
description: 8 Blackwell GPUs, 8 ConnectX-7 and 2 BlueField-3
gpus: 8
height_u: 10
power_kw: 14.3
weight_kg: 142
east_west: {adapter: ConnectX-7, count: 8, gbps: 400, connector: OSFP-flat, adapters_per_cage: 2}
north_south: {adapter: BlueField-3, ports: 2, gbps: 200}
storage: {adapter: BlueField-3, ports: 2, gbps: 400}
card_ports: [st, ns]
management: {mgmt: host, bmc: bmc, dpu1-bmc: dpu, dpu2-bmc: dpu}
pci:
  ew1p1: "0000:18:00.0"
  ew2p1: "0000:40:00.0"
  ew3p1: "0000:4f:00.0"
  ew4p1: "0000:5e:00.0"
  ew5p1: "0000:9a:00.0"
  ew6p1: "0000:c0:00.0"
  ew7p1: "0000:ce:00.0"
  ew8p1: "0000:dc:00.0"
  st1: "0000:aa:00.0"
  ns1: "0000:aa:00.1"
  st2: "0000:29:00.0"
  ns2: "0000:29:00.1"
sources:
  gpus, height_u, power_kw, weight_kg, east_west, storage:
    published: DGX SuperPOD B200 RA (RA-11334-001)
  north_south:
    published: DGX SuperPOD B200 RA (RA-11334-001)
  north_south.gbps:
    our-choice: the RA gives the ports, and not their speed
  management:
    our-choice: the RA cables the BMC alone, and we manage the host and the DPUs too
  card_ports, pci:
    derived: from the port map in the DGX H100 user guide, which interface names reported from DGX B200s agree with
