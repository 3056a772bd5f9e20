"""What a plan tells of its lock."""

from collections.abc import Sequence
from shlex import quote

from aifactory_iac.common.errors import InputError
from aifactory_iac.plan import KubernetesCluster, Network, Plan, SlurmCluster, Today
from aifactory_iac.plan.moves import LockState, Move, MoveKind, RowPlace, Stage, tally
from aifactory_iac.planner.addressing import AddressSpace
from aifactory_iac.planner.lock.cables import Cabled
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.site.lock.settings import Settings
from aifactory_iac.site.spec import SiteSpec


def settings_of(
    spec: SiteSpec,
    space: AddressSpace,
    cabled: Cabled,
    today: Today,
    oob_next_hop: int,
    slurm: SlurmCluster | None,
    kubernetes: KubernetesCluster | None,
) -> Settings:
    settings = Settings(
        architecture=spec.compute.architecture.id.lower(),
        laid_out_for=spec.compute.design_units,
        east_west_pool=space.prefixes[Network.EAST_WEST] if spec.compute.planes else None,
        between_stages=cabled.between_stages,
        oob_next_hop=oob_next_hop,
        slurm_controllers=tuple(server.id for server in slurm.controllers) if slurm else (),
        slurm_logins=tuple(server.id for server in slurm.logins) if slurm else (),
    )
    if not kubernetes:
        return settings
    ids = {device.name: device.id for device in today.devices if device.group}
    return settings._replace(
        kubernetes_control_plane=tuple(ids[name] for name in kubernetes.control_plane),
        kubernetes_pod_subnet=kubernetes.pod_subnet,
        kubernetes_service_subnet=kubernetes.service_subnet,
        kubernetes_api_address=kubernetes.api_address,
        kubernetes_load_balancers=kubernetes.load_balancers,
    )


def lock_state(
    held: Holding, cabled: Cabled, moves: tuple[Move, ...], settings: Settings
) -> LockState:
    lock = held.lock
    return LockState(
        folder=lock.folder,
        moves=moves,
        stages=_with_the_rest(cabled.stages, moves),
        postponed=cabled.postponed,
        departs=held.departs or settings.between_stages,
        pins={key: RowPlace(*lock.place(line)) for key, line in held.pins.items()},
        names={**held.devices.spellings},
        rack_names={**held.racks.spellings},
        former_names=held.devices.former_names(),
        former_rack_names=held.racks.former_names(),
        settings=settings,
    )


def _with_the_rest(stages: Sequence[Stage], moves: Sequence[Move]) -> tuple[Stage, ...]:
    """All that is no link between switches goes in the first stage."""
    if not moves:
        return ()
    first, *others = stages or [Stage(0, (), {})]
    servers = dict.fromkeys(move.drains for move in moves if move.drains)
    cables = sum(move.kind is MoveKind.RECABLED for move in moves) - sum(s.cables for s in others)
    return Stage(max(cables, first.cables), (*first.drain, *servers), first.percent_left), *others


def require_no_moves(plan: Plan) -> None:
    if not (moves := plan.lock.moves):
        return
    first, site = moves[0], quote(str(plan.site.document.file))
    total = f"In all, {tally(moves)}. " if moves[1:] else ""
    remedy = (
        f"{total}`aifactory diff {site}` shows the work. Correct the site file or this row,"
        f" or accept it with `aifactory lock {site} --allow-moves`."
    )
    raise InputError(f"{first.what}: {first.why}", remedy, file=first.row.file, line=first.row.line)
