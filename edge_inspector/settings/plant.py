"""The `plant` section: the MQTT feed, which is off unless a broker is named."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator, model_validator

from edge_inspector.settings.section import Section


class MqttSettings(Section):
    host: str = Field(min_length=1)
    port: int | None = Field(default=None, ge=1, le=65535)  # 8883 with TLS, 1883 without
    tls: bool = True
    ca_file: Path | None = None  # None trusts the system's authorities
    certificate_file: Path | None = None
    key_file: Path | None = None
    username: str | None = None
    password_file: Path | None = None
    protocol: Literal["5", "3.1.1"] = "5"
    topic_prefix: str = Field(default="fabric-inspector", max_length=200)
    status_every_s: float = Field(default=10.0, gt=0)

    @field_validator("protocol", mode="before")
    @classmethod
    def _accept_a_number(cls, protocol: object) -> str:
        return str(protocol).removesuffix(".0")

    @field_validator("host")
    @classmethod
    def _refuse_a_url(cls, host: str) -> str:
        if "/" in host or " " in host or host.count(":") == 1:
            raise ValueError("give only the broker's name or address; port and tls are keys of their own")
        return host

    @field_validator("topic_prefix")
    @classmethod
    def _refuse_wildcards(cls, prefix: str) -> str:
        prefix = prefix.rstrip("/")
        if not prefix or prefix.startswith("$") or "+" in prefix or "#" in prefix or not prefix.isprintable():
            raise ValueError("a topic cannot be empty, start with $, or hold + or #")
        return prefix

    @model_validator(mode="after")
    def _check_pairs(self) -> "MqttSettings":
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        if self.key_file and not self.certificate_file:
            raise ValueError("key_file needs a certificate_file")
        if not self.tls and (self.ca_file or self.certificate_file):
            raise ValueError("ca_file and certificate_file need tls: true")
        return self


class PlantSettings(Section):
    mqtt: MqttSettings | None = None
