kind: server
extends: gb200-tray
description: A compute tray of a GB200 NVL72 rack, with ConnectX-8 as XDR InfiniBand
east_west: {ports: 1, gbps: 800}
sources:
  east_west.ports, east_west.gbps:
    our-choice: as on a DGX B300
