"""A DHCP relay with its clients, run inside a test's namespace.

Reads a JSON list of clients, and prints for each the address and options that it was granted.
"""

import json
import socket
import struct
import sys

DISCOVER, OFFER, REQUEST, ACK = 1, 2, 3, 5
COOKIE = bytes([99, 130, 83, 99])


def encoded(options):
    return b"".join(bytes([code, len(value)]) + value for code, value in options.items())


def decoded(data):
    options = {}
    while data and data[0] != 255:
        options[data[0]], data = data[2 : 2 + data[1]], data[2 + data[1] :]
    return options


def ask(relay, server, client, kind, more):
    mac = bytes.fromhex(client["mac"].replace(":", ""))
    agent = encoded({1: client["port"].encode(), 2: client["leaf"].encode()})
    options = {
        53: bytes([kind]),
        55: bytes([1, 3, 6, 114, 239]),
        60: client["vendor"].encode(),
        **more,
    }
    options[93] = client.get("architecture", 0).to_bytes(2)
    head = struct.pack(
        "!4B4s16x4s16s192x", 1, 1, 6, 1, mac[2:], socket.inet_aton(client["via"]), mac
    )
    relay.sendto(head + COOKIE + encoded(options | {82: agent}) + b"\xff", (server, 67))
    while (answer := relay.recv(1500))[4:8] != mac[2:]:
        pass
    return answer, decoded(answer[240:])


def lease(relay, server, client):
    relay.settimeout(client["seconds"])
    try:
        offer, options = ask(relay, server, client, DISCOVER, {})
        answer, options = ask(relay, server, client, REQUEST, {50: offer[16:20], 54: options[54]})
    except TimeoutError:
        return None
    assert options[53] == bytes([ACK]), options
    mask, router = (socket.inet_ntoa(options[code]) for code in (1, 3))
    return {
        "address": f"{socket.inet_ntoa(answer[16:20])}/{mask}",
        "router": router,
        "ztp": options.get(239, b"").decode(),
        "installer": options.get(114, b"").decode(),
        "next": socket.inet_ntoa(answer[20:24]),
        "file": answer[108:236].rstrip(b"\0").decode(),
    }


if __name__ == "__main__":
    with socket.socket(type=socket.SOCK_DGRAM) as relay:
        relay.bind(("", 67))
        print(json.dumps([lease(relay, sys.argv[1], client) for client in json.load(sys.stdin)]))
