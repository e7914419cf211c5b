"""The style sheet and the script of a flame graph's page."""

from papi._pages.style import BASE

STYLE = (
    BASE
    + """
body { max-width: none; padding-bottom: 60px; }
header { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 8px; }
input { padding: 4px 10px; border: 1px solid var(--line); border-radius: 6px; font: inherit; }
mark { background: none; color: var(--hot); font-weight: 600; }
.graph { --from: 0; --span: 1; position: relative; height: calc(var(--rows) * 21px); }
.graph button { --start: max(0, (var(--left) - var(--from)) / var(--span));
  position: absolute; top: calc(var(--row) * 21px); left: calc(var(--start) * 100%);
  width: calc(min(1, var(--width) / var(--span)) * 100%); height: 20px; padding: 0; border: 0;
  border-radius: 2px; box-shadow: inset -1px 0 var(--page); color: #14181e; cursor: pointer;
  font: 12px/20px system-ui, sans-serif; overflow: hidden; }
.graph span { display: block; margin: 0 4px; overflow: hidden; text-align: left;
  text-overflow: ellipsis; white-space: nowrap; }
.graph button:hover, .graph button:focus-visible { filter: brightness(0.88); }
.graph.searched button:not(.found) { opacity: 0.5; }
footer { position: fixed; inset: auto 0 0; padding: 6px 24px; background: var(--panel);
  overflow-wrap: anywhere; }
footer:empty { display: none; }
"""
)

SCRIPT = """
const place = box => ["--left", "--width"].map(name => Number(box.style.getPropertyValue(name)));
const SLACK = 1e-6;
for (const graph of document.querySelectorAll(".graph")) {
  const boxes = [...graph.children];
  graph.onmouseover = event => {
    document.querySelector("footer").textContent = event.target.closest("button")?.title ?? "";
  };
  graph.onclick = event => {
    const [from, span] = place(event.target.closest("button") ?? boxes[0]);
    graph.style.setProperty("--from", from);
    graph.style.setProperty("--span", span);
    for (const box of boxes) {
      const [left, width] = place(box);
      box.hidden = left + width < from + SLACK || left > from + span - SLACK;
    }
  };
  document.querySelector("input").addEventListener("input", event => {
    const wanted = event.target.value.toLowerCase();
    const found = boxes.slice(1).filter(box =>
      box.classList.toggle("found", box.textContent.toLowerCase().includes(wanted)));
    let share = 0, end = 0;
    for (const [left, width] of found.map(place).sort((a, b) => a[0] - b[0])) {
      share += Math.max(0, left + width - Math.max(left, end));
      end = Math.max(end, left + width);
    }
    graph.classList.toggle("searched", wanted !== "");
    graph.parentElement.querySelector("mark").textContent =
      wanted && `${(100 * share).toFixed(1)}% are in or under a match.`;
  });
}
"""
