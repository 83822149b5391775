"""The company's proxy and certificate authorities, as programs such as npx, uvx, pip, git and curl read them."""

from pathlib import Path

import certifi

from deskhand_service.settings import Settings

_READ_A_BUNDLE = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS")


def network_variables(settings: Settings, folder: Path) -> dict[str, str]:
    """The certificates are written into `folder`, which the program's sandbox must show."""
    variables = {}
    if settings.proxy:
        variables = {"http_proxy": settings.proxy, "https_proxy": settings.proxy, "no_proxy": settings.no_proxy}
        variables |= {name.upper(): value for name, value in variables.items()}
        variables["NODE_USE_ENV_PROXY"] = "1"
    if settings.ca_file:
        # Most programs trust only the file that they are given, so it holds the public authorities too.
        bundle = folder / ".deskhand-authorities.pem"
        bundle.write_bytes(Path(certifi.where()).read_bytes() + b"\n" + settings.ca_file.read_bytes())
        variables |= dict.fromkeys(_READ_A_BUNDLE, str(bundle))
    return variables
