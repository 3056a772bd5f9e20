kind: architecture
extends: gb300-nvl72
description: GB200 NVL72 racks, 18 trays of 4 GPUs; ConnectX-7 or -8, Ethernet or InfiniBand
server: gb200-tray
east_west: {planes_reason: ConnectX-8 on Ethernet is split over two planes or four}
rack_budget: {power_kw: 120, weight_kg: 1360}
integrated_rack: {nvlink_topology: gb200_nvl72r1_c2g4_topology}
variants:
  - {adapter: ConnectX-8, fabric: ethernet}
  - adapter: ConnectX-7
    fabric: ethernet
    changes:
      server: gb200-tray-cx7
      east_west: {planes: [1], planes_reason: a ConnectX-7 has one port}
  - adapter: ConnectX-8
    fabric: infiniband
    changes:
      server: gb200-tray-xdr
      east_west:
        switch: q3400
        planes: [1]
        planes_reason: an adapter is one InfiniBand port
        gbps_per_gpu: 800
  - adapter: ConnectX-7
    fabric: infiniband
    changes:
      server: gb200-tray-cx7
      east_west:
        switch: qm9700
        planes: [1]
        planes_reason: an adapter is one InfiniBand port
        nodes_per_leaf: 18
sources:
  nodes_per_unit, published_units, east_west, north_south:
    our-choice: as for GB300 NVL72
  rack_budget:
    published: NVIDIA's GB200 NVL72 specifications
  integrated_rack.nvlink_topology:
    published: Fabric Manager's name for the topology
  variants:
    our-choice: a QM9700 has ports for one rack and its uplinks, not for two
