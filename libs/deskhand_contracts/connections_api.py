"""The part of the public API's client that connects Digital Humans with the world: in, and out."""

from deskhand_contracts.client import PublicClient, segment
from deskhand_contracts.common import Diagnosis, Page
from deskhand_contracts.notifications import Channel, ChannelChange, NewChannel, Notification, NotificationFilter
from deskhand_contracts.permissions import Addon, McpConsent, McpServer, SearchChoice, SearchProvider
from deskhand_contracts.store_api import store_path
from deskhand_contracts.stores import Installation
from deskhand_contracts.triggers import (
    Delivery,
    DeliveryDetail,
    DeliveryFilter,
    EventTrigger,
    NewTrigger,
    TriggerChange,
)
from deskhand_dhp.needs import Need


class ConnectionsClient(PublicClient):
    async def needs(self, id: str) -> list[Need]:
        return await self._all(Need, f"/digital-humans/{segment(id)}/needs")

    async def triggers(self, target_id: str) -> list[EventTrigger]:
        return await self._all(EventTrigger, "/triggers", target_id=target_id)

    async def create_trigger(self, wanted: NewTrigger) -> EventTrigger:
        return await self._ask(EventTrigger, "POST", "/triggers", wanted)

    async def change_trigger(self, id: str, change: TriggerChange) -> EventTrigger:
        return await self._ask(EventTrigger, "PATCH", f"/triggers/{segment(id)}", change)

    async def delete_trigger(self, id: str) -> None:
        await self._send("DELETE", f"/triggers/{segment(id)}")

    async def deliveries(self, wanted: DeliveryFilter) -> Page[Delivery]:
        return await self._ask(Page[Delivery], "GET", "/deliveries", **wanted.model_dump())

    async def delivery(self, id: str) -> DeliveryDetail:
        return await self._ask(DeliveryDetail, "GET", f"/deliveries/{segment(id)}")

    async def replay(self, id: str) -> Delivery:
        return await self._ask(Delivery, "POST", f"/deliveries/{segment(id)}/replay")

    async def discard(self, id: str) -> Delivery:
        return await self._ask(Delivery, "POST", f"/deliveries/{segment(id)}/discard")

    async def channels(self) -> list[Channel]:
        return await self._all(Channel, "/channels")

    async def add_channel(self, wanted: NewChannel) -> Channel:
        return await self._ask(Channel, "POST", "/channels", wanted)

    async def change_channel(self, id: str, change: ChannelChange) -> Channel:
        return await self._ask(Channel, "PATCH", f"/channels/{segment(id)}", change)

    async def test_channel(self, id: str) -> Diagnosis:
        return await self._ask(Diagnosis, "POST", f"/channels/{segment(id)}/test")

    async def delete_channel(self, id: str) -> None:
        await self._send("DELETE", f"/channels/{segment(id)}")

    async def notifications(self, wanted: NotificationFilter) -> Page[Notification]:
        return await self._ask(Page[Notification], "GET", "/notifications", **wanted.model_dump())

    async def mark_notifications_read(self) -> None:
        await self._send("POST", "/notifications/read")

    async def mcp_servers(self, id: str) -> list[McpServer]:
        return await self._all(McpServer, f"/digital-humans/{segment(id)}/mcp-servers")

    async def allow_mcp_server(self, id: str, server: str, consent: McpConsent) -> McpServer:
        return await self._ask(McpServer, "PUT", _server(id, server), consent)

    async def revoke_mcp_server(self, id: str, server: str) -> None:
        await self._send("DELETE", _server(id, server))

    async def addons(self) -> list[Addon]:
        return await self._all(Addon, "/addons")

    async def install_addon(self, archive: bytes, workspace: str | None = None) -> Addon:
        return await self._ask(Addon, "POST", "/addons", archive, content_type="application/zip", workspace=workspace)

    async def install_addon_from_store(self, store_id: str, wanted: Installation) -> Addon:
        return await self._ask(Addon, "POST", f"{store_path(store_id)}/addons", wanted)

    async def delete_addon(self, id: str) -> None:
        await self._send("DELETE", f"/addons/{segment(id)}")

    async def search_provider(self) -> SearchProvider:
        return await self._ask(SearchProvider, "GET", "/search-provider")

    async def set_search_provider(self, choice: SearchChoice) -> SearchProvider:
        return await self._ask(SearchProvider, "PUT", "/search-provider", choice)

    async def clear_search_provider(self) -> None:
        await self._send("DELETE", "/search-provider")

    async def test_search_provider(self) -> Diagnosis:
        return await self._ask(Diagnosis, "POST", "/search-provider/test")


def _server(id: str, server: str) -> str:
    return f"/digital-humans/{segment(id)}/mcp-servers/{segment(server)}"
