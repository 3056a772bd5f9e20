"""The only module that knows the SDK's provider interface, which is still experimental."""

import asyncio
import json
import os
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from typing import Any, cast

import grpc
from pulumi.provider.experimental import provider as sdk
from pulumi.provider.experimental.property_value import Computed, PropertyValue
from pulumi.provider.experimental.server import ProviderServicer
from pulumi.runtime import proto
from pulumi.runtime.proto import engine_pb2, engine_pb2_grpc, provider_pb2_grpc, status_pb2
from pydantic import ValidationError

from aifactory_iac.common.errors import AifactoryError, InputError, dotted, suggest
from aifactory_iac.pulumi.provider.config import SECRET_KEYS, Config, Values
from aifactory_iac.pulumi.provider.report import AWAITS_POWER_CYCLE, Ending
from aifactory_iac.pulumi.provider.resource import Checks, Gate, Resource
from aifactory_iac.pulumi.provider.run import Run
from aifactory_iac.pulumi.provider.schema import RESOURCES, SECRET_OUTPUTS, package_schema

PropertyMap = dict[str, PropertyValue]
Method = Callable[[Any, Any, Any], Awaitable[Any]]


# The engine's `--parallel` is the limit that counts.
_MOST_THREADS = 1024
_MESSAGE_BYTES = 400 * 2**20
_PROGRESS_SECONDS = 20


class _UnknownError(Exception):
    """In a preview, a value that another resource has yet to give."""


class Provider(sdk.Provider):
    def __init__(self, log: Callable[[engine_pb2.LogRequest], object]) -> None:
        self._log = log
        self._run = Run(Config())

    async def get_schema(self, request: sdk.GetSchemaRequest) -> sdk.GetSchemaResponse:
        return sdk.GetSchemaResponse(json.dumps(package_schema()))

    async def check_config(self, request: sdk.CheckRequest) -> sdk.CheckResponse:
        """A password is a secret in the state, however it was given."""
        inputs = request.new_inputs
        secret = {key: inputs[key].with_secret(True) for key in inputs.keys() & SECRET_KEYS}
        return sdk.CheckResponse(inputs | secret)

    async def configure(self, request: sdk.ConfigureRequest) -> sdk.ConfigureResponse:
        self._run = Run(Config.of(_plain(request.args)))
        return sdk.ConfigureResponse(accept_secrets=True, supports_preview=True)

    async def cancel(self) -> None:
        self._run.cancel()

    async def check(self, request: sdk.CheckRequest) -> sdk.CheckResponse:
        failures: Iterable[tuple[str, str]] = ()
        self._run.report.asked_about(request.name, is_checks=_kind(request.type) is Checks)
        try:
            _resource(request.type, request.new_inputs)
        except ValidationError as error:
            failures = [(dotted(fault["loc"]), fault["msg"]) for fault in error.errors()]
        except _UnknownError:
            pass
        return sdk.CheckResponse(request.new_inputs, [sdk.CheckFailure(*f) for f in failures])

    async def diff(self, request: sdk.DiffRequest) -> sdk.DiffResponse:
        try:
            new = _resource(request.type, request.new_inputs)
        except _UnknownError:
            return sdk.DiffResponse(changes=True)
        before, report = _plain(request.old_state), self._run.report
        changes = new.changes(before, self._run.stack)
        report.saw(new.label)
        if not changes and (pending := before.get("pending")):
            report.warned(new.label, [f"{AWAITS_POWER_CYCLE}: {', '.join(pending)}"])
        detailed = {
            path: sdk.PropertyDiff(sdk.PropertyDiffKind[change.name], input_diff=False)
            for path, change in changes.items()
        }
        return sdk.DiffResponse(changes=bool(changes), detailed_diff=detailed)

    async def create(self, request: sdk.CreateRequest) -> sdk.CreateResponse:
        if request.preview:
            self._preview(request.type, request.properties, None)
            # The engine would carry a second copy of the inputs through each later step.
            return sdk.CreateResponse("", {})
        new = _resource(request.type, request.properties)
        return sdk.CreateResponse(request.name, await self._apply(request.urn, new, None))

    async def update(self, request: sdk.UpdateRequest) -> sdk.UpdateResponse:
        if request.preview:
            self._preview(request.type, request.news, _plain(request.olds))
            return sdk.UpdateResponse(request.news)
        new = _resource(request.type, request.news)
        return sdk.UpdateResponse(await self._apply(request.urn, new, _plain(request.olds)))

    async def read(self, request: sdk.ReadRequest) -> sdk.ReadResponse:
        if not request.inputs and not request.properties and _kind(request.type) is not Gate:
            remedy = "Run `pulumi up`: it adopts a device, and changes only what differs."
            raise InputError("a device cannot be imported", remedy)
        if "failure" in request.properties:
            # Its inputs never reached it, and it is due for an update whatever it holds.
            return sdk.ReadResponse(request.resource_id, request.properties, request.inputs)
        old = _resource(request.type, request.inputs)
        seen = await asyncio.to_thread(old.observe, self._run)
        await self._tell(request.urn, seen.warnings)
        outputs = old.outputs(seen, _plain(request.properties).get("credentials", ""))
        return sdk.ReadResponse(request.resource_id, _properties(outputs), request.inputs)

    async def delete(self, request: sdk.DeleteRequest) -> None:
        release, outputs = _kind(request.type).release, _plain(request.properties)
        await self._tell(request.urn, await asyncio.to_thread(release, self._run, outputs))

    async def invoke(self, request: sdk.InvokeRequest) -> sdk.InvokeResponse:
        """Its one function is the summary."""
        text = self._run.report.summary(Ending.model_validate(_plain(request.args)))
        return sdk.InvokeResponse({"text": PropertyValue(text)})

    async def show_progress(self) -> None:
        while True:
            await asyncio.sleep(_PROGRESS_SECONDS)
            await self._say(self._run.report.progress(), is_status=True)

    def _preview(self, type_chain: str, inputs: PropertyMap, before: Values | None) -> None:
        with suppress(_UnknownError):
            if (new := _resource(type_chain, inputs)).label:
                new.preview(self._run, before)

    async def _apply(self, urn: str, new: Resource, before: Values | None) -> PropertyMap:
        if not new.label:
            return _properties(new.attempt(self._run, before)[0])
        report = self._run.report
        report.saw(new.label)
        try:
            with report.working_on(new.label):
                outputs, _ = await asyncio.to_thread(new.attempt, self._run, before)
        finally:
            await self._say(report.after_failure(stack=urn.split("::")[0].rpartition(":")[2]))
        return _properties(outputs)

    async def _say(self, text: str, *, is_status: bool = False) -> None:
        if text:
            line = engine_pb2.LogRequest(
                severity=engine_pb2.INFO, message=text, ephemeral=is_status
            )
            await asyncio.to_thread(self._log, line)

    async def _tell(self, urn: str, warnings: Iterable[str]) -> None:
        """A refresh and a deletion come outside the program, and so have no summary."""
        for text in warnings:
            line = engine_pb2.LogRequest(severity=engine_pb2.WARNING, message=text, urn=urn)
            await asyncio.to_thread(self._log, line)


