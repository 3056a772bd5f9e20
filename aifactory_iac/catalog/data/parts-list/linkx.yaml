kind: parts-list
description: NVIDIA's optics, cables, order numbers and licences, and plain cables where it sells none
transceivers:
  MMA4Z00-NS:
    description: Twin-port 2 x 400G OSFP, finned, multimode, 50 m
    order_number: 980-9I510-00NS00
    cage: OSFP
    medium: multimode
    reach_m: 50
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4}
    infiniband: {400: 2, 200: 4}
  MMS4X00-NS:
    description: Twin-port 2 x 400G OSFP, finned, single-mode, 100 m
    order_number: 980-9I30H-00NM00
    cage: OSFP
    medium: single-mode
    reach_m: 100
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4}
    infiniband: {400: 2, 200: 4}
  MMS4X00-NM:
    description: Twin-port 2 x 400G OSFP, finned, single-mode, 500 m
    order_number: 980-9I30G-00NM00
    cage: OSFP
    medium: single-mode
    reach_m: 500
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4, 100: 8}
    infiniband: {400: 2, 200: 4}
  MMA4Z00-NS400:
    description: 400G OSFP, flat top, multimode, 50 m
    order_number: 980-9I51S-00NS00
    cage: OSFP-flat
    medium: multimode
    reach_m: 50
    connector: MPO-12 APC
    ethernet: {400: 1, 200: 1}
    infiniband: {400: 1, 200: 1}
  MMS4X00-NS400:
    description: 400G OSFP, flat top, single-mode, 100 m
    order_number: 980-9I31N-00NM00
    cage: OSFP-flat
    medium: single-mode
    reach_m: 100
    connector: MPO-12 APC
    ethernet: {400: 1, 200: 1}
    infiniband: {400: 1, 200: 1}
  MMA4Z00-NS-FLT:
    description: Twin-port 2 x 400G OSFP, flat top, multimode, 50 m
    order_number: 980-9I51A-00NS00
    cage: OSFP-flat
    medium: multimode
    reach_m: 50
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4}
    infiniband: {400: 2, 200: 4}
  MMS4X00-NS-FLT:
    description: Twin-port 2 x 400G OSFP, flat top, single-mode, 100 m
    order_number: 980-9I30I-00NM00
    cage: OSFP-flat
    medium: single-mode
    reach_m: 100
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4}
    infiniband: {400: 2, 200: 4}
  MMA1Z00-NS400:
    description: 400G QSFP112, multimode, 50 m
    order_number: 980-9I693-00NS00
    cage: QSFP112
    medium: multimode
    reach_m: 50
    connector: MPO-12 APC
    ethernet: {400: 1, 200: 1}
    infiniband: {400: 1, 200: 1}
  MMS1X00-NS400:
    description: 400G QSFP112, single-mode, 100 m
    order_number: 980-9I068-00NM00
    cage: QSFP112
    medium: single-mode
    reach_m: 100
    connector: MPO-12 APC
    ethernet: {400: 1, 200: 1}
    infiniband: {400: 1, 200: 1}
  MMS4A00-XM:
    description: Twin-port 2 x XDR 800G OSFP, finned, single-mode, 500 m
    order_number: 980-9IAH1-00XM00
    cage: OSFP
    medium: single-mode
    reach_m: 500
    connector: MPO-12 APC
    sockets: 2
    infiniband: {800: 2}
  MMS4A20-XM800:
    description: XDR 800G OSFP, flat top, single-mode, 500 m
    order_number: 980-9IAT0-00XM00
    cage: OSFP-flat
    medium: single-mode
    reach_m: 500
    connector: MPO-12 APC
    infiniband: {800: 1}
  MMS4B10-XM:
    description: Twin-port 2 x 800G Ethernet OSFP, flat top, single-mode, 500 m
    order_number: 980-9IAJ0-00XM00
    note: An air-cooled switch takes the finned 980-9IAJ0-00XM01.
    cage: OSFP
    medium: single-mode
    reach_m: 500
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 2}
  MMS4C10-XM800:
    description: 800G OSFP of four lanes, flat top, single-mode, 500 m
    order_number: 980-9IAY0-00XM00
    note: Listed as a prototype in October 2026.
    cage: OSFP224-flat
    medium: single-mode
    reach_m: 500
    connector: MPO-12 APC
    ethernet: {800: 1}
    infiniband: {800: 1}
  MMS1V70-CM:
    description: 100G DR1 QSFP28, single-mode, 500 m
    order_number: 980-9I042-00C000
    cage: QSFP28
    medium: single-mode
    reach_m: 500
    connector: LC duplex
    ethernet: {100: 1}
