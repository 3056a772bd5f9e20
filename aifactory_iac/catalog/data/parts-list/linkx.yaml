kind: parts-list
description: NVIDIA's LinkX optics and copper, and plain cables where it sells none
transceivers:
  MMA4Z00-NS:
    description: Twin-port 2 x 400G OSFP, finned, multimode, 50 m
    cage: OSFP
    medium: multimode
    reach_m: 50
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4}
    infiniband: {400: 2, 200: 4}
  MMS4X00-NS:
    description: Twin-port 2 x 400G OSFP, finned, single-mode, 100 m
    cage: OSFP
    medium: single-mode
    reach_m: 100
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4}
    infiniband: {400: 2, 200: 4}
  MMS4X00-NM:
    description: Twin-port 2 x 400G OSFP, finned, single-mode, 500 m
    cage: OSFP
    medium: single-mode
    reach_m: 500
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4, 100: 8}
    infiniband: {400: 2, 200: 4}
  MMA4Z00-NS400:
    description: 400G OSFP, flat top, multimode, 50 m
    cage: OSFP-flat
    medium: multimode
    reach_m: 50
    connector: MPO-12 APC
    ethernet: {400: 1, 200: 1}
    infiniband: {400: 1, 200: 1}
  MMS4X00-NS400:
    description: 400G OSFP, flat top, single-mode, 100 m
    cage: OSFP-flat
    medium: single-mode
    reach_m: 100
    connector: MPO-12 APC
    ethernet: {400: 1, 200: 1}
    infiniband: {400: 1, 200: 1}
  MMA4Z00-NS-FLT:
    description: Twin-port 2 x 400G OSFP, flat top, multimode, 50 m
    cage: OSFP-flat
    medium: multimode
    reach_m: 50
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4}
    infiniband: {400: 2, 200: 4}
  MMS4X00-NS-FLT:
    description: Twin-port 2 x 400G OSFP, flat top, single-mode, 100 m
    cage: OSFP-flat
    medium: single-mode
    reach_m: 100
    connector: MPO-12 APC
    sockets: 2
    ethernet: {800: 1, 400: 2, 200: 4}
    infiniband: {400: 2, 200: 4}
  MMA1Z00-NS400:
    description: 400G QSFP112, multimode, 50 m
    cage: QSFP112
    medium: multimode
    reach_m: 50
    connector: MPO-12 APC
    ethernet: {400: 1, 200: 1}
    infiniband: {400: 1, 200: 1}
  MMS1X00-NS400:
    description: 400G QSFP112, single-mode, 100 m
    cage: QSFP112
    medium: single-mode
    reach_m: 100
    connector: MPO-12 APC
    ethernet: {400: 1, 200: 1}
    infiniband: {400: 1, 200: 1}
  MMS4A00-XM:
    description: Twin-port 2 x XDR 800G OSFP, finned, single-mode, 500 m
    cage: OSFP
    medium: single-mode
    reach_m: 500
    connector: MPO-12 APC
    sockets: 2
    infiniband: {800: 2}
  MMS4A20-XM800:
    description: XDR 800G OSFP, flat top, single-mode, 500 m
    cage: OSFP-flat
    medium: single-mode
    reach_m: 500
    connector: MPO-12 APC
    infiniband: {800: 1}
  MMS1V70-CM:
    description: 100G DR1 QSFP28, single-mode, 500 m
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
  MFP7E30-Nxxx:
    description: Single-mode fibre, MPO to MPO
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    lengths_m: [3, 5, 7, 10, 15, 20, 30, 40, 50, 60, 70, 100, 150]
  MFP7E40-Nxxx:
    description: Single-mode 1:2 splitter, MPO to 2 MPO
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    legs: 2
    lengths_m: [3, 5, 7, 10, 15, 20, 30, 50]
  OS2-MPO-xxxM:
    description: Single-mode fibre, MPO to MPO, of any make
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    lengths_m: [175, 200, 250, 300, 350, 400, 450, 500]
  OS2-MPO-2MPO-xxxM:
    description: Single-mode 1:2 splitter, MPO to 2 MPO, of any make
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    legs: 2
    lengths_m: [60, 70, 80, 90, 100]
  OS2-MPO-4LC-xxxM:
    description: Single-mode breakout, MPO to 4 LC sockets, of any make
    medium: single-mode
    connector: MPO-12 APC
    polarity: Type B
    legs: 4
    breaks_out_to: LC duplex
    lengths_m: [1]
  OS2-LC-xxxM:
    description: Single-mode fibre, LC to LC, of any make
    medium: single-mode
    connector: LC duplex
    polarity: A to B
    lengths_m: [2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 400, 500]
  CAT6-xxxM:
    description: Category 6 patch cable, of any make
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
  MCP7Y10-Nxxx:
    description: Passive copper, OSFP to 2 x 400G QSFP112
    cage: OSFP
    gbps: 400
    links: 2
    far_cage: QSFP112
    legs: 2
    lengths_m: [1, 2, 3]
  MCP7Y40-Nxxx:
    description: Passive copper, OSFP to 4 x 200G QSFP112
    cage: OSFP
    gbps: 200
    links: 4
    far_cage: QSFP112
    legs: 4
    lengths_m: [1, 2, 3]
sources:
  transceivers: >-
    NVIDIA's LinkX guides for 100G-PAM4 and the parts named in the RAs. The XDR and DR1 part
    numbers, and 8 x 100G on the MMS4X00-NM, are not confirmed against a data sheet
  cords: LinkX for the MFP7E families; their lengths are not confirmed, and the others are our choice
  direct_attach: LinkX for the families and the limit of 3 m; the lengths are not confirmed
