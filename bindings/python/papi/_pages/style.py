"""The style sheets of our pages."""

# What every page of ours shares.
BASE = """
:root { color-scheme: light dark; --ink: #1c2430; --soft: #5b6675; --page: #fff; --panel: #f3f5f8;
  --line: #dde2e9; --bar: #3b76c4; --pale: #b9d0ee; --hot: #d1441c; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf0; --soft: #9aa5b4; --page: #14181e;
  --panel: #1e242d; --line: #313a46; --bar: #5d9bea; --pale: #2f4d74; --hot: #ff7a4d; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 20px 24px; max-width: 1280px; background: var(--page);
  color: var(--ink); font: 14px/1.4 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
h1 { margin: 0; font-size: 22px; }
h2 { margin: 20px 0 2px; font-size: 16px; }
p { margin: 2px 0 8px; color: var(--soft); overflow-wrap: anywhere; }
.note { padding: 4px 10px; border-left: 3px solid var(--hot); color: var(--ink); }
"""

STYLE = (
    BASE
    + """.cards { display: flex; flex-wrap: wrap; gap: 12px; margin-top: 14px; }
.cards div { flex: 1 1 240px; padding: 10px 14px; border-radius: 8px; background: var(--panel);
  color: var(--soft); overflow-wrap: anywhere; }
.cards b { display: block; font-size: 17px; color: var(--ink); }
input { position: absolute; opacity: 0; }
label { display: inline-block; margin: 8px 6px 0 0; padding: 4px 12px; cursor: pointer;
  border: 1px solid var(--line); border-radius: 14px; }
input:checked + label { background: var(--ink); color: var(--page); }
input:focus-visible + label { outline: 2px solid var(--bar); }
section { display: none; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th { font-weight: 500; color: var(--soft); }
th, td { padding: 4px 8px; border-bottom: 1px solid var(--line); text-align: right;
  white-space: nowrap; }
.left { text-align: left; }
.name { max-width: 300px; overflow: hidden; text-overflow: ellipsis; text-align: left; }
.wide { width: 28%; min-width: 140px; text-align: left; }
.hot, .cards .hot { color: var(--hot); font-weight: 600; }
.bar { position: relative; height: 14px; }
.bar i { position: absolute; top: 0; left: 0; height: 100%; background: var(--bar); }
.bar .inner { background: var(--pale); }
.bar .hot { background: var(--hot); }
.bar .mean { top: -4px; height: 22px; border-left: 2px solid var(--ink); }
.strip { display: flex; align-items: flex-end; gap: 1px; height: 22px; }
.strip i { flex: 1; max-width: 18px; background: var(--bar); }
.strip .hot { background: var(--hot); }
"""
)

COMPARISON = (
    STYLE
    + """.quiet { color: var(--soft); }
.moved, .first { font-weight: 600; }
td { border: 0; }
tr:has(.first) td { border-top: 1px solid var(--line); }
.runs { position: relative; height: 18px; border-radius: 4px; background: var(--panel); }
.before, .after { display: inline-block; width: 8px; height: 8px; border-radius: 4px;
  background: var(--soft); opacity: .7; }
.after { background: var(--bar); }
.runs i { position: absolute; top: 1px; margin-left: -4px; }
.runs .after { top: 9px; }
"""
)
