"""Commands that run JavaScript in the page."""

import json
from contextlib import suppress

from playwright.async_api import ElementHandle, Error, Page
from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext, CommandFailed
from deskhand_browser.network.causes import SCRIPT_NAME
from deskhand_contracts.commands import Evaluate, RunScript
from deskhand_contracts.common import MAX_DEPTH, depth_of

MAX_RESULT_CHARACTERS = 2_000_000

# `eval` comes before any `await`: only there does DevTools lift the page's Content Security Policy.
# The source is tried as an expression, and then as a program, which may end in a semicolon.
_CALL = """async ([source, params, elements, limit, name]) => {
  try {
    let script
    try {
      script = (0, eval)(`(${source}\\n)\\n//# sourceURL=${name}`)
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error
      script = (0, eval)(`${source}\\n//# sourceURL=${name}`)
    }
    if (params && typeof script !== 'function')
      return { error: 'the file must hold one function, such as async (params) => { ... }' }
    const result = typeof script === 'function' ? script(...(params ? [JSON.parse(params)] : elements)) : script
    const value = await result
    // Old libraries, such as Prototype, add a toJSON that turns every array into text.
    const { toJSON } = Array.prototype
    delete Array.prototype.toJSON
    let json
    try {
      json = JSON.stringify(value) ?? 'null'
    } finally {
      if (toJSON) Array.prototype.toJSON = toJSON
    }
    if (json.length > limit) return { error: `the result has ${json.length} characters; the limit is ${limit}` }
    return { json }
  } catch (error) {
    return { error: String(error?.message ?? error).slice(0, 2000) }
  }
}"""


async def run_script(context: CommandContext, command: RunScript) -> JsonValue:
    return await _run(context, command.source, json.dumps(command.params), [])


async def evaluate(context: CommandContext, command: Evaluate) -> JsonValue:
    elements = [(await context.element(element.uid)).element for element in command.args]
    return await _run(context, command.function, None, elements)


async def _run(context: CommandContext, source: str, params: str | None, elements: list[ElementHandle]) -> JsonValue:
    tab, sites = await context.tab(), context.proxy.sites
    if not context.call.is_model_code:
        return await _call(tab.page, source, params, elements)
    context.check_for_input(tab.page.main_frame)
    sites.note_code(source)
    with sites.model_code.use(tab, await tab.devtools).running():
        return await _call(tab.page, source, params, elements)


async def _call(page: Page, source: str, params: str | None, elements: list[ElementHandle]) -> JsonValue:
    try:
        outcome = await page.evaluate(_CALL, [source, params, elements, MAX_RESULT_CHARACTERS, SCRIPT_NAME])
    except Error as error:
        if "Execution context was destroyed" not in error.message:
            raise
        outcome = {"error": "the page went to another address before the script returned"}
    if "error" in outcome:
        raise CommandFailed(f"Script execution failed: {outcome['error']}")
    with suppress(RecursionError):
        result: JsonValue = json.loads(outcome["json"])
        if depth_of(result) <= MAX_DEPTH:
            return result
    raise CommandFailed(f"Script execution failed: the result is nested more than {MAX_DEPTH} levels deep")