cords:
  MFP7E10-Nxxx:
    description: Multimode fibre, MPO to MPO
    medium: multimode
    connector: MPO-12 APC
    polarity: Type B
    lengths_m: [3, 5, 7, 10, 15, 20, 25, 30, 35, 40, 50]
  MFP7E20-Nxxx:
    description: Multimode 1:2 splitter, MPO to 2 MPO
    medium: multimode
    connector: MPO-12 APC
    polarity: Type B
    legs: 2
    lengths_m: [3, 5, 7, 10, 15, 20, 30, 50]
    unconfirmed_m: [7, 15, 50]
  MFP7E30-Nxxx:
    description: Single-mode fibre, MPO to MPO
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    lengths_m: [3, 5, 7, 10, 15, 20, 30, 50, 100, 150]
  MFP7E40-Nxxx:
    description: Single-mode 1:2 splitter, MPO to 2 MPO
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    legs: 2
    lengths_m: [3, 5, 7, 10, 15, 20, 30, 50]
    order_numbers:
      3: 980-9I58K-00N003
      5: 980-9I58L-00N005
      7: 980-9I58M-00N007
      10: 980-9I58N-00N010
      15: 980-9I56O-00N015
      20: 980-9I56P-00N020
      30: 980-9I56Q-00N030
      50: 980-9I56R-000050
  OS2-MPO-xxxM:
    description: Single-mode fibre, MPO to MPO, of any make
    choose: The maker.
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    lengths_m: [175, 200, 250, 300, 350, 400, 450, 500]
  OS2-MPO-2MPO-xxxM:
    description: Single-mode 1:2 splitter, MPO to 2 MPO, of any make
    choose: The maker.
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    legs: 2
    lengths_m: [60, 70, 80, 90, 100]
  OS2-MPO-4LC-xxxM:
    description: Single-mode breakout, MPO to 4 LC sockets, of any make
    choose: The maker.
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    legs: 4
    breaks_out_to: LC duplex
    lengths_m: [1]
  OS2-LC-xxxM:
    description: Single-mode fibre, LC to LC, of any make
    choose: The maker.
    medium: single-mode
    connector: LC duplex
    polarity: A to B
    lengths_m: [2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 400, 500]
  CAT6-xxxM:
    description: Category 6 patch cable, of any make
    choose: The maker.
    medium: twisted-pair
    connector: RJ45
    polarity: Straight
    lengths_m: [1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70, 100]
direct_attach:
  MCP4Y10-Nxxx:
    description: Passive copper, 2 x 400G OSFP to OSFP
    cage: OSFP
    gbps: 400
    links: 2
    far_cage: OSFP
    lengths_m: [1, 2]
    order_numbers: {1: 980-9IA0F-00N001, 2: 980-9IA0I-00N002}
  MCP7Y10-Nxxx:
    description: Passive copper, OSFP to 2 x 400G QSFP112
    cage: OSFP
    gbps: 400
    links: 2
    far_cage: QSFP112
    legs: 2
    lengths_m: [1, 2, 3]
    note: "Missing from a list of what was on sale in October 2026. An empty bill.direct_attach takes optics instead."
  MCP7Y40-Nxxx:
    description: Passive copper, OSFP to 4 x 200G QSFP112
    cage: OSFP
    gbps: 200
    links: 4
    far_cage: QSFP112
    legs: 4
    lengths_m: [1, 2, 3]
    unconfirmed_m: [1]
    note: "Missing from a list of what was on sale in October 2026. An empty bill.direct_attach takes optics instead."
