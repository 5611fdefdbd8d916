import json
import os

import pytest

from school_actions.core.config.root import Config
from school_actions.core.errors import InputError
from school_actions.core.records.spend import Stop
from school_actions.gateway.proxy import Hosts, may_lead_to
from school_actions.gateway.session import Budget, open_gateway
from school_actions.sandbox.base import GATEWAY, Job
from school_actions.sandbox.choose import open_sandbox
from tests.gateway.rig import Connection, fetch, rig
from tests.support.model_server import KEY, ModelServer, say


def address(server: ModelServer) -> str:
    return server.url.removeprefix("http://")


def tunnel(gateway, server: ModelServer) -> Connection:
    connection = Connection(gateway)
    connection.connect()
    connection.sock.sendall(f"CONNECT {address(server)} HTTP/1.1\r\n\r\n".encode())
    assert connection.sock.recv(100).startswith(b"HTTP/1.1 200")
    return connection


def test_by_default_no_host_can_be_reached():
    with rig() as (gateway, server):
        assert fetch(gateway, "CONNECT", address(server)).status == 403
        assert fetch(gateway, "GET", f"{server.url}/page").status == 403
    assert server.strays == [] and "https_proxy" not in gateway.env(GATEWAY)


def test_listed_hosts_are_reached_and_no_others():
    with (
        ModelServer(say("From outside."), key=None) as listed,
        ModelServer() as other,
        open_gateway(Config(), None, Budget(0, 1), {}, hosts=[address(listed)]) as gateway,
    ):
        assert "From outside." in fetch(gateway, "POST", f"{listed.base_url}/messages?a=b", "{}").text
        assert "From outside." in tunnel(gateway, listed).start().answer().text
        assert fetch(gateway, "GET", other.url).status == fetch(gateway, "CONNECT", address(other)).status == 403
        assert fetch(gateway, "CONNECT", f"{address(listed)}x").status == 400
    assert listed.requests[0].path == "/v1/messages?a=b" and other.strays == []
    assert gateway.env(GATEWAY)["HTTPS_PROXY"] and gateway.spend.calls == 0


def test_a_hold_closes_tunnels():
    holds = [None]
    with ModelServer() as listed, rig(hosts=[address(listed)], stop=lambda: holds[-1]) as (gateway, _):
        connection = tunnel(gateway, listed)
        holds.append(Stop(kind="hold", detail="Held."))
        assert connection.sock.recv(100) == b""
        assert fetch(gateway, "CONNECT", address(listed)).status == 403


def test_what_an_entry_covers():
    hosts = Hosts(["Docs.example.test", "*.cdn.test", "git.test:8443", "https://pasted.test/"])
    for host, port in [("docs.example.test.", 443), ("a.b.cdn.test", 80), ("git.test", 8443), ("pasted.test", 443)]:
        assert hosts.allows(host, port)
    for host, port in [("docs.example.test", 22), ("xcdn.test", 80), ("git.test", 443), ("example.test", 443)]:
        assert not hosts.allows(host, port)


def test_a_name_may_not_lead_to_this_machine():
    assert may_lead_to("docs.test", "192.0.2.1") and may_lead_to("127.0.0.1", "127.0.0.1")
    assert not any(may_lead_to("docs.test", ip) for ip in ("127.0.0.1", "::ffff:127.0.0.1", "fe80::1", "0.0.0.0"))


@pytest.mark.parametrize("entry", ["*", "", "a*.test", "host.test/path", "host.test:port"])
def test_an_entry_that_is_no_host_is_refused(entry):
    with pytest.raises(InputError, match="not a host"):
        Hosts([entry])


def test_a_sandboxed_program_reaches_the_model_and_never_holds_the_key():
    program = """
import json, os, urllib.request as u
headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
reply = json.load(u.urlopen(u.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", b"{}", headers)))
print(json.dumps([reply["choices"][0]["message"]["content"], dict(os.environ)]))
"""
    with rig(say("Inside.")) as (gateway, _):
        job = Job(["python3", "-c", program], "/tmp", 120, env=gateway.env(GATEWAY), gateway=gateway.socket)
        done = open_sandbox("bwrap", os.environ).run(job)
    assert done.ok, done.output
    assert json.loads(done.stdout)[0] == "Inside." and KEY not in done.output and gateway.spend.calls == 1
