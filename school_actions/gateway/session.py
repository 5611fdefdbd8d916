"""The gateway for the length of one stage: the sandbox's only way out, and the only holder of the real key."""

import contextlib
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from school_actions.core.config.root import Config
from school_actions.core.errors import InputError
from school_actions.core.records.spend import Outage, Spend, Stop
from school_actions.gateway.account import Account
from school_actions.gateway.broker import Broker, NoAnswer
from school_actions.gateway.budget import Budget
from school_actions.gateway.proxy import Hosts
from school_actions.gateway.server import Server
from school_actions.gateway.watch import HoldWatch
from school_actions.gateway.wires import Turns
from school_actions.host import places

__all__ = ["Budget", "Gateway", "NoAnswer", "open_gateway"]


class Gateway:
    """The properties are live, and final once the gateway has closed."""

    def __init__(self, socket: Path, token: str, broker: Broker | None, watch: HoldWatch, *, proxies: bool) -> None:
        self.socket, self.token = socket, token
        self._broker, self._watch, self._proxies = broker, watch, proxies

    def env(self, address: str) -> dict[str, str]:
        """The variables that lead a job here, if it reaches the socket at `address`."""
        env = _proxy_variables(address) if self._proxies else {}
        if self._broker is None:
            return env
        if self._broker.account.model.api == "anthropic":
            return env | {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": self.token}
        return env | {"OPENAI_BASE_URL": f"{address}/v1", "OPENAI_API_KEY": self.token}

    @property
    def spend(self) -> Spend:
        return self._broker.account.spend if self._broker else Spend()

    @property
    def outage(self) -> Outage | None:
        """A rate limit or a provider's fault shows here once waiting has not helped, and goes if a later call works."""
        return self._broker.outage if self._broker else None

    @property
    def stopped(self) -> Stop | None:
        return self._watch.stopped() or (self._broker.account.budget_stop if self._broker else None)

    @property
    def refusing(self) -> bool:
        """Whether every further call will be refused, so that there is no point in letting a student run on."""
        return bool(self.stopped or (self._broker and self._broker.account.lasting))

    @property
    def secrets(self) -> list[str]:
        return list(self._broker.account.key.seen) if self._broker else []

    def explain_failure(self, time_limit: float | None = None) -> Outage | None:
        """Return the provider's part in a client's failure, if it had one. This may cost one small call."""
        return self._broker.explain_failure(time_limit) if self._broker else None

    def try_out(self, *, seconds: float) -> bool:
        """Make one small call that offers a tool, and say whether the model called it. Raises NoAnswer."""
        assert self._broker
        return self._broker.try_out(seconds)

    def ask(self, system: str, prompt: str | Turns, *, seconds: float) -> str:
        """One metered call from the supervisor. Raises NoAnswer."""
        if self._broker is None:
            raise NoAnswer("This gateway has no model to ask.")
        return self._broker.ask(system, prompt, seconds)


@contextlib.contextmanager
def open_gateway(
    config: Config,
    model: str | None,
    budget: Budget,
    environ: Mapping[str, str],
    *,
    sensitive: bool = False,
    stop: Callable[[], Stop | None] = lambda: None,
    hosts: Sequence[str] = (),
    images: Sequence[bytes] = (),
) -> Iterator[Gateway]:
    """Serve `model`, a name under `models`; with None, only the allowed hosts.

    A missing key or a retention refusal does not raise: `outage` is set from the start and every call is refused.
    `stop` is asked before each call and several times a second, so it must cache whatever is costly.
    """
    if model is not None and model not in config.models:
        raise InputError(f"There is no model named {model!r}. Add it under `models`.")
    allowed, watch, broker = Hosts(hosts), HoldWatch(stop), None
    token = f"school-{secrets.token_hex(16)}"
    if model is not None:
        account = Account(model, config.models[model], budget, environ, sensitive=sensitive or config.sensitive.all)
        account.images = images
        broker = Broker(account, watch, environ)
    with places.socket_folder() as folder:
        path = folder / "gateway.sock"
        server = Server(path, token, broker, allowed, watch)
        try:
            path.chmod(0o666)  # a container may run as another user; the private folder keeps everyone else out
            threading.Thread(target=watch.run, name="gateway-hold", daemon=True).start()
            yield Gateway(path, token, broker, watch, proxies=bool(hosts))
        finally:
            watch.end()
            server.close()
            if broker:
                broker.close()
                broker.account.close()


def _proxy_variables(address: str) -> dict[str, str]:
    lower = {"http_proxy": address, "https_proxy": address, "no_proxy": "127.0.0.1,localhost,::1"}
    return lower | {name.upper(): value for name, value in lower.items()} | {"NODE_USE_ENV_PROXY": "1"}
