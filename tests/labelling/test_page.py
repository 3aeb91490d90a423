"""The page, in a real browser."""

import os
import shlex
import socket
import subprocess
from contextlib import contextmanager

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import spansieve
from tests import tiny
from tests.support import COMMAND


class Page:
    def __init__(self, browser, address):
        self.browser = browser
        browser.get(address)
        self.until("document.body.ariaBusy === 'false'")

    def js(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def until(self, expression):
        WebDriverWait(self.browser, 120, 0.02).until(lambda _: self.js(expression))

    def text(self, id):
        return self.js(f"document.getElementById('{id}').textContent")

    def press(self, *keys):
        for key in keys:
            self.browser.switch_to.active_element.send_keys(key)
            self.until("document.body.ariaBusy === 'false'")

    def open(self, phrase):
        self.press("/", phrase, Keys.ENTER, Keys.ENTER, "c")
        assert phrase in self.text("passage")

    def word(self, text):
        return next(each for each in self.browser.find_elements("css selector", ".word") if each.text == text)

    def tab_to(self, id):
        for _ in range(40):
            if self.js(f"document.activeElement.id === '{id}'"):
                return
            ActionChains(self.browser).send_keys(Keys.TAB).perform()
        raise AssertionError(f"Tab does not reach {id}.")


def stored(client):
    return {each.text: tiny.found(each.entities) for each in spansieve.read(client.out)}


LONGER = Keys.SHIFT + Keys.RIGHT


def test_from_no_labels_to_a_model_by_keyboard_alone_with_a_kill_in_the_middle(browser, encoder, tmp_path, client_of):
    (notes := tmp_path / "notes").mkdir()
    for number, document in enumerate(tiny.corpus()):
        (notes / f"{number}.txt").write_text(document.text)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, out = free.getsockname()[1], tmp_path / "my labels.jsonl"

    @contextmanager
    def command():
        arguments = [notes, "--labels", "who,where", "--out", out, "--encoder", encoder, "--port", str(port)]
        environment = os.environ | {"SPANSIEVE_TOKEN": "sesame"}
        with subprocess.Popen(
            [*COMMAND, "label", *arguments, "--no-browser"], stdout=subprocess.PIPE, text=True, env=environment
        ) as process:
            try:
                yield client_of(process.stdout.readline().strip(), out)
            finally:
                process.kill()

    with command() as client:
        page = Page(browser, client.address)
        page.open("Ana Ruiz lives")
        page.press(Keys.RIGHT, LONGER, "2", "1", *[Keys.RIGHT] * 3, "2", Keys.LEFT, "1", Keys.BACKSPACE, Keys.ENTER)
        expected = {"Ana Ruiz lives in Oslo.": [("Ana Ruiz", "who"), ("Oslo", "where")]}
        page.open("Li Wei works")
        page.press(Keys.RIGHT, LONGER, "1", *[Keys.RIGHT] * 3, "a", "firm", Keys.ENTER)
    assert stored(client) == expected
    page.press(Keys.ENTER)
    assert "has stopped" in page.text("message")

    with command() as client:  # the tab still has its marks
        page.press(Keys.ENTER)
        expected["Li Wei works at Acme."] = [("Li Wei", "who"), ("Acme", "firm")]
        assert stored(client) == expected
        skipped = page.text("passage")
        page.press("s")
        assert page.text("passage") != skipped
        page.press("z")
        assert page.text("passage") == skipped
        page = Page(browser, client.address)
        assert page.text("passage") == skipped and page.text("count") == "2 answered of 10"
        page.press("b", "b", Keys.UP, Keys.F2, "town", Keys.ENTER, Keys.DOWN, "x", "z", "3", Keys.ENTER)
        expected["Ana Ruiz lives in Oslo."] = [("Ana Ruiz", "firm"), ("Oslo", "town")]
        assert stored(client) == expected

        page.tab_to("train")
        page.press(Keys.ENTER, Keys.ESCAPE, "c", Keys.ENTER)  # labelling goes on
        assert len(stored(client)) == 3
        page.until("document.getElementById('command').textContent || state.training.status === 'failed'")
        assert set(spansieve.load(shlex.split(page.text("command"))[2]).labels) == {"who", "town", "firm"}


def test_the_mouse_selects_words_and_offsets_are_exact_in_any_script(browser, sitting):
    texts = ["👩‍👩‍👧 <b>hi</b> 𝒜 Ana Ruiz 🇳🇴 went", "他住在𠮷野市。", "سافر محمد علي بالقاهرة اليوم"]
    client = sitting(texts, labels="<i>who</i>,where")
    page = Page(browser, client.address)
    page.open("Ana")
    ActionChains(browser).drag_and_drop_by_offset(page.word("Ruiz"), -40, 0).perform()
    browser.find_element("css selector", "#labels button").click()
    page.word("went").click()
    page.word("Ruiz").click()
    assert page.text("spoken") == "Ana Ruiz <i>who</i>" and not page.js("document.querySelector('main i, #passage b')")
    browser.find_element("id", "accept").click()
    page.until("document.body.ariaBusy === 'false'")
    page.open("野")
    page.press(*[Keys.RIGHT] * 4, LONGER, LONGER, "2", Keys.ENTER)
    page.open("محمد")  # the text runs leftwards, and so do the arrows
    page.press(Keys.LEFT, Keys.LEFT, Keys.SHIFT + Keys.LEFT, "1", Keys.LEFT, ",", "2", Keys.ENTER)
    assert list(stored(client).values()) == [
        [("Ana Ruiz", "<i>who</i>")],
        [("𠮷野市", "where")],
        [("محمد علي", "<i>who</i>"), ("القاهرة", "where")],
    ]
    assert page.js("!document.getElementById('finished').hidden")


def test_a_stale_tab_is_shown_the_other_answer(browser, sitting):
    client = sitting()
    page = Page(browser, client.address)
    client.answer(client("next"), (0, 1, "ORG"))
    page.press("c", Keys.ENTER)
    assert "another tab" in page.text("message") and page.js("document.querySelector('.tag').dataset.label") == "ORG"
    assert len(client.stored()[0]["entities"]) == 1


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_fits_a_narrow_window_and_loads_nothing_from_elsewhere(browser, sitting, scheme):
    client = sitting()
    client.answer_next(9)
    client.wait(lambda state: state["curve"])
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    )
    size = {"width": 340, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    try:
        page = Page(browser, client.address)
        assert page.js("document.documentElement.scrollWidth") <= 340 and page.text("figure").startswith("F1 ")
        red = int(page.js("getComputedStyle(document.body).backgroundColor")[4:].partition(",")[0])
        assert (red < 128) == (scheme == "dark")
        loaded = page.js("performance.getEntriesByType('resource').map((each) => each.name)")
        assert loaded and all(each.startswith(f"{client.base}api/") for each in loaded)
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
