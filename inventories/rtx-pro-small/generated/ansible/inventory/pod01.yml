{"all": {"children": {
  "switches": {"hosts": {
    "lab1-ns-p01-leaf01": {"ansible_host": "10.48.0.11", "aifactory_id": "ns-p01-leaf01", "aifactory_role": "leaf", "aifactory_model": "SN5600", "aifactory_rack": "net-p01-a01", "aifactory_rack_unit": 47, "aifactory_asn": 4200000001, "aifactory_loopback": "10.79.255.254", "aifactory_config": "{{ inventory_dir }}/../../switches/lab1-ns-p01-leaf01.yaml", "aifactory_wave": 1, "aifactory_partners": ["lab1-ns-p01-leaf02"], "aifactory_behind": {"oob_leaves": ["lab1-oob-p01-leaf01", "lab1-oob-p01-leaf02"], "switches": ["lab1-oob-p01-leaf02", "lab1-oob-p01-leaf01"], "bmcs": ["lab1-u001-n01-bmc", "lab1-admin02-bmc"]}},
    "lab1-ns-p01-leaf02": {"ansible_host": "10.48.0.12", "aifactory_id": "ns-p01-leaf02", "aifactory_role": "leaf", "aifactory_model": "SN5600", "aifactory_rack": "net-p01-b01", "aifactory_rack_unit": 47, "aifactory_asn": 4200000002, "aifactory_loopback": "10.79.255.248", "aifactory_config": "{{ inventory_dir }}/../../switches/lab1-ns-p01-leaf02.yaml", "aifactory_wave": 2, "aifactory_partners": ["lab1-ns-p01-leaf01"], "aifactory_behind": {"oob_leaves": ["lab1-oob-p01-leaf01", "lab1-oob-p01-leaf02"], "switches": ["lab1-oob-p01-leaf02", "lab1-oob-p01-leaf01"], "bmcs": ["lab1-u001-n01-bmc", "lab1-admin02-bmc"]}},
    "lab1-oob-p01-leaf01": {"ansible_host": "10.48.0.107", "aifactory_id": "oob-p01-leaf01", "aifactory_role": "leaf", "aifactory_model": "SN2201", "aifactory_rack": "net-p01-a01", "aifactory_rack_unit": 46, "aifactory_asn": 4200120001, "aifactory_loopback": "10.63.255.254", "aifactory_config": "{{ inventory_dir }}/../../switches/lab1-oob-p01-leaf01.yaml", "aifactory_wave": 3, "aifactory_partners": [], "aifactory_behind": {"oob_leaves": ["lab1-oob-p01-leaf01"], "switches": ["lab1-oob-p01-leaf02"], "bmcs": ["lab1-u001-n01-bmc"]}},
    "lab1-oob-p01-leaf02": {"ansible_host": "10.48.0.108", "aifactory_id": "oob-p01-leaf02", "aifactory_role": "leaf", "aifactory_model": "SN2201", "aifactory_rack": "net-p01-b01", "aifactory_rack_unit": 46, "aifactory_asn": 4200120002, "aifactory_loopback": "10.63.255.248", "aifactory_config": "{{ inventory_dir }}/../../switches/lab1-oob-p01-leaf02.yaml", "aifactory_wave": 4, "aifactory_partners": [], "aifactory_behind": {"oob_leaves": ["lab1-oob-p01-leaf02"], "switches": ["lab1-oob-p01-leaf01"], "bmcs": ["lab1-admin02-bmc"]}}
  }},
  "nodes": {"hosts": {
    "lab1-u001-n01": {"ansible_host": "10.48.4.11", "aifactory_id": "u001-n01", "aifactory_role": "node", "aifactory_model": "RTX-PRO-2-8-5-200", "aifactory_rack": "gpu-u001-1", "aifactory_rack_unit": 1, "aifactory_interfaces": {"mgmt": {"address": "10.48.4.11/24", "gateway": "10.48.4.1"}, "bond0": {"address": "10.64.0.11/24", "gateway": "10.64.0.1"}, "bond0.1500": {"address": "10.80.0.11/24", "gateway": "10.80.0.1"}, "ew1p1": {"address": "10.128.0.1/31", "gateway": "10.128.0.0"}, "ew2p1": {"address": "10.144.0.1/31", "gateway": "10.144.0.0"}, "ew3p1": {"address": "10.160.0.1/31", "gateway": "10.160.0.0"}, "ew4p1": {"address": "10.176.0.1/31", "gateway": "10.176.0.0"}}},
    "lab1-u001-n02": {"ansible_host": "10.48.4.12", "aifactory_id": "u001-n02", "aifactory_role": "node", "aifactory_model": "RTX-PRO-2-8-5-200", "aifactory_rack": "gpu-u001-1", "aifactory_rack_unit": 5, "aifactory_interfaces": {"mgmt": {"address": "10.48.4.12/24", "gateway": "10.48.4.1"}, "bond0": {"address": "10.64.0.12/24", "gateway": "10.64.0.1"}, "bond0.1500": {"address": "10.80.0.12/24", "gateway": "10.80.0.1"}, "ew1p1": {"address": "10.128.0.3/31", "gateway": "10.128.0.2"}, "ew2p1": {"address": "10.144.0.3/31", "gateway": "10.144.0.2"}, "ew3p1": {"address": "10.160.0.3/31", "gateway": "10.160.0.2"}, "ew4p1": {"address": "10.176.0.3/31", "gateway": "10.176.0.2"}}},
    "lab1-u001-n03": {"ansible_host": "10.48.4.13", "aifactory_id": "u001-n03", "aifactory_role": "node", "aifactory_model": "RTX-PRO-2-8-5-200", "aifactory_rack": "gpu-u001-1", "aifactory_rack_unit": 9, "aifactory_interfaces": {"mgmt": {"address": "10.48.4.13/24", "gateway": "10.48.4.1"}, "bond0": {"address": "10.64.0.13/24", "gateway": "10.64.0.1"}, "bond0.1500": {"address": "10.80.0.13/24", "gateway": "10.80.0.1"}, "ew1p1": {"address": "10.128.0.5/31", "gateway": "10.128.0.4"}, "ew2p1": {"address": "10.144.0.5/31", "gateway": "10.144.0.4"}, "ew3p1": {"address": "10.160.0.5/31", "gateway": "10.160.0.4"}, "ew4p1": {"address": "10.176.0.5/31", "gateway": "10.176.0.4"}}},
    "lab1-u001-n04": {"ansible_host": "10.48.4.14", "aifactory_id": "u001-n04", "aifactory_role": "node", "aifactory_model": "RTX-PRO-2-8-5-200", "aifactory_rack": "gpu-u001-1", "aifactory_rack_unit": 13, "aifactory_interfaces": {"mgmt": {"address": "10.48.4.14/24", "gateway": "10.48.4.1"}, "bond0": {"address": "10.64.0.14/24", "gateway": "10.64.0.1"}, "bond0.1500": {"address": "10.80.0.14/24", "gateway": "10.80.0.1"}, "ew1p1": {"address": "10.128.0.7/31", "gateway": "10.128.0.6"}, "ew2p1": {"address": "10.144.0.7/31", "gateway": "10.144.0.6"}, "ew3p1": {"address": "10.160.0.7/31", "gateway": "10.160.0.6"}, "ew4p1": {"address": "10.176.0.7/31", "gateway": "10.176.0.6"}}}
  }},
  "support": {"hosts": {
  }},
  "admin": {"hosts": {
  }},
  "bmcs": {"hosts": {
    "lab1-u001-n01-bmc": {"ansible_host": "10.48.2.11", "aifactory_id": "u001-n01-bmc", "aifactory_device": "lab1-u001-n01", "aifactory_address": "10.48.2.11/23", "aifactory_gateway": "10.48.2.1"},
    "lab1-u001-n02-bmc": {"ansible_host": "10.48.2.13", "aifactory_id": "u001-n02-bmc", "aifactory_device": "lab1-u001-n02", "aifactory_address": "10.48.2.13/23", "aifactory_gateway": "10.48.2.1"},
    "lab1-u001-n03-bmc": {"ansible_host": "10.48.2.15", "aifactory_id": "u001-n03-bmc", "aifactory_device": "lab1-u001-n03", "aifactory_address": "10.48.2.15/23", "aifactory_gateway": "10.48.2.1"},
    "lab1-u001-n04-bmc": {"ansible_host": "10.48.2.17", "aifactory_id": "u001-n04-bmc", "aifactory_device": "lab1-u001-n04", "aifactory_address": "10.48.2.17/23", "aifactory_gateway": "10.48.2.1"}
  }},
  "dpus": {"hosts": {
    "lab1-u001-n01-dpu-bmc": {"ansible_host": "10.48.2.12", "aifactory_id": "u001-n01-dpu-bmc", "aifactory_device": "lab1-u001-n01", "aifactory_address": "10.48.2.12/23", "aifactory_gateway": "10.48.2.1", "aifactory_host_bmc": "lab1-u001-n01-bmc"},
    "lab1-u001-n02-dpu-bmc": {"ansible_host": "10.48.2.14", "aifactory_id": "u001-n02-dpu-bmc", "aifactory_device": "lab1-u001-n02", "aifactory_address": "10.48.2.14/23", "aifactory_gateway": "10.48.2.1", "aifactory_host_bmc": "lab1-u001-n02-bmc"},
    "lab1-u001-n03-dpu-bmc": {"ansible_host": "10.48.2.16", "aifactory_id": "u001-n03-dpu-bmc", "aifactory_device": "lab1-u001-n03", "aifactory_address": "10.48.2.16/23", "aifactory_gateway": "10.48.2.1", "aifactory_host_bmc": "lab1-u001-n03-bmc"},
    "lab1-u001-n04-dpu-bmc": {"ansible_host": "10.48.2.18", "aifactory_id": "u001-n04-dpu-bmc", "aifactory_device": "lab1-u001-n04", "aifactory_address": "10.48.2.18/23", "aifactory_gateway": "10.48.2.1", "aifactory_host_bmc": "lab1-u001-n04-bmc"}
  }},
  "dpu_arms": {"hosts": {
  }},
  "ufm": {"hosts": {
  }},
  "nvlink_switches": {"hosts": {
  }},
  "nvlink_switch_bmcs": {"hosts": {
  }},
  "infiniband_hosts": {"hosts": {
  }},
  "slurm_controllers": {"hosts": {
  }},
  "slurm_logins": {"hosts": {
  }},
  "slurm_workers": {"hosts": {
    "lab1-u001-n01": {},
    "lab1-u001-n02": {},
    "lab1-u001-n03": {},
    "lab1-u001-n04": {}
  }},
  "kubernetes_control_plane": {"hosts": {
  }},
  "kubernetes_workers": {"hosts": {
  }},
  "compute_main": {"vars": {
    "ansible_group_priority": 2
  }, "hosts": {
    "lab1-u001-n01": {},
    "lab1-u001-n01-bmc": {},
    "lab1-u001-n01-dpu-bmc": {},
    "lab1-u001-n02": {},
    "lab1-u001-n02-bmc": {},
    "lab1-u001-n02-dpu-bmc": {},
    "lab1-u001-n03": {},
    "lab1-u001-n03-bmc": {},
    "lab1-u001-n03-dpu-bmc": {},
    "lab1-u001-n04": {},
    "lab1-u001-n04-bmc": {},
    "lab1-u001-n04-dpu-bmc": {}
  }},
  "leaves": {"hosts": {
    "lab1-ns-p01-leaf01": {},
    "lab1-ns-p01-leaf02": {},
    "lab1-oob-p01-leaf01": {},
    "lab1-oob-p01-leaf02": {}
  }},
  "node_bmcs": {"hosts": {
    "lab1-u001-n01-bmc": {},
    "lab1-u001-n02-bmc": {},
    "lab1-u001-n03-bmc": {},
    "lab1-u001-n04-bmc": {}
  }},
  "north_south": {"hosts": {
    "lab1-ns-p01-leaf01": {},
    "lab1-ns-p01-leaf02": {}
  }},
  "oob": {"hosts": {
    "lab1-oob-p01-leaf01": {},
    "lab1-oob-p01-leaf02": {}
  }},
  "pod_01": {"hosts": {
    "lab1-u001-n01": {},
    "lab1-u001-n01-bmc": {},
    "lab1-u001-n01-dpu-bmc": {},
    "lab1-u001-n02": {},
    "lab1-u001-n02-bmc": {},
    "lab1-u001-n02-dpu-bmc": {},
    "lab1-u001-n03": {},
    "lab1-u001-n03-bmc": {},
    "lab1-u001-n03-dpu-bmc": {},
    "lab1-u001-n04": {},
    "lab1-u001-n04-bmc": {},
    "lab1-u001-n04-dpu-bmc": {},
    "lab1-ns-p01-leaf01": {},
    "lab1-ns-p01-leaf02": {},
    "lab1-oob-p01-leaf01": {},
    "lab1-oob-p01-leaf02": {}
  }},
  "rack_gpu_u001_1": {"hosts": {
    "lab1-u001-n01": {},
    "lab1-u001-n01-bmc": {},
    "lab1-u001-n01-dpu-bmc": {},
    "lab1-u001-n02": {},
    "lab1-u001-n02-bmc": {},
    "lab1-u001-n02-dpu-bmc": {},
    "lab1-u001-n03": {},
    "lab1-u001-n03-bmc": {},
    "lab1-u001-n03-dpu-bmc": {},
    "lab1-u001-n04": {},
    "lab1-u001-n04-bmc": {},
    "lab1-u001-n04-dpu-bmc": {}
  }},
  "rack_net_p01_a01": {"hosts": {
    "lab1-ns-p01-leaf01": {},
    "lab1-oob-p01-leaf01": {}
  }},
  "rack_net_p01_b01": {"hosts": {
    "lab1-ns-p01-leaf02": {},
    "lab1-oob-p01-leaf02": {}
  }},
  "unit_001": {"hosts": {
    "lab1-u001-n01": {},
    "lab1-u001-n01-bmc": {},
    "lab1-u001-n01-dpu-bmc": {},
    "lab1-u001-n02": {},
    "lab1-u001-n02-bmc": {},
    "lab1-u001-n02-dpu-bmc": {},
    "lab1-u001-n03": {},
    "lab1-u001-n03-bmc": {},
    "lab1-u001-n03-dpu-bmc": {},
    "lab1-u001-n04": {},
    "lab1-u001-n04-bmc": {},
    "lab1-u001-n04-dpu-bmc": {}
  }}
}}}
