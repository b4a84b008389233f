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
    host_names: tuple[str, ...] = ()  # names that browsers use for this box, besides its own host name

    @field_validator("host", mode="before")
    @classmethod
    def _accept_localhost(cls, host: Any) -> Any:
        return "127.0.0.1" if host == "localhost" else host

    @model_validator(mode="after")
    def _demand_password(self) -> "ConsoleSettings":
        if self.enabled and self.password_file is None:
            if not self.host.is_loopback:
                raise ValueError(f"host {self.host} is open to the network: set password_file, or use 127.0.0.1")
            if self.host_names:
                raise ValueError("host_names opens the console to a proxy: set password_file")
        return self
