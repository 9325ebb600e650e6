"""Each test opens a report in Chromium, with a script added that uses it and says what it saw."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from explorer.engine.registry import Registry
from explorer.engine.settings import Settings
from explorer.ir.operands import Value
from explorer.report import content, page
from explorer.report.page import html_report
from tests.corpus import case
from tests.graph.programs import TEXT, translation
from tests.ir_text import translation_of

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --virtual-time-budget=60000"
)
PROBE = """<script>
const seen = { errors: [] };
window.onerror = (message) => seen.errors.push(message);
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const click = (selector, text) => all(selector).find((e) => e.textContent.includes(text)).click();
// Virtual time ends when the page is idle, and unpacking does not count as work.
const busy = new MessageChannel();
busy.port1.onmessage = () => busy.port2.postMessage(0);
busy.port2.postMessage(0);
ready.then(() => { STEPS }).catch((error) => seen.errors.push(error.stack)).then(() => {
  busy.port1.onmessage = null;
  document.body.innerHTML = "<output></output>";
  document.querySelector("output").textContent = JSON.stringify(seen);
});
</script></body>"""


@pytest.fixture
def browse(tmp_path):
    def run(report, steps, link="", size="1400,900"):
        chromium = shutil.which("chromium")
        assert chromium, "the report is tested in Chromium: apt install chromium"
        path = tmp_path / "report.html"
        path.write_text(report.replace("</body>", PROBE.replace("STEPS", steps)), "utf-8")
        command = [chromium, *FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
        command += ["--no-sandbox"] if os.name == "posix" and os.geteuid() == 0 else []
        command += [f"--window-size={size}", "--dump-dom", path.as_uri() + link]
        dom = subprocess.run(command, capture_output=True, timeout=180, check=True).stdout
        seen = json.loads(html.unescape(re.search("<output>(.*)</output>", dom.decode())[1]))
        assert seen.pop("errors") == []
        return seen

    return run


def test_a_step_shows_its_changes_reasons_and_graph(browse):
    seen = browse(
        html_report(translation()),
        """
        seen.steps = texts("#steps button");
        seen.opened = texts("#steps [aria-pressed=true] b");
        seen.changes = all("#rows .code[data-mark]")
            .map((e) => [e.dataset.mark, e.textContent]);
        seen.marked = texts("#graph .changed h2");
        seen.badges = texts("#graph .badge");
        click("#rows .line", "phi");
        seen.selected = texts("#graph .selected");
        const down = new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true });
        document.body.dispatchEvent(down);
        seen.idle = [location.hash, texts("#rows .line"), texts("#graph .changed h2")];
        seen.stillSelected = texts("#graph .selected");
        click("#code-tabs button", "IR");
        Object.assign(all("#filter")[0], { value: "JUMP B1" }).oninput();
        seen.filtered = texts("#rows .line");
        """,
    )
    assert seen["steps"] == ["lift+12", "tamper+1-1~1", "idle"] and seen["opened"] == ["tamper"]
    assert seen["changes"] == [
        ["removed", "%2 = imul.u32 %1, 3nothing reads it"],
        ["added", "%13 = load_constant 0, 0x14a <b>loaded</b> step"],
        ["was", "%7 = iadd.u32 %4, 1"],
        ["changed", "%7 = iadd.u32 %4, %13a <b>loaded</b> step"],
    ]
    assert seen["marked"] == ["b0  0x8-1", "b2  0x38+1 ~1"]
    assert seen["badges"] == ["T", "F", "↑", "1, 2", "default"]
    assert seen["selected"] == seen["stillSelected"] == ["%4 = phi.u32 [b0: %1], [b2: %7]"]
    assert seen["idle"][0].startswith("#step=idle")
    assert seen["idle"][1:] == [["This pass changed no instruction."], []]
    assert seen["filtered"] == ["jump b1", "jump b1"]


def test_text_from_the_shader_stays_text(browse):
    hostile = "</script><img src=x onerror=alert(1)><!--<script>$name"
    source = translation(
        TEXT.replace("  jump b1", f'  placeholder {{text="{hostile}"}}\njump b1', 1)
    )
    source.shader = source.shader._replace(name=f"/home/someone/{hostile[9:]}")
    steps = 'seen.images = all("img").length; seen.texts = texts("h1, #rows .line");'
    seen = browse(html_report(source), steps, "#step=lift")
    assert seen["images"] == 0
    assert seen["texts"][0] == hostile[9:]
    assert sum(hostile in text for text in seen["texts"]) == 1


def test_a_pass_and_a_back_end_that_raise_are_shown(browse, monkeypatch):
    def refuse(*_):
        raise KeyError("no such thing")

    monkeypatch.setattr(content, "output_of", refuse)
    registry = Registry()
    registry.add_pass("faulty", refuse)
    seen = browse(
        html_report(translation_of(TEXT, "faulty", "dead-code", registry=registry)),
        """
        seen.opened = [...texts("#steps [aria-pressed=true]"), ...texts("#rows .line")];
        click("#table-tabs button", "Diagnostics");
        seen.listed = texts("#table .error");
        click("#code-tabs button", "GLSL");
        seen.glsl = texts("#rows .line");
        """,
    )
    assert seen["opened"][0] == "faultyfailed" and "KeyError: 'no such thing'" in seen["opened"]
    assert "pass-crashed" in seen["listed"][0]
    named = re.findall(r'File "(.*?)"', "".join(seen["opened"]))
    assert named == ["translation.py", "test_page.py"]
    assert seen["glsl"] == ["// No GLSL: 'no such thing'"]


def test_a_compressed_report_of_a_real_shader_leads_from_a_table_to_guest_code(browse, monkeypatch):
    monkeypatch.setattr(page, "LARGEST_PLAIN_CONTENT", 0)
    shader = case("cull_with_atomics")
    report = html_report(Settings().open(str(shader.binary)))
    assert "RED.E.ADD" not in report
    assert not re.search(r"\b(?:src|href)=|url\(|@import", report)
    seen = browse(
        report,
        """
        all("#steps button").at(-1).click();
        click("#table tr", "c[0][0x150]");
        seen.selected = texts("#graph .selected");
        seen.trace = texts("#rows i");
        click("#code-tabs button", "GLSL");
        seen.glsl = texts("#rows .selected");
        click("#zoom-out", "");
        click("#fit", "");
        seen.loops = texts("#graph .loop");
        """,
        "#graph=Guest",
    )
    assert seen["trace"][0].startswith("use") and any(r.startswith("source") for r in seen["trace"])
    assert re.findall(r"_(0x\w+)\[", "".join(seen["glsl"])) == ["0x150"] * 4
    assert seen["loops"] == ["loop"]
    assert seen["selected"][0] == "0050  LDG.E R2, [R0]"
    assert all("LDG.E" in line for line in seen["selected"])


def test_a_click_on_one_of_many_selected_lines_scrolls_nothing(browse):
    stores = "".join(f"store_shared {4 * n}, {n} @0x8\n" for n in range(300))
    text = f"shader stage=compute shared_size=2048\nb0:\n{stores}return"
    steps = """
        rows.element.scrollTop = 3200;
        rows.draw();
        all("#rows .line")[Rows.SPARE + 10].click();
        seen.top = rows.element.scrollTop;
        seen.selected = all("#rows .selected").length;
    """
    seen = browse(html_report(translation_of(text, "structure")), steps, "#code=GLSL")
    assert seen["top"] == 3200 and seen["selected"] > 100


def test_what_is_cut_declined_or_left_out_can_be_read(browse):
    cases = ", ".join(f"[{n}: b1]" for n in range(1, 13))
    text = f"""shader stage=vertex
    b0:
      %1 = load_constant 0, 0x10
      discard true
      switch %1, b2, {cases}
    b1:
      jump b2
    b2:
      return
    """
    registry = Registry()
    registry.add_pass("shy", lambda editor, context: editor.decline(editor.get(Value(1)), "no"))
    seen = browse(
        html_report(translation_of(text, "structure", "shy", registry=registry)),
        """
        const cut = all("#graph .line").find((e) => e.textContent.startsWith("switch "));
        cut.onmouseenter();
        seen.tooltips = [cut.title, ...all("#graph .badge").map((e) => e.title)];
        seen.declined = texts("#rows .line");
        click("#table-tabs button", "Diagnostics");
        seen.listed = texts("#table .error td:nth-child(3)");
        seen.focus = document.activeElement.textContent;
        """,
        "#step=shy&code=Declined",
    )
    assert seen["tooltips"][0].endswith("[0xc: b1]")
    assert seen["tooltips"][1:] == ["1, 2, 3, 4, 5, 6, 7, 8, 9, 0xa, 0xb, 0xc", ""]
    assert seen["declined"] == ["%1 = load_constant 0, 0x10no"]
    assert seen["listed"] == ["not-emitted"] and seen["focus"] == "Diagnostics (1)"


def test_every_control_can_be_reached_in_a_narrow_window(browse):
    steps = """
        const reached = (element) => {
          element.scrollIntoView({ block: "center", inline: "center" });
          const { x, y, width, height } = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        };
        seen.hidden = all("button, input").filter((e) => !reached(e)).map((e) => e.outerHTML);
        const { scrollWidth, clientWidth } = document.documentElement;
        seen.widths = [scrollWidth, graphView.element.offsetWidth, clientWidth];
    """
    seen = browse(html_report(translation()), steps, size="500,800")
    assert seen["hidden"] == [] and len(set(seen["widths"])) == 1