def _kind(type_chain: str) -> type[Resource]:
    """Under a component, the type comes as `Parent$Child`."""
    if (token := type_chain.rpartition("$")[2]) not in RESOURCES:
        raise InputError(f"there is no resource {token}", suggest(token, RESOURCES))
    return RESOURCES[token]


def _resource(type_chain: str, inputs: PropertyMap) -> Resource:
    return _kind(type_chain).model_validate(_plain(inputs))


def _plain(properties: Mapping[str, PropertyValue]) -> Values:
    return {key: _plain_value(value) for key, value in sorted(properties.items())}


def _plain_value(wrapped: PropertyValue) -> Any:
    match value := wrapped.value:
        case str():
            return value
        case float():
            return int(value) if value.is_integer() else value
        case Mapping():
            return _plain(value)
        case Sequence():
            return [_plain_value(item) for item in cast("Sequence[PropertyValue]", value)]
        case Computed():
            raise _UnknownError
    return value


def _properties(outputs: Values) -> PropertyMap:
    return {key: _wrapped(v).with_secret(key in SECRET_OUTPUTS) for key, v in outputs.items()}


def _wrapped(value: Any) -> PropertyValue:
    match value:
        case dict():
            return PropertyValue({key: _wrapped(inner) for key, inner in value.items()})
        case list():
            return PropertyValue(list(map(_wrapped, value)))
    return PropertyValue(float(value) if type(value) is int else value)


def _without_traceback(method: Method) -> Method:
    """The SDK wraps each error in one whose text is a traceback."""

    async def call(servicer: Any, request: Any, context: Any) -> Any:
        try:
            return await method(servicer, request, context)
        except Exception as error:
            if not isinstance(cause := error.__context__, AifactoryError):
                raise
        is_update = isinstance(request, proto.UpdateRequest)
        metadata = _half_done(request, str(cause)) if is_update else ()
        return await context.abort(grpc.StatusCode.UNKNOWN, str(cause), metadata)

    return call


def _half_done(request: proto.UpdateRequest, reason: str) -> tuple[tuple[str, bytes]]:
    """Has the engine update the resource again, even if the site file is put back as it was."""
    status = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message=reason)
    failure = proto.ErrorResourceInitFailed(
        id=request.id, properties=request.olds, reasons=[reason]
    )
    status.details.add().Pack(failure)
    return (("grpc-status-details-bin", status.SerializeToString()),)


class _Servicer(ProviderServicer):
    Configure = _without_traceback(ProviderServicer.Configure)
    Check = _without_traceback(ProviderServicer.Check)
    Create = _without_traceback(ProviderServicer.Create)
    Read = _without_traceback(ProviderServicer.Read)
    Update = _without_traceback(ProviderServicer.Update)
    Delete = _without_traceback(ProviderServicer.Delete)

    async def DiffConfig(self, request: Any, context: Any) -> proto.DiffResponse:  # noqa: N802
        """The SDK's own fails. No change of the provider's config replaces a resource."""
        answer = proto.DiffResponse
        return answer(
            changes=answer.DIFF_NONE if request.olds == request.news else answer.DIFF_SOME
        )


def serve(engine_address: str) -> None:
    engine = engine_pb2_grpc.EngineStub(grpc.insecure_channel(engine_address))
    provider = Provider(engine.Log)

    async def listen() -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MOST_THREADS))
        server = grpc.aio.server(options=[("grpc.max_receive_message_length", _MESSAGE_BYTES)])
        servicer = _Servicer([], version("aifactory-iac"), provider, engine_address)
        provider_pb2_grpc.add_ResourceProviderServicer_to_server(servicer, server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        print(port, flush=True)
        await asyncio.gather(server.wait_for_termination(), provider.show_progress())

    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    asyncio.run(listen())


def _end_with_parent(parent: int) -> None:
    """A killed engine leaves its plugins running. A switch on trial has its own timer."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
