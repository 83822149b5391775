"""Lists that hold only some of their rows."""

import re

import pytest

pytestmark = pytest.mark.reuses_server

BOX = (
    "<div id=box style='height: 300px; overflow: auto'><div id=rows style='height: 6000px;"
    " position: relative'></div></div>"
)
ROW = (
    "`<div style='position: absolute; top: ${n * 30}px'>Claim ${n} <button"
    " onclick='top.post(${n})'>Approve</button></div>`"
)
REDRAWN = f"""{BOX}<script>(box.onscroll = () => {{
    const first = Math.floor(box.scrollTop / 30)
    rows.innerHTML = [...Array(12).keys()].map((n) => first + n).filter((n) => n < 200).map((n) => {ROW}).join("")
}})()</script>"""
REUSED = f"""{BOX}<script>rows.innerHTML = [...Array(12).keys()].map((n) => {ROW}).join("");
    box.onscroll = () => [...rows.children].forEach((row, place) => {{
      const n = Math.min(Math.floor(box.scrollTop / 30), 188) + place
      row.style.top = `${{n * 30}}px`, row.firstChild.data = `Claim ${{n}} `, row.lastChild.onclick = () => post(n)
    }})</script>"""
WHOLE_PAGE = f"""<div id=rows style='height: 6000px; position: relative'></div><script>(onscroll = () => {{
    const first = Math.floor(scrollY / 30)
    rows.innerHTML = [...Array(28).keys()].map((n) => first + n).filter((n) => n < 200).map((n) => {ROW}).join("")
}})()</script>"""
LOADED_AT_ITS_END = """<div id=box style='height: 300px; overflow: auto'><p id=end>Loading</div><script>let count = 0
    const more = () => { for (let i = 0; i < 50 && count < 200; i++) end.insertAdjacentHTML("beforebegin",
      `<div>Claim ${count} <button onclick="post(${count++})">Approve</button></div>`) }
    more(); new IntersectionObserver(([it]) => it.isIntersecting && fetch("/").then(more)).observe(end)</script>"""
LOADED_BY_A_TIMER = """<div id=box style='height: 300px; overflow: auto'></div><script>let count = 0
    const more = () => { for (let i = 0; i < 50; i++) box.insertAdjacentHTML("beforeend",
      `<div>Claim ${count} <button onclick="post(${count++})">Approve</button></div>`) }
    more(); box.onscroll = () => box.scrollTop + 301 > box.scrollHeight && setTimeout(more, 300)</script>"""
LISTS = {
    "redrawn": REDRAWN,
    "reused": REUSED,
    "the whole page": WHOLE_PAGE,
    "loaded at its end": LOADED_AT_ITS_END,
    "loaded by a timer": LOADED_BY_A_TIMER,
    "in a frame": "<iframe height=400 src=/list></iframe>",
}


@pytest.mark.parametrize("kind", LISTS)
def test_a_row_that_is_not_there_yet_is_found_and_clicked(act_driver, site, kind):
    site.pages["/list"] = REDRAWN
    assert re.search(r"\(more (may load )?below: use browser_scroll\)", act_driver.opens(LISTS[kind]))
    act_driver.does("browser_scroll", text="Claim 137")
    act_driver.clicks("Approve", after="Claim 137 ")
    assert act_driver.posted() == ["137"]


@pytest.mark.slow
def test_scrolling_view_by_view_shows_every_row(act_driver):
    results = [act_driver.opens(REDRAWN.replace("6000", "9000").replace("200", "300"))]
    while "no further" not in results[-1]:
        results.append(act_driver.does("browser_scroll"))
    assert {int(number) for number in re.findall(r"Claim (\d+) \[e", "".join(results))} == set(range(300))


def test_a_row_that_is_redrawn_as_it_comes_into_view_is_still_clicked(act_driver):
    act_driver.opens(REDRAWN)
    act_driver.clicks("Approve", after="Claim 11 ")
    assert act_driver.posted() == ["11"]


def test_the_uid_of_a_row_never_leads_to_the_row_that_took_its_place(act_driver):
    act_driver.opens(REUSED)
    third = act_driver.uid("Approve", after="Claim 3 ")
    act_driver.does("browser_scroll", direction="bottom")
    assert "There is no element" in act_driver.does("browser_click", uid=third)
    assert act_driver.posted() == []


def test_a_text_that_never_shows_is_an_error(act_driver):
    act_driver.opens(REDRAWN)
    act_driver.does("browser_scroll", direction="bottom")
    assert "to its end, and 'Claim 19' did not show" in act_driver.does("browser_scroll", text="Claim 19")


def test_a_box_that_holds_all_its_rows_promises_no_more(act_driver):
    assert "browser_scroll" not in act_driver.opens(
        "<div style='height: 50px; overflow: auto'>" + "<p>Row" * 40 + "</div>"
    )
