"""The capsule's certificate. Clients trust the first one that they see, so it is made once and kept."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tse_common.errors import TseError
from tse_common.web.credentials import secret_file

SUFFIX = ".gemini.pem"
_LIFETIME = timedelta(days=100 * 365)


def certificate_file(index: Path, host_name: str) -> Path:
    """The file beside the index that holds the certificate and its key. It is written if it is missing."""
    path = secret_file(index, SUFFIX, lambda: _self_signed(host_name))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path, password="")
    except ssl.SSLError as error:
        raise TseError(
            f"{path} does not hold a certificate and its key. Restore it, or delete it to get a new one."
        ) from error
    return path


def _self_signed(host_name: str) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host_name[:64])])
    start = datetime.now(UTC) - timedelta(days=1)  # For clients whose clocks are behind.
    serial = x509.random_serial_number()
    builder = x509.CertificateBuilder(name, name, key.public_key(), serial, start, start + _LIFETIME)
    builder = builder.add_extension(x509.SubjectAlternativeName([_subject(host_name)]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return builder.sign(key, hashes.SHA256()).public_bytes(pem) + private


def _subject(host_name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host_name))
    except ValueError:
        return x509.DNSName(host_name)
