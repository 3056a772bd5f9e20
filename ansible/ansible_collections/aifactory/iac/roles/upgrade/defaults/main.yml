---
upgrade_image: "{{ aifactory_images[aifactory_release | default(aifactory_cumulus)] | default('') }}"
upgrade_batch_size: 16
upgrade_drain_seconds: 30
upgrade_install_seconds: 1800
upgrade_boot_seconds: 1200
