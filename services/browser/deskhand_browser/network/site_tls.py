"""TLS towards web systems, on Chromium's terms. Python's own are stricter, and many office systems are old."""

import ssl
from functools import cache
from pathlib import Path

from deskhand_service.outbound import new_tls_context

# Chromium's ciphers for TLS 1.2, in its order. Level 1 admits the 1024-bit RSA keys that it takes from a company.
_CIPHERS = """
    ECDHE-ECDSA-AES128-GCM-SHA256 ECDHE-RSA-AES128-GCM-SHA256 ECDHE-ECDSA-AES256-GCM-SHA384 ECDHE-RSA-AES256-GCM-SHA384
    ECDHE-ECDSA-CHACHA20-POLY1305 ECDHE-RSA-CHACHA20-POLY1305 ECDHE-RSA-AES128-SHA ECDHE-RSA-AES256-SHA
    AES128-GCM-SHA256 AES256-GCM-SHA384 AES128-SHA AES256-SHA @SECLEVEL=1
"""
# Admits a server that lacks secure renegotiation. Python names it from 3.12 on.
_OP_LEGACY_SERVER_CONNECT = 0x4


@cache
def towards_sites(ca_file: Path | None) -> ssl.SSLContext:
    context = new_tls_context(ca_file)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(":".join(_CIPHERS.split()))
    context.options |= _OP_LEGACY_SERVER_CONNECT
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 sets it, and then refuses many a company's authority.
    context.set_alpn_protocols(["http/1.1"])
    return context


@cache
def through_own_proxy(ca_file: Path | None) -> ssl.SSLContext:
    """With a company's authority, the session's proxy has checked the site's certificate, and shows its own."""
    if ca_file is None:
        return towards_sites(None)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def describe_failure(error: Exception) -> str:
    """Why no connection was made, in words that follow the site's origin."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"has no trusted certificate: {error.verify_message}"
    if isinstance(error, ssl.SSLError):
        return f"could not agree on TLS: {error.reason or error}"
    silent = "it timed out" if isinstance(error, TimeoutError) else "it closed the connection"
    return f"could not be reached: {silent if isinstance(error, EOFError) else str(error) or silent}"
