"""Tells a channel's kind by its address."""

import re
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from deskhand_dhp.fields import web_address
from deskhand_dhp.spec import ChannelKind
from deskhand_service.errors import Invalid

# By path, since a company may run WeCom on a host of its own, and Feishu abroad is Lark.
_ROBOTS: dict[str, ChannelKind] = {
    "/cgi-bin/webhook/send": "wecom",
    "/robot/send": "dingtalk",
    "/open-apis/bot/v2/hook/": "feishu",
}
_ROBOTS_IN_APPRISE = {
    "wecombot": "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={}",
    "dingtalk": "https://oapi.dingtalk.com/robot/send?access_token={}",
    "feishu": "https://open.feishu.cn/open-apis/bot/v2/hook/{}",
    "lark": "https://open.larksuite.com/open-apis/bot/v2/hook/{}",
}
_KINDS_IN_APPRISE: dict[str, ChannelKind] = {"mailto": "email", "json": "webhook", "form": "webhook", "xml": "webhook"}
_HOW = (
    "Give a chat robot's webhook, another address that starts with https://, or one of apprise's, "
    "such as mailtos://USER@smtp.example.com?from=you@example.com&to=you@example.com"
)


class Address(NamedTuple):
    kind: ChannelKind | Literal["other"]
    url: str
    secret: str
    place: str

    @property
    def is_for_apprise(self) -> bool:
        return not self.url.startswith(("http://", "https://")) or self.kind == "other"


def read_address(url: str, secret: str) -> Address:
    """Slow the first time, as apprise loads its plugins."""
    if (robot := re.fullmatch(r"(\w+)://(?:([^@/]+)@)?([\w-]+)/?", url)) and robot[1] in _ROBOTS_IN_APPRISE:
        url, secret = _ROBOTS_IN_APPRISE[robot[1]].format(robot[3]), secret or robot[2] or ""
    if mattermost := re.fullmatch(r"http(s?)://([^?#]+)/hooks/([a-z0-9]{26})", url):
        url = "mmost{}://{}/{}".format(*mattermost.groups())
    if re.match(r"mailtos://([^/?]*@)?[^/?@]+:465([/?]|$)", url) and not re.search(r"[?&]mode=", url):
        url += f"{'&' if '?' in url else '?'}mode=ssl"  # That port speaks TLS from the start.
    scheme = url.partition("://")[0]
    if scheme not in ("http", "https"):
        kind = _KINDS_IN_APPRISE.get(scheme.removesuffix("s"))
        if (service := _service_at(url)) is None:
            raise Invalid(f"That is not an address that Deskhand can send to. {_HOW}")
        if kind == "email" and not service.targets:
            raise Invalid("The address names no recipient. Add to=you@example.com")
        # In most of apprise's addresses, what stands where a host would is a key.
        return Address(kind or "other", url, secret, service.host if kind else str(service.service_name))
    try:
        parts = urlsplit(web_address(url))
    except ValueError as error:
        raise Invalid(f"The address {error}.") from None
    if kind := next((kind for path, kind in _ROBOTS.items() if path in parts.path), None):
        return Address(kind, url, secret, parts.hostname or "")
    # apprise knows the webhooks of Slack, Discord and others, each of which wants a body of its own.
    return Address("webhook" if _service_at(url) is None else "other", url, secret, parts.hostname or "")


def _service_at(url: str) -> Any:
    import apprise  # Its plugins take a while to load, and most requests need none.

    return apprise.Apprise.instantiate(url)