active_optical:
  MFA1A00-Cxxx:
    description: Active optical cable, 100G QSFP28 to QSFP28
    cage: QSFP28
    gbps: 100
    switches: [SN4600C]
    lengths_m: [3, 5, 10, 30]
    order_numbers: {5: 980-9I13X-00C005, 10: 980-9I13N-00C010, 30: 980-9I13N-00C030}
    note: "Missing from a list of what was on sale in October 2026. An own parts list with `active_optical: null` takes transceivers instead."
equipment:
  SN2201:
    by_airflow: {p2c: 920-9N110-00F1-0C0, c2p: 920-9N110-00R1-0C0}
    includes: [Cumulus-Linux]
  SN4600C:
    by_airflow: {p2c: 920-9N302-00F7-0C2, c2p: 920-9N302-00R7-0C0}
    includes: [Cumulus-Linux]
  SN5600:
    order_number: 920-9N42F-00RI-7C0
    note: "Listed as end of life in October 2026. The SN5610 has the same 800G ports."
  SN5610: {order_number: 920-9N42F-00RI-3C1}
  SN6600:
    order_number: 920-9N62F-00LI-GC1
    note: This is the SN6600-LD, whose rack needs coolant. The Cumulus Linux guide shows one that ends in GC0. The port of its BMC is not cabled.
  QM9700:
    by_airflow: {p2c: 920-9B210-00FN-0M0, c2p: MQM9700-NS2R}
  Q3400: {order_number: 920-9B36F-00RX-8S0, note: This is the Q3400-RA.}
  UFM:
    by_switch: {QM9700: 920-9B020-00RA-0D0, Q3400: 920-9B020-00RI-0D0}
    switch_notes:
      Q3400: >-
        Sources disagree on its speed. Its links are planned at the switch's 800G, but this number is
        listed with 400G adapters. Ask NVIDIA before you order the transceivers of those links.
  DGX-H100:
    choose: The order number, which the parts list lacks.
    has_term: true
    includes: [AI-Enterprise, server-support]
  DGX-H200:
    choose: The order number, which the parts list lacks.
    has_term: true
    includes: [AI-Enterprise, server-support]
  DGX-B200: {by_years: {3: DGXB-G1440+P1CMI36}, includes: [server-support]}
  DGX-B300: {by_years: {3: D0B3-G2304+P1CMI36}, includes: [server-support]}
  DGX-Rubin-NVL8:
    by_years: {3: DGXR-G2304+P1CMI36}
    includes: [server-support]
    note: >-
      Reports of its RA disagree. This bill has 8 systems a rack and storage on north-south.
      A copy of the RA's parts table has 4 a rack, a storage fabric of its own on BlueField-3,
      and 980-9IAU0-00XM01 in the east-west switches.
  DGX-GB200-tray-rack: {by_years: {3: DGXG-0072F+P1CMI36}, note: This number is for a feed from the floor.}
  DGX-GB300-tray-rack: {by_years: {3: DGB3-0072F+P1CMI36}}
  Vera-Rubin-tray-rack:
    choose: >-
      The feed. With 3 years, DGXV-0072F+P1CMI36 is fed from the floor
      and DGXV-0072T+P1CMI36 from the top.
    has_term: true
  DGX-GB200-tray: {includes: [server-support]}
  DGX-GB300-tray: {includes: [server-support]}
  Vera-Rubin-tray: {includes: [server-support]}
  support-server: {choose: "The maker, the processors, the memory and the drives."}
  storage-server: {choose: "The storage system, whose maker sets the number of servers."}
  edge-router: {choose: "The maker and the model, unless you have these routers already."}
