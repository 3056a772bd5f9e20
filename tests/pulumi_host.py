"""Runs a project's `__main__.py` for the CLI, as the Automation API runs an inline program.

It stands in for `pulumi-language-python`, which a CLI that is built from Go modules lacks.
"""

import runpy
from concurrent.futures import ThreadPoolExecutor

import grpc
from pulumi.automation._server import LanguageServer
from pulumi.runtime.proto import language_pb2_grpc

if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor(4))
    program = LanguageServer(lambda: runpy.run_path("__main__.py") and None)
    language_pb2_grpc.add_LanguageRuntimeServicer_to_server(program, server)
    print(server.add_insecure_port("127.0.0.1:0"), flush=True)
    server.start()
    server.wait_for_termination()
