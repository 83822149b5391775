"""Tells a page that is not the one that was asked for, so that it is never taken for an empty list."""

from playwright.async_api import Page

from deskhand_browser.commands.context import CommandContext, CommandFailed
from deskhand_browser.network.rejections import is_a_sign_in_page
from deskhand_dhp.policy import origin_of
from deskhand_sentences.catalogue import Say


async def fail_if_signed_out(context: CommandContext, page: Page, asked_for: str | None = None) -> None:
    has_a_password = await page.locator("input[type=password]").count()
    if is_a_sign_in_page(page.url, await page.content() if has_a_password else ""):
        context.signed_out_at = origin_of(asked_for or page.url)
        raise CommandFailed(Say.SHOWED_ITS_SIGN_IN_PAGE())


async def fail_unless_it_loaded(context: CommandContext, page: Page, asked_for: str | None) -> None:
    await fail_if_signed_out(context, page, asked_for)
    if (response := context.tabs.loads.of(page).response) and response.status >= 400:
        raise CommandFailed(Say.ANSWERED_HTTP(status=response.status))
