"""The `console` section: where the web page listens, and who may open it."""

from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from pydantic import Field, IPvAnyAddress, field_validator, model_validator

from edge_inspector.settings.section import Section


class ConsoleSettings(Section):
    enabled: bool = True
    host: IPvAnyAddress = IPv4Address("127.0.0.1")
    port: int = Field(default=8080, ge=0, le=65535)  # 0 takes any free port
    password_file: Path | None = None
    proxy: bool = False  # a proxy on this box serves it to the network, and says who asks in X-Forwarded-For
    host_names: tuple[str, ...] = ()  # names that browsers use for this box, besides its own host name

    @field_validator("host", mode="before")
    @classmethod
    def _accept_localhost(cls, host: Any) -> Any:
        return "127.0.0.1" if host == "localhost" else host

    @model_validator(mode="after")
    def _keep_strangers_out(self) -> "ConsoleSettings":
        if self.proxy and not self.host.is_loopback:
            raise ValueError(f"host {self.host} would let tablets go round the proxy: use 127.0.0.1")
        if self.enabled and self.password_file is None:
            if not self.host.is_loopback:
                raise ValueError(f"host {self.host} is open to the network: set password_file, or use 127.0.0.1")
            if self.proxy or self.host_names:
                key = "proxy" if self.proxy else "host_names"
                raise ValueError(f"{key} opens the console to the network: set password_file")
        return self
