"""OPC UA's certificates. Each side's folder has its own, its private key, and those that it trusts."""

import socket
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Literal, NamedTuple

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from inspector.errors import InputError

Side = Literal["station", "client"]

_KEY_BITS = 2048  # which every security policy allows
_LIFE = timedelta(days=3653)  # an expiry stops the line
_CLOCK_ERROR = timedelta(days=2)  # a PLC's clock is often set to local time, or drifts


class Identity(NamedTuple):
    certificate: x509.Certificate
    key: rsa.RSAPrivateKey
    uri: str  # the application's, which OPC UA requires to be the certificate's


def make_certificates(folder: Path, hosts: list[str]) -> None:
    """Write `station/` and `client/`, which trust each other. `hosts` adds to this machine's own names."""
    sides: dict[Side, Side] = {"station": "client", "client": "station"}
    if any((folder / side).exists() for side in sides):
        raise InputError(f"{folder} already has keys; new ones would lock out the clients that use them")
    names = [_general_name(host) for host in dict.fromkeys([*hosts, *_own_names()])]
    for side in sides:
        (folder / side).mkdir(mode=0o700, parents=True)
        (folder / side / "trusted").mkdir()
    for side, other in sides.items():
        key = rsa.generate_private_key(65537, _KEY_BITS)
        secret = folder / side / f"{side}.key.pem"
        secret.touch(0o600)
        secret.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        public = _self_signed(key, side, names).public_bytes(Encoding.DER)
        for place in folder / side, folder / other / "trusted":
            (place / f"{side}.der").write_bytes(public)


def read_identity(folder: Path, side: Side) -> Identity:
    certificate, secret = read_certificate(folder / f"{side}.der"), folder / f"{side}.key.pem"
    try:
        key = load_pem_private_key(secret.read_bytes(), None)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{secret} is missing, or is no private key without a password") from error
    if not isinstance(key, rsa.RSAPrivateKey) or key.public_key() != certificate.public_key():
        raise InputError(f"{secret} is not the RSA key of {side}.der")
    for extension in certificate.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            for uri in extension.value.get_values_for_type(x509.UniformResourceIdentifier):
                return Identity(certificate, key, uri)
    raise InputError(f"{folder / side}.der names no application URI, which OPC UA requires")


def read_certificate(file: Path) -> x509.Certificate:
    """DER or PEM, as PLC tools export either under any ending."""
    try:
        content = file.read_bytes()
        pem = b"-----BEGIN" in content
        return x509.load_pem_x509_certificate(content) if pem else x509.load_der_x509_certificate(content)
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is missing or is no certificate; see `inspector certificates`") from error


def thumbprint(certificate: x509.Certificate) -> str:
    """As OPC UA tools show it. It only names a certificate: trust compares the whole."""
    return certificate.fingerprint(hashes.SHA1()).hex()


def _own_names() -> list[str]:
    addresses = (each for interface in psutil.net_if_addrs().values() for each in interface)
    return [socket.gethostname(), "localhost", *(a.address for a in addresses if a.family == socket.AF_INET)]


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        if not (host and host.isascii()):
            raise InputError(f"{host!r} is neither an address nor a host name in ASCII") from None
        return x509.DNSName(host)


def _self_signed(key: rsa.RSAPrivateKey, side: Side, hosts: list[x509.GeneralName]) -> x509.Certificate:
    """With the extensions that OPC 10000-6 asks of an application's certificate."""
    name = x509.Name(
        [
            x509.NameAttribute(NameOID.COMMON_NAME, f"inspector {side}"),
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, "ic-card-inspector"),
        ]
    )
    uri = x509.UniformResourceIdentifier(f"urn:{socket.gethostname()}:ic-card-inspector:{side}")
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=True,
        data_encipherment=True,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    now, public = datetime.now(UTC), key.public_key()
    builder = x509.CertificateBuilder(
        name, name, public, x509.random_serial_number(), now - _CLOCK_ERROR, now + _LIFE
    )
    for extension in (
        x509.SubjectAlternativeName([uri, *(hosts if side == "station" else [])]),
        x509.BasicConstraints(ca=False, path_length=None),
        usage,
        x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]),
        x509.SubjectKeyIdentifier.from_public_key(public),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(public),
    ):
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(key, hashes.SHA256())
