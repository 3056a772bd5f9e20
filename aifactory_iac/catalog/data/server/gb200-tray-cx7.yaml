kind: server
extends: gb200-tray
description: A compute tray of a GB200 NVL72 rack, with ConnectX-7
east_west: {adapter: ConnectX-7, ports: 1, connector: OSFP-flat}
