R"css(
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1b2230; --soft: #5b6577;
  --line: #e1e4ea; --ok: #1f8a70; --redirect: #d99a1e; --error: #cf3f3f; --plain: #4a72d0; }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151c; --card: #1a202b; --ink: #e6e9ef; --soft: #9aa4b5; --line: #2c3442;
    --ok: #3dbb9a; --redirect: #e8b14a; --error: #f07070; --plain: #86a6f0; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 28px 20px; max-width: 1160px; background: var(--page);
  color: var(--ink); font: 14px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 26px; }
h2 { margin: 0 0 12px; font-size: 15px; }
a { color: var(--plain); text-decoration: none; }
a:hover { text-decoration: underline; }
p, small { margin: 0; color: var(--soft); }
h2 + p:not(:last-child) { margin: -8px 0 12px; }
main, .figures { display: grid; gap: 14px; margin-top: 14px; }
main { grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); }
.figures { grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)); }
section, .figures div { padding: 16px; border: 1px solid var(--line); border-radius: 10px;
  background: var(--card); }
.figures b { display: block; font-size: 24px; }
.wide { grid-column: 1 / -1; }
.ok { --tone: var(--ok); }
.redirect { --tone: var(--redirect); }
.error { --tone: var(--error); }
b.error { color: var(--error); }
i { display: block; background: var(--tone, var(--plain)); }
.columns { display: flex; gap: 2px; height: 150px; border-bottom: 1px solid var(--line);
  border-top: 1px dashed var(--line); }
.columns div { display: flex; flex: 1; flex-direction: column-reverse; }
.columns i { min-height: 2px; }
.axis { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 12px; margin: 4px 0;
  color: var(--soft); font-size: 12px; }
.axis i { display: inline-block; width: 9px; height: 9px; margin: 0 4px 0 10px; border-radius: 2px; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; }
.bars th { width: 38%; padding: 3px 10px 3px 0; overflow: hidden; font-weight: 400;
  text-align: left; text-overflow: ellipsis; white-space: nowrap; }
.bars td:last-child { width: 34%; text-align: right; font-variant-numeric: tabular-nums; }
.bars i { height: 10px; min-width: 2px; border-radius: 3px; }
.list td { padding: 7px 12px 7px 0; border-top: 1px solid var(--line); vertical-align: top; }
.list small { display: block; }
.badge { display: inline-block; min-width: 38px; margin-right: 8px; border-radius: 5px;
  background: var(--tone, var(--soft)); color: var(--card); font-size: 12px; font-weight: 600;
  text-align: center; }
)css"
