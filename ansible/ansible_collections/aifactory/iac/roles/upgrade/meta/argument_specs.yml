---
argument_specs:
  main:
    short_description: Bring Cumulus Linux switches to their planned releases, in safe waves
    description:
      - Asks every switch for its release, and starts only if all answer. Those that run another are given the image, drained,
        rebooted, configured, checked and undrained. A switch that fails ends the play once its batch is done.
      - It reaches the switches with the variables of the role C(aifactory.iac.switch), and needs the linear strategy.
    author: The aifactory project
    options:
      upgrade_image:
        description: The image's URL. By default, the planned release's in the site's C(releases.images).
        type: str
      upgrade_batch_size:
        description: The most switches in service that are upgraded before the play looks for a failure.
        type: int
        default: 16
      upgrade_drain_seconds:
        description: The pause after the drain, and before the undrain, in which routes spread.
        type: float
        default: 30
      upgrade_install_seconds:
        description: The time to fetch the image, and the time to install it.
        type: float
        default: 1800
      upgrade_boot_seconds:
        description: The time for a switch to answer again after its reboot.
        type: float
        default: 1200