licences:
  Cumulus-Linux:
    description: Cumulus Linux, for each Ethernet switch
    systems: [cumulus]
    choose: Whether the switch is quoted with Cumulus Linux. If not, it needs this licence.
  UFM-Enterprise:
    description: UFM Enterprise, for each node that it manages
    roles: [node]
    east_west: infiniband
    transferable: true
    choose: Whether the quote counts servers, as here, or their adapters.
    has_term: true
  AI-Enterprise:
    description: NVIDIA AI Enterprise, for each GPU
    per: gpu
    transferable: true
    by_years: {3: 731-AI7003+P1CMI36}
    note: "Optional: bill.without leaves it out. Some PCIe GPUs come with it."
  Mission-Control:
    description: NVIDIA Mission Control, for each GPU
    per: gpu
    models: ["*-tray", DGX-Rubin-*]
    transferable: true
    by_years: {3: 744-SW7001+P1CMI36}
    note: "Optional: bill.without leaves it out."
  Ethernet-switch-support:
    description: Support for each Ethernet switch and its Cumulus Linux
    category: support
    systems: [cumulus]
    choose: The level. NVIDIA requires support with Cumulus Linux.
    has_term: true
  InfiniBand-switch-support:
    description: Support for each InfiniBand switch
    category: support
    systems: [mlnx-os, nvos]
    choose: The level.
    has_term: true
  server-support:
    description: Support for each server or tray
    category: support
    roles: [node, support, storage, ufm]
    choose: The level, from the server's maker.
    has_term: true
sources:
  ? >-
    transceivers, cords, direct_attach, equipment.SN2201, equipment.SN4600C, equipment.SN5600,
    equipment.SN5610, equipment.Q3400, equipment.UFM
  : second-hand: NVIDIA's ordering pages, as listed by github.com/pi4-dev in 2026
  ? >-
    transceivers.MMA4Z00-NS.order_number, transceivers.MMA4Z00-NS400.order_number,
    transceivers.MMA4Z00-NS-FLT.order_number, transceivers.MMA1Z00-NS400.order_number,
    equipment.SN2201.by_airflow.p2c, equipment.SN2201.includes, equipment.SN4600C.by_airflow.p2c,
    equipment.SN4600C.includes, equipment.QM9700.by_airflow.p2c
  : published: DGX SuperPOD H100 RA (RA-11333-001), appendix A
  active_optical:
    second-hand: notes on the DGX BasePOD RA, buyers' parts lists, and switches' reports of their cables
  active_optical.MFA1A00-Cxxx.order_numbers.30:
    published: DGX SuperPOD H100 RA (RA-11333-001), appendix A
  transceivers.MMS4X00-NM.ethernet.100:
    our-choice: not confirmed against a data sheet
  cords.MFP7E20-Nxxx, direct_attach.MCP7Y10-Nxxx, direct_attach.MCP7Y40-Nxxx, equipment.QM9700:
    second-hand: buyers' and resellers' parts lists
  cords.OS2-MPO-xxxM, cords.OS2-MPO-2MPO-xxxM, cords.OS2-MPO-4LC-xxxM, cords.OS2-LC-xxxM, cords.CAT6-xxxM:
    our-choice: common stock lengths
  equipment.SN6600:
    second-hand: notes on NVIDIA's SN6000 manual, and a buyer's parts list
  ? >-
    equipment.DGX-B200, equipment.DGX-B300, equipment.DGX-Rubin-NVL8, equipment.DGX-GB200-tray-rack,
    equipment.DGX-GB300-tray-rack, equipment.Vera-Rubin-tray-rack, equipment.DGX-GB200-tray,
    equipment.DGX-GB300-tray, equipment.Vera-Rubin-tray, licences.AI-Enterprise,
    licences.Mission-Control
  : second-hand: a report of NVIDIA's public price list for partners, September 2026
  equipment.DGX-H100, equipment.DGX-H200:
    second-hand: notes on NVIDIA's licensing guide for AI Enterprise; support is taken to be as for later DGXs
  licences.Mission-Control.models:
    our-choice: the price list offers it for Rubin systems, and its planning guide covers NVL72 racks
  licences.Cumulus-Linux, licences.Ethernet-switch-support:
    published: NVIDIA's knowledge base, Licensing in Cumulus Linux 4.4 and Later
  licences.UFM-Enterprise:
    second-hand: the guide to Mellanox's Fuel plugin for the count, and NVIDIA's ordering page for its being sold separately
  licences.InfiniBand-switch-support, licences.server-support:
    our-choice: usual for a site in service
  equipment.support-server, equipment.storage-server, equipment.edge-router:
    our-choice: the plan only keeps room and ports for it
