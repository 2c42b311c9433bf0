"""Take the README's picture from the built book: a lab's last step, with a mistake named."""

import io

from PIL import Image

from tools.chromium import chromium
from tools.editors import editors
from tools.labs import lab_named
from tools.refresh import ROOT
from tools.serve import SITE, serving

PICTURE = ROOT / "book/_static/working.png"
_RIGHT, _WRONG = "q[s_next], terminated, gamma", "q[s_next], terminated or truncated, gamma"


def main() -> None:
    with serving(SITE) as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 1300, "height": 900}, device_scale_factor=2)
        page.goto(f"{address}/book/labs/q-learning.html")
        for editor in editors(lab_named("q-learning")):
            code = editor.solution.replace("solved_", "").replace(_RIGHT, _WRONG)
            box = page.locator(f"[data-exercise='{editor.name}']")
            box.get_by_role("textbox").fill(code.replace("\nrl.check", "\n\n\nrl.check"))
        page.reload()
        box.get_by_role("button", name="Run").click()
        box.locator(".rl-wrong").wait_for(timeout=120_000)
        shot = Image.open(io.BytesIO(box.screenshot()))
    shot.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)
    print(PICTURE)


if __name__ == "__main__":
    main()
