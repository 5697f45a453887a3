"""The search pages in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from support.served_sites import HOSTILE

#: The least ratio of any text to the nearest background behind it, as WCAG defines it.
LEAST_CONTRAST = """() => {
    const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((value) => value / 255)
        .map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        .reduce((sum, value, at) => sum + value * [0.2126, 0.7152, 0.0722][at], 0) + 0.05;
    const behind = (node) => {
        const colour = getComputedStyle(node).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
    };
    const withText = [...document.querySelectorAll("body *")].filter((node) => node.innerText);
    return Math.min(...withText.map((node) => {
        const ratio = luminance(getComputedStyle(node).color) / luminance(behind(node));
        return Math.max(ratio, 1 / ratio);
    }));
}"""


def test_titles_complete_by_keyboard_and_by_mouse(mixed, new_tab):
    tab = new_tab()
    tab.goto(mixed.url)
    box, options = tab.get_by_role("combobox", name="Search the archive"), tab.get_by_role("option")
    expect(box).to_be_focused()
    tab.keyboard.type("red ")
    expect(options).to_have_count(2)
    tab.keyboard.press("Escape")
    expect(box).to_have_attribute("aria-expanded", "false")
    expect(box).to_have_value("red ")
    tab.keyboard.press("ArrowDown")
    expect(options).to_have_count(2)
    last = options.last.inner_text()
    tab.keyboard.press("ArrowUp")
    expect(tab.get_by_role("option", selected=True)).to_have_text(last)
    expect(box).to_have_attribute("aria-activedescendant", options.last.get_attribute("id"))
    tab.keyboard.press("Enter")
    expect(tab.locator("h1")).to_have_text(last)

    box.fill("<img")
    expect(options).to_have_text([HOSTILE])
    box.fill("glea")
    options.filter(has_text="Glead").click()
    expect(tab.locator("h1")).to_have_text("Red kite")
    box.fill("red")
    expect(options).to_have_count(2)
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{mixed.url}search?q=red")


def test_searching_paging_filtering_and_going_back_need_no_script(mixed, new_tab):
    tab = new_tab(java_script_enabled=False)
    tab.goto(mixed.url)
    tab.get_by_role("searchbox").fill("seabird")
    tab.get_by_role("button", name="Search").click()
    tab.get_by_role("link", name="Next").click()
    tab.get_by_role("link", name="a.example", exact=True).click()
    expect(tab.locator(".hit h2")).to_have_text(["Harbour"])
    tab.go_back()
    expect(tab.locator(".paging")).to_contain_text("Page 2")
    expect(tab.get_by_role("searchbox")).to_have_value("seabird")


def test_the_link_to_a_section_scrolls_to_its_heading(mixed, new_tab):
    tab = new_tab(viewport={"width": 400, "height": 500})
    tab.goto(f"{mixed.url}search?q=oaks")
    tab.get_by_role("link", name=re.compile("Section: Nests")).click()
    expect(tab.get_by_role("heading", name="Nests & young")).to_be_in_viewport()


@pytest.mark.parametrize(("width", "scheme"), [(400, "dark"), (1200, "light")])
def test_the_pages_fit_and_can_be_read(mixed, new_tab, width, scheme):
    tab = new_tab(viewport={"width": width, "height": 800}, color_scheme=scheme)
    for path in ("", "nothing", "search?q=harbuor+lighthouse&host=a.example", "search?q=unesco+mischief"):
        tab.goto(mixed.url + path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert tab.evaluate(LEAST_CONTRAST) >= 4.5
    expect(tab.locator(".snippet:lang(ar)")).to_have_css("direction", "rtl")
    expect(tab.locator(".snippet:lang(en)")).to_have_css("direction", "ltr")
    tab.keyboard.press("Tab")
    expect(tab.get_by_role("link", name="Skip to the content")).to_have_css("outline-style", "solid")
