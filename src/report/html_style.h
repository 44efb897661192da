#pragma once

#include <string_view>

namespace gmd::inline report {

inline constexpr std::string_view kPageStyle = R"css(
:root { color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --ink: #1b212b; --faint: #5b6573; --rule: #dde1e7; --inset: #f4f5f7;
  --good: #146c36; --good-bg: #e1f5e7; --bad: #b4231c; --bad-bg: #fde9e7;
  --doubt: #805400; --doubt-bg: #fdf1d2; --blue: #1f62c9; --orange: #b85400 }
@media screen and (prefers-color-scheme: dark) { :root {
  --page: #101318; --card: #191e26; --ink: #e3e7ed; --faint: #9aa5b4; --rule: #313946; --inset: #11151b;
  --good: #6bd693; --good-bg: #153221; --bad: #ff958c; --bad-bg: #41201f;
  --doubt: #efc260; --doubt-bg: #392e12; --blue: #7db1ff; --orange: #ffa55e } }
* { box-sizing: border-box }
body { max-width: 66rem; margin: 0 auto; padding: 2rem 1.25rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 2rem; line-height: 1.2 }
h2 { margin: 0 0 .6rem; font-size: 1.25rem }
h3 { margin: 1.4rem 0 .4rem; font-size: 1rem }
h2 + h3 { margin-top: .6rem }
p, ul { margin: .45rem 0 }
ul { padding-left: 1.2rem }
.brand, footer, small { color: var(--faint); font-size: .85rem }
footer { text-align: center }
section { margin: 1.1rem 0; padding: 1.2rem 1.4rem; background: var(--card); border: 1px solid var(--rule); border-radius: 10px }
.is-good { border-top: 4px solid var(--good) }
.is-bad { border-top: 4px solid var(--bad) }
.is-doubtful { border-top: 4px solid var(--doubt) }
.strong { font-weight: 600 }
td .strong { display: block }
.faint { color: var(--faint); font-weight: 400 }
h2 .faint, h3 .faint { font-size: .9rem; margin-left: .3rem }
.good, .bad, .doubtful { padding: .08em .5em; border-radius: 6px; font-weight: 600; white-space: nowrap }
.good { color: var(--good); background: var(--good-bg) }
.bad { color: var(--bad); background: var(--bad-bg) }
.doubtful { color: var(--doubt); background: var(--doubt-bg) }
code, pre, .place { font: .85rem/1.5 ui-monospace, "DejaVu Sans Mono", monospace }
pre { margin: .5rem 0; padding: .7rem .9rem; overflow-x: auto; background: var(--inset); border: 1px solid var(--rule); border-radius: 6px }
section > pre { white-space: pre-wrap }
summary { padding: .45rem 0; cursor: pointer; color: var(--blue) }
.scroll { overflow-x: auto; margin: .6rem 0 }
table { width: 100%; border-collapse: collapse; font-size: .92rem }
th { color: var(--faint); font-size: .8rem; text-align: left; white-space: nowrap }
th, td { padding: .35rem .9rem .35rem 0; vertical-align: baseline }
td { border-top: 1px solid var(--rule); overflow-wrap: break-word }
td code, td:last-child { overflow-wrap: anywhere }
td:first-child { min-width: 8rem }
td[data-label=Backend] { white-space: nowrap }
.records td:first-child:empty { border: 0 }
.grid { font-size: .82rem; white-space: nowrap }
.grid td { padding-block: .22rem }
.grid tr > :first-child { position: sticky; left: 0; background: var(--card) }
.chain { display: flex; gap: 1.6rem; margin: 1rem 0; padding: 0; list-style: none; font-size: .85rem }
.chain li { position: relative; flex: 1 1 0; min-width: 0; padding: .6rem .7rem; border: 1.5px solid var(--edge); border-radius: 8px }
.chain p { margin: .15rem 0 }
.chain .top { display: flex; flex-wrap: wrap; justify-content: space-between; column-gap: .4rem }
.chain .mark { color: var(--edge); font-weight: 600 }
.chain .place { color: var(--faint); font-size: .72rem }
.chain li + li::before { content: ""; position: absolute; top: 1.2rem; right: 100%; width: calc(1.6rem + 2px); border-top: 3px solid var(--edge) }
.sound { --edge: var(--good) }
.unsure { --edge: var(--doubt) }
.broken { --edge: var(--bad); background: var(--bad-bg) }
.chain .idle { --edge: var(--faint); border-style: dashed; color: var(--faint) }
.chain li.idle::before, .chain li.unsure::before { border-top-style: dotted }
.chain li.broken::before { content: "✕"; top: .45rem; border: 0; color: var(--bad); font-size: 1.1rem; font-weight: 700; text-align: center }
.topology, .plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 17rem), 1fr)); gap: .9rem }
.topology > div { padding: .6rem .8rem; background: var(--inset); border: 1px solid var(--rule); border-radius: 8px; font-size: .85rem }
.topology p { margin: .35rem 0; padding: .2rem .6rem; background: var(--card); border-left: 4px solid var(--faint); border-radius: 4px }
.topology .gpu { border-color: var(--blue) }
.topology .card { border-color: var(--orange) }
figure { margin: 0 }
figcaption { color: var(--faint); font-size: .85rem }
svg text { fill: var(--faint); font-size: 11px }
.rule { stroke: var(--rule) }
polyline { fill: none; stroke: currentColor; stroke-width: 2 }
polygon { fill: currentColor; opacity: .16 }
circle { fill: currentColor }
rect { fill: currentColor; opacity: .45 }
.range { stroke: currentColor; stroke-width: 2; stroke-dasharray: none }
.device { color: var(--blue) }
.staged { color: var(--orange); stroke-dasharray: 6 3 }
.host { color: var(--faint); stroke-dasharray: 2 3 }
.legend span { margin-right: 1rem; white-space: nowrap }
.legend span::before { content: ""; display: inline-block; width: 1.5rem; margin-right: .4rem; vertical-align: middle; border-top: 3px solid }
.legend .staged::before { border-top-style: dashed }
.legend .host::before { border-top-style: dotted }
@media screen and (max-width: 46rem) {
  body { padding: 1rem .6rem }
  section { padding: .9rem }
  h2 .faint { display: block; margin: .2rem 0 0 }
  .chain { flex-direction: column; gap: 1.3rem }
  .chain li { flex: none }
  .chain li + li::before { top: auto; right: auto; bottom: 100%; left: 1.4rem; width: 0; height: calc(1.3rem + 2px); border-top: 0; border-left: 3px solid var(--edge) }
  .chain li.idle::before, .chain li.unsure::before { border-top: 0; border-left-style: dotted }
  .chain li.broken::before { top: auto; left: 1rem; width: auto; border: 0; line-height: 1.3rem }
  .records thead, .records td:empty { display: none }
  .records tr { display: block; padding: .4rem 0; border-top: 1px solid var(--rule) }
  .records td { display: block; padding: .1rem 0; border: 0 }
  .records td + td::before { content: attr(data-label) ": "; color: var(--faint) }
}
@media print { body { background: none } .chain, figure, tr { break-inside: avoid } }
)css";

}  // namespace gmd::inline report
