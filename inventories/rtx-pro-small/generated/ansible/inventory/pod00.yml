{"all": {"children": {
  "switches": {"hosts": {
  }},
  "nodes": {"hosts": {
  }},
  "support": {"hosts": {
    "lab1-admin01": {"ansible_host": "10.62.255.11", "aifactory_id": "support.admin.1", "aifactory_role": "support", "aifactory_model": "support-server", "aifactory_rack": "net-p01-a01", "aifactory_rack_unit": 1, "aifactory_interfaces": {"mgmt": {"address": "10.62.255.11/24", "gateway": "10.62.255.1"}, "mgmt.2011": {"address": "10.62.254.11/24", "gateway": "10.62.254.1"}, "bond0": {"address": "10.78.255.11/24", "gateway": "10.78.255.1"}, "bond0.1510": {"address": "10.94.255.11/24", "gateway": "10.94.255.1"}}, "aifactory_first_leaf_address": "10.62.255.13"},
    "lab1-admin02": {"ansible_host": "10.62.255.12", "aifactory_id": "support.admin.2", "aifactory_role": "support", "aifactory_model": "support-server", "aifactory_rack": "net-p01-b01", "aifactory_rack_unit": 1, "aifactory_interfaces": {"mgmt": {"address": "10.62.255.12/24", "gateway": "10.62.255.1"}, "mgmt.2011": {"address": "10.62.254.12/24", "gateway": "10.62.254.1"}, "bond0": {"address": "10.78.255.12/24", "gateway": "10.78.255.1"}, "bond0.1510": {"address": "10.94.255.12/24", "gateway": "10.94.255.1"}}, "aifactory_first_leaf_address": "10.62.255.14"},
    "lab1-support01": {"ansible_host": "10.62.254.27", "aifactory_id": "support.support.1", "aifactory_role": "support", "aifactory_model": "support-server", "aifactory_rack": "net-p01-a01", "aifactory_rack_unit": 3, "aifactory_interfaces": {"mgmt": {"address": "10.62.254.27/24", "gateway": "10.62.254.1"}, "bond0": {"address": "10.78.255.27/24", "gateway": "10.78.255.1"}, "bond0.1510": {"address": "10.94.255.27/24", "gateway": "10.94.255.1"}}},
    "lab1-support02": {"ansible_host": "10.62.254.28", "aifactory_id": "support.support.2", "aifactory_role": "support", "aifactory_model": "support-server", "aifactory_rack": "net-p01-b01", "aifactory_rack_unit": 3, "aifactory_interfaces": {"mgmt": {"address": "10.62.254.28/24", "gateway": "10.62.254.1"}, "bond0": {"address": "10.78.255.28/24", "gateway": "10.78.255.1"}, "bond0.1510": {"address": "10.94.255.28/24", "gateway": "10.94.255.1"}}},
    "lab1-support03": {"ansible_host": "10.62.254.29", "aifactory_id": "support.support.3", "aifactory_role": "support", "aifactory_model": "support-server", "aifactory_rack": "net-p01-a01", "aifactory_rack_unit": 5, "aifactory_interfaces": {"mgmt": {"address": "10.62.254.29/24", "gateway": "10.62.254.1"}, "bond0": {"address": "10.78.255.29/24", "gateway": "10.78.255.1"}, "bond0.1510": {"address": "10.94.255.29/24", "gateway": "10.94.255.1"}}},
    "lab1-support04": {"ansible_host": "10.62.254.30", "aifactory_id": "support.support.4", "aifactory_role": "support", "aifactory_model": "support-server", "aifactory_rack": "net-p01-b01", "aifactory_rack_unit": 5, "aifactory_interfaces": {"mgmt": {"address": "10.62.254.30/24", "gateway": "10.62.254.1"}, "bond0": {"address": "10.78.255.30/24", "gateway": "10.78.255.1"}, "bond0.1510": {"address": "10.94.255.30/24", "gateway": "10.94.255.1"}}},
    "lab1-support05": {"ansible_host": "10.62.254.31", "aifactory_id": "support.support.5", "aifactory_role": "support", "aifactory_model": "support-server", "aifactory_rack": "net-p01-a01", "aifactory_rack_unit": 7, "aifactory_interfaces": {"mgmt": {"address": "10.62.254.31/24", "gateway": "10.62.254.1"}, "bond0": {"address": "10.78.255.31/24", "gateway": "10.78.255.1"}, "bond0.1510": {"address": "10.94.255.31/24", "gateway": "10.94.255.1"}}},
    "lab1-support06": {"ansible_host": "10.62.254.32", "aifactory_id": "support.support.6", "aifactory_role": "support", "aifactory_model": "support-server", "aifactory_rack": "net-p01-b01", "aifactory_rack_unit": 7, "aifactory_interfaces": {"mgmt": {"address": "10.62.254.32/24", "gateway": "10.62.254.1"}, "bond0": {"address": "10.78.255.32/24", "gateway": "10.78.255.1"}, "bond0.1510": {"address": "10.94.255.32/24", "gateway": "10.94.255.1"}}}
  }},
  "admin": {"hosts": {
    "lab1-admin01": {},
    "lab1-admin02": {}
  }},
  "bmcs": {"hosts": {
    "lab1-admin01-bmc": {"ansible_host": "10.62.253.11", "aifactory_id": "support.admin.1-bmc", "aifactory_device": "lab1-admin01", "aifactory_address": "10.62.253.11/24", "aifactory_gateway": "10.62.253.1"},
    "lab1-admin02-bmc": {"ansible_host": "10.62.253.12", "aifactory_id": "support.admin.2-bmc", "aifactory_device": "lab1-admin02", "aifactory_address": "10.62.253.12/24", "aifactory_gateway": "10.62.253.1"},
    "lab1-support01-bmc": {"ansible_host": "10.62.253.27", "aifactory_id": "support.support.1-bmc", "aifactory_device": "lab1-support01", "aifactory_address": "10.62.253.27/24", "aifactory_gateway": "10.62.253.1"},
    "lab1-support02-bmc": {"ansible_host": "10.62.253.28", "aifactory_id": "support.support.2-bmc", "aifactory_device": "lab1-support02", "aifactory_address": "10.62.253.28/24", "aifactory_gateway": "10.62.253.1"},
    "lab1-support03-bmc": {"ansible_host": "10.62.253.29", "aifactory_id": "support.support.3-bmc", "aifactory_device": "lab1-support03", "aifactory_address": "10.62.253.29/24", "aifactory_gateway": "10.62.253.1"},
    "lab1-support04-bmc": {"ansible_host": "10.62.253.30", "aifactory_id": "support.support.4-bmc", "aifactory_device": "lab1-support04", "aifactory_address": "10.62.253.30/24", "aifactory_gateway": "10.62.253.1"},
    "lab1-support05-bmc": {"ansible_host": "10.62.253.31", "aifactory_id": "support.support.5-bmc", "aifactory_device": "lab1-support05", "aifactory_address": "10.62.253.31/24", "aifactory_gateway": "10.62.253.1"},
    "lab1-support06-bmc": {"ansible_host": "10.62.253.32", "aifactory_id": "support.support.6-bmc", "aifactory_device": "lab1-support06", "aifactory_address": "10.62.253.32/24", "aifactory_gateway": "10.62.253.1"}
  }},
  "dpus": {"hosts": {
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
    "lab1-support01": {},
    "lab1-support02": {}
  }},
  "slurm_logins": {"hosts": {
    "lab1-support03": {}
  }},
  "slurm_workers": {"hosts": {
  }},
  "kubernetes_control_plane": {"hosts": {
  }},
  "kubernetes_workers": {"hosts": {
  }},
  "pod_00": {"hosts": {
    "lab1-admin01": {},
    "lab1-admin01-bmc": {},
    "lab1-admin02": {},
    "lab1-admin02-bmc": {},
    "lab1-support01": {},
    "lab1-support01-bmc": {},
    "lab1-support02": {},
    "lab1-support02-bmc": {},
    "lab1-support03": {},
    "lab1-support03-bmc": {},
    "lab1-support04": {},
    "lab1-support04-bmc": {},
    "lab1-support05": {},
    "lab1-support05-bmc": {},
    "lab1-support06": {},
    "lab1-support06-bmc": {},
    "lab1-storage01": {},
    "lab1-storage02": {}
  }},
  "rack_net_p01_a01": {"hosts": {
    "lab1-admin01": {},
    "lab1-admin01-bmc": {},
    "lab1-support01": {},
    "lab1-support01-bmc": {},
    "lab1-support03": {},
    "lab1-support03-bmc": {},
    "lab1-support05": {},
    "lab1-support05-bmc": {},
    "lab1-storage01": {}
  }},
  "rack_net_p01_b01": {"hosts": {
    "lab1-admin02": {},
    "lab1-admin02-bmc": {},
    "lab1-support02": {},
    "lab1-support02-bmc": {},
    "lab1-support04": {},
    "lab1-support04-bmc": {},
    "lab1-support06": {},
    "lab1-support06-bmc": {},
    "lab1-storage02": {}
  }},
  "storage_group_storage": {"hosts": {
    "lab1-storage01": {},
    "lab1-storage02": {}
  }},
  "storage_servers": {"hosts": {
    "lab1-storage01": {"ansible_host": "10.62.251.11", "aifactory_id": "storage.storage.1", "aifactory_role": "storage", "aifactory_model": "storage-server", "aifactory_rack": "net-p01-a01", "aifactory_rack_unit": 9, "aifactory_interfaces": {"mgmt": {"address": "10.62.251.11/24", "gateway": "10.62.251.1"}, "bond0": {"address": "10.94.254.11/24", "gateway": "10.94.254.1"}}},
    "lab1-storage02": {"ansible_host": "10.62.251.12", "aifactory_id": "storage.storage.2", "aifactory_role": "storage", "aifactory_model": "storage-server", "aifactory_rack": "net-p01-b01", "aifactory_rack_unit": 9, "aifactory_interfaces": {"mgmt": {"address": "10.62.251.12/24", "gateway": "10.62.251.1"}, "bond0": {"address": "10.94.254.12/24", "gateway": "10.94.254.1"}}}
  }},
  "support_bmcs": {"hosts": {
    "lab1-admin01-bmc": {},
    "lab1-admin02-bmc": {},
    "lab1-support01-bmc": {},
    "lab1-support02-bmc": {},
    "lab1-support03-bmc": {},
    "lab1-support04-bmc": {},
    "lab1-support05-bmc": {},
    "lab1-support06-bmc": {}
  }},
  "support_group_admin": {"hosts": {
    "lab1-admin01": {},
    "lab1-admin02": {}
  }},
  "support_group_support": {"hosts": {
    "lab1-support01": {},
    "lab1-support02": {},
    "lab1-support03": {},
    "lab1-support04": {},
    "lab1-support05": {},
    "lab1-support06": {}
  }}
}}}
