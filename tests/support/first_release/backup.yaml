# What t-oob-p01-leaf01 ran before it was changed. Secrets are references, or left out.
- set:
    system:
      aaa:
        user:
          cumulus:
            full-name: cumulus,,,
            role: system-admin
      api:
        state: enabled
      ssh-server:
        state: enabled
      config:
        auto-save:
          state: enabled
      control-plane:
        acl:
          acl-default-dos:
            inbound: {}
          acl-default-whitelist:
            inbound: {}
      date-time:
        timezone: Etc/UTC
      dns:
        server:
          10.62.255.11:
            vrf: mgmt
          10.62.255.12:
            vrf: mgmt
      global:
        anycast-mac: 44:38:39:ff:00:ff
      hostname: t-oob-p01-leaf01
      location: net-p01-a01 U46
      ntp:
        server:
          10.62.255.11:
            iburst: enabled
          10.62.255.12:
            iburst: enabled
        state: enabled
        vrf: mgmt
      syslog:
        server:
          10.62.255.11:
            port: 514
            protocol: udp
            vrf: mgmt
          10.62.255.12:
            port: 514
            protocol: udp
            vrf: mgmt
      wjh:
        channel:
          forwarding:
            trigger:
              l2: {}
              l3: {}
              tunnel: {}
        state: enabled
    bridge:
      domain:
        br_default:
          type: vlan-aware
          vlan:
            '2000':
              vni:
                '12000': {}
            '2001':
              vni:
                '12001': {}
            '2002':
              vni:
                '12002': {}
            '2010':
              vni:
                '2010': {}
            '2011':
              vni:
                '2011': {}
            '2012':
              vni:
                '2012': {}
            '2013':
              vni:
                '2013': {}
            '2014':
              vni:
                '2014': {}
    evpn:
      route-advertise:
        svi-ip: enabled
      state: enabled
    interface:
      eth0:
        description: t-oob-p01-leaf02 swp48
        ipv4:
          address:
            10.48.0.107/23: {}
          dhcp-client:
            state: disabled
          gateway:
            10.48.0.1: {}
        type: eth
        vrf: mgmt
      lo:
        ipv4:
          address:
            10.63.255.254/32: {}
        type: loopback
      swp1:
        bridge:
          domain:
            br_default:
              access: 2002
              stp:
                admin-edge: enabled
                bpdu-guard: enabled
        description: t-u001-n01 mgmt
        link:
          mtu: 9216
          state:
            up: {}
        type: swp
      swp2:
        bridge:
          domain:
            br_default:
              access: 2001
              stp:
                admin-edge: enabled
                bpdu-guard: enabled
        description: t-u001-n01 bmc
        link:
          mtu: 9216
          state:
            up: {}
        type: swp
      swp25:
        bridge:
          domain:
            br_default:
              stp:
                admin-edge: enabled
                bpdu-guard: enabled
              untagged: 2010
              vlan:
                '2010': {}
                '2011': {}
        description: t-admin01 mgmt
        link:
          mtu: 9216
          state:
            up: {}
        type: swp
      swp26:
        bridge:
          domain:
            br_default:
              access: 2014
              stp:
                admin-edge: enabled
                bpdu-guard: enabled
        description: t-storage01 mgmt
        link:
          mtu: 9216
          state:
            up: {}
        type: swp
      swp27:
        bridge:
          domain:
            br_default:
              access: 2000
              stp:
                admin-edge: enabled
                bpdu-guard: enabled
        description: t-ns-p01-leaf01 eth0
        link:
          mtu: 9216
          state:
            up: {}
        type: swp
      swp28:
        bridge:
          domain:
            br_default:
              access: 2013
              stp:
                admin-edge: enabled
                bpdu-guard: enabled
        description: t-edge01 mgmt
        link:
          mtu: 9216
          state:
            up: {}
        type: swp
      swp29:
        bridge:
          domain:
            br_default:
              access: 2012
              stp:
                admin-edge: enabled
                bpdu-guard: enabled
        description: t-admin01 bmc
        link:
          mtu: 9216
          state:
            up: {}
        type: swp
      swp3:
        bridge:
          domain:
            br_default:
              access: 2001
              stp:
                admin-edge: enabled
                bpdu-guard: enabled
        description: t-u001-n01 dpu-bmc
        link:
          mtu: 9216
          state:
            up: {}
        type: swp
      swp48:
        bridge:
          domain:
            br_default:
              access: 2000
              stp:
                admin-edge: enabled
                bpdu-guard: enabled
        description: t-oob-p01-leaf02 eth0
        link:
          mtu: 9216
          state:
            up: {}
        type: swp
      swp51:
        description: t-ns-p01-leaf02 swp47s0
        link:
          mtu: 9216
          speed: 100G
          state:
            up: {}
        type: swp
      swp52:
        description: t-ns-p01-leaf01 swp47s0
        link:
          mtu: 9216
          speed: 100G
          state:
            up: {}
        type: swp
      vlan2000:
        description: switches of pod 1
        ipv4:
          address:
            10.48.1.253/23: {}
          vrr:
            address:
              10.48.0.1/23: {}
            state: enabled
            vrr-state:
              up: {}
        type: svi
        vlan: 2000
        vrf: OOB
      vlan2001:
        description: node BMCs of pod 1
        ipv4:
          address:
            10.48.3.254/23: {}
          vrr:
            address:
              10.48.2.1/23: {}
            state: enabled
            vrr-state:
              up: {}
        type: svi
        vlan: 2001
        vrf: OOB
      vlan2002:
        description: node hosts of pod 1
        ipv4:
          address:
            10.48.4.254/24: {}
          vrr:
            address:
              10.48.4.1/24: {}
            state: enabled
            vrr-state:
              up: {}
        type: svi
        vlan: 2002
        vrf: HOSTS
      vlan2010:
        description: admin servers
        ipv4:
          address:
            10.62.255.254/24: {}
          vrr:
            address:
              10.62.255.1/24: {}
            state: enabled
            vrr-state:
              up: {}
        type: svi
        vlan: 2010
        vrf: OOB
      vlan2011:
        description: support hosts
        ipv4:
          address:
            10.62.254.254/24: {}
          vrr:
            address:
              10.62.254.1/24: {}
            state: enabled
            vrr-state:
              up: {}
        type: svi
        vlan: 2011
        vrf: HOSTS
      vlan2012:
        description: support BMCs
        ipv4:
          address:
            10.62.253.254/24: {}
          vrr:
            address:
              10.62.253.1/24: {}
            state: enabled
            vrr-state:
              up: {}
        type: svi
        vlan: 2012
        vrf: OOB
      vlan2013:
        description: shared switches
        ipv4:
          address:
            10.62.252.254/24: {}
          vrr:
            address:
              10.62.252.1/24: {}
            state: enabled
            vrr-state:
              up: {}
        type: svi
        vlan: 2013
        vrf: OOB
      vlan2014:
        description: storage BMCs
        ipv4:
          address:
            10.62.251.254/24: {}
          vrr:
            address:
              10.62.251.1/24: {}
            state: enabled
            vrr-state:
              up: {}
        type: svi
        vlan: 2014
        vrf: OOB
    nve:
      vxlan:
        arp-nd-suppress: enabled
        decapsulation:
          dscp:
            action: preserve
        encapsulation:
          dscp:
            action: copy
        flooding:
          head-end-replication:
            evpn: {}
          state: enabled
        source:
          address: 10.63.255.254
        state: enabled
    router:
      bfd:
        profile:
          fabric:
            detect-multiplier: 3
            min-rx-interval: 300
            min-tx-interval: 300
        state: enabled
      bgp:
        autonomous-system: 4200120001
        router-id: 10.63.255.254
        state: enabled
      vrr:
        state: enabled
    service:
      dhcp-relay:
        HOSTS:
          agent:
            remote-id: t-oob-p01-leaf01
            state: enabled
            use-pif-circuit-id:
              state: enabled
          downstream-interface:
            vlan2002:
              server-group-name: admin-hosts
          server-group:
            admin-hosts:
              server:
                10.62.254.11: {}
                10.62.254.12: {}
              upstream-interface:
                vlan2005_l3: {}
                vlan2011: {}
          source-ip: giaddress
        OOB:
          agent:
            remote-id: t-oob-p01-leaf01
            state: enabled
            use-pif-circuit-id:
              state: enabled
          downstream-interface:
            vlan2000:
              server-group-name: admin-oob
            vlan2001:
              server-group-name: admin-oob
            vlan2012:
              server-group-name: admin-oob
            vlan2013:
              server-group-name: admin-oob
            vlan2014:
              server-group-name: admin-oob
          server-group:
            admin-oob:
              server:
                10.62.255.11: {}
                10.62.255.12: {}
              upstream-interface:
                vlan2004_l3: {}
                vlan2010: {}
          source-ip: giaddress
    vrf:
      HOSTS:
        evpn:
          prefix-routes-only: enabled
          state: enabled
          vlan: 2005
          vni:
            '2005': {}
        router:
          bgp:
            address-family:
              ipv4-unicast:
                redistribute:
                  connected:
                    state: enabled
                route-export:
                  to-evpn:
                    state: enabled
                state: enabled
              l2vpn-evpn:
                state: enabled
            autonomous-system: 4200120001
            path-selection:
              multipath:
                aspath-ignore: enabled
            router-id: 10.63.255.254
            state: enabled
      OOB:
        evpn:
          prefix-routes-only: enabled
          state: enabled
          vlan: 2004
          vni:
            '2004': {}
        router:
          bgp:
            address-family:
              ipv4-unicast:
                redistribute:
                  connected:
                    state: enabled
                  static:
                    state: enabled
                route-export:
                  to-evpn:
                    state: enabled
                state: enabled
              l2vpn-evpn:
                state: enabled
            autonomous-system: 4200120001
            path-selection:
              multipath:
                aspath-ignore: enabled
            router-id: 10.63.255.254
            state: enabled
          static:
            0.0.0.0/0:
              address-family: ipv4-unicast
              via:
                10.62.255.11:
                  type: ipv4-address
      default:
        router:
          bgp:
            address-family:
              ipv4-unicast:
                redistribute:
                  connected:
                    state: enabled
                state: enabled
              l2vpn-evpn:
                state: enabled
            neighbor:
              swp51:
                peer-group: fabric
                type: unnumbered
              swp52:
                peer-group: fabric
                type: unnumbered
            path-selection:
              multipath:
                aspath-ignore: enabled
            peer-group:
              fabric:
                address-family:
                  ipv4-unicast:
                    state: enabled
                  l2vpn-evpn:
                    state: enabled
                bfd:
                  profile: fabric
                remote-as: external
            state: enabled
