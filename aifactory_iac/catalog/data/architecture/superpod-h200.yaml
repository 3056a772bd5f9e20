kind: architecture
added_in: 0.3.0
extends: superpod-h100
description: DGX SuperPOD H200, 8 GPUs and 8 x NDR 400G InfiniBand
server: dgx-h200
rack_budget: {power_kw: 25}
sources:
  rack_budget.power_kw:
    second-hand: notes on the DGX SuperPOD H200 RA (RA-11336-001), which has two systems a rack
  nodes_per_unit, switch:
    derived: from the DGX SuperPOD H100 RA (RA-11333-001), since a DGX H200 has the same chassis and adapters
