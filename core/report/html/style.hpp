#pragma once

#include "report/html/markup.hpp"

namespace fabricgate::report::html {

// Blue means healthy and orange means faulty. Colour is never the only sign: a word, shape or number repeats it.
inline constexpr Pattern style = R"css(
:root{color-scheme:light;--ink:#1b2027;--soft:#56606c;--rule:#d5d9df;--wash:#f4f5f7;--blue:#1d5a9b;--orange:#ad4300}
*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}
body{max-width:960px;margin:0 auto;padding:28px 32px 48px;background:#fff;color:var(--ink);overflow-wrap:anywhere;
font:14px/1.5 system-ui,"Segoe UI","Helvetica Neue","Liberation Sans",Arial,sans-serif;
font-variant-numeric:tabular-nums}
code,pre{font:12px/1.5 ui-monospace,Menlo,Consolas,"Liberation Mono",monospace}
pre{margin:6px 0;padding:8px 12px;background:var(--wash);white-space:pre-wrap}
.reasons{margin:10px 0 0;padding:0;list-style:none}.reasons li{margin-top:3px}
a{color:var(--blue)}p,ul{margin:6px 0}ul{padding-left:20px}
h1{margin:0;font-size:26px;line-height:1.2}
h2{margin:34px 0 10px;padding-bottom:4px;border-bottom:1px solid var(--ink);font-size:18px}
h3{margin:20px 0 6px;font-size:15px}h4{margin:14px 0 4px;font-size:13px}
h2,h3,h4,.lead{break-after:avoid}
.soft,figcaption,.lead,nav{color:var(--soft);font-size:12.5px;font-weight:400}
.masthead{display:flex;flex-wrap:wrap;justify-content:space-between;gap:0 24px;margin-bottom:14px}
.notice{margin:0 0 12px;padding:7px 14px;border:1px solid var(--ink)}
nav{display:flex;flex-wrap:wrap;gap:2px 18px;margin-top:12px}
.pass,.healthy{--tone:var(--blue);--tint:#eef4fb;--shape:circle(50%)}
.fail,.error,.faulty{--tone:var(--orange);--tint:#fdf2e9;
--shape:polygon(18% 0,50% 32%,82% 0,100% 18%,68% 50%,100% 82%,82% 100%,50% 68%,18% 100%,0 82%,32% 50%,0 18%)}
.inconclusive,.warning,.undecided{--tone:#6e5200;--tint:#fbf7e6;--shape:polygon(50% 0,100% 100%,0 100%)}
.info,.skipped{--tone:var(--soft);--shape:inset(25%)}
.badge{color:var(--tone);font-weight:700;text-transform:capitalize;white-space:nowrap}
.badge::before{content:"";display:inline-block;width:.74em;height:.74em;margin-right:.4em;background:var(--tone);
clip-path:var(--shape)}
h3 .badge,h4 .badge{margin-right:.5em}
.verdict{padding:16px 20px;border-left:6px solid var(--tone);background:var(--tint)}
.verdict.inconclusive{border-left-style:dashed}.headline{font-size:17px}
dl{display:grid;grid-template-columns:130px minmax(0,1fr);gap:2px 14px;margin:8px 0}
dt{color:var(--soft)}dd{margin:0}dd pre{margin:0 0 4px}
article{margin:14px 0;padding-left:14px;border-left:3px solid var(--tone)}
article h3,article h4{margin:0;font-size:14px}article dl{grid-template-columns:113px minmax(0,1fr);margin:4px 0}
.scroll{margin:8px 0;overflow-x:auto}
table{width:100%;border-collapse:collapse;font-size:12.5px;overflow-wrap:break-word}
th,td{padding:2px 10px;border-bottom:1px solid #e6e9ed;text-align:left;vertical-align:top}
thead th{border-color:var(--soft);color:var(--soft);font-weight:600;vertical-align:bottom}
.n{text-align:right;white-space:nowrap}.prose{min-width:110px;overflow-wrap:anywhere}
tr.noted td{border-bottom:0}
tr.key{background:var(--wash);font-weight:700}.bar{width:28%;min-width:120px;vertical-align:middle}
figure{margin:14px 0}.plot{padding:26px 140px 48px 52px}svg{display:block;overflow:visible}
svg text{fill:var(--soft);font-size:12px}svg line{stroke:#e6e9ed}svg .axis{stroke:var(--soft)}
svg .measured{--tone:var(--blue)}svg .floor{--tone:var(--orange);stroke-dasharray:7 4}
svg .rate{--tone:var(--ink)}svg .baseline{--tone:#6b7480;stroke-dasharray:2 3}
svg g line{stroke:var(--tone);stroke-width:1.5}svg .measured line{stroke-width:2.2}svg .rate line{stroke-width:1}
svg g circle,svg g text,svg g rect{fill:var(--tone)}svg g text{font-weight:600}
svg .ring{fill:none;stroke:var(--ink);stroke-width:1.3}svg .spread{stroke:var(--ink);stroke-width:1.5}
.grid table{width:auto}
.grid td{min-width:52px;padding:2px 4px;border:1px solid #fff;text-align:center;vertical-align:middle;
white-space:nowrap}
.grid th{max-width:230px;padding:2px 6px;border:0;vertical-align:middle}
.grid thead th{font-size:11.5px;text-align:center;vertical-align:bottom}.grid thead th:first-child{text-align:left}
.grid tbody th{padding-left:0;font-weight:600}.grid thead th:first-child{padding-left:0}
.grid tbody th .badge{margin-left:8px;font-size:11.5px}
.dense td{min-width:21px;padding:1px 0;font-size:10px;line-height:1.15}.dense td b{display:block}
.dense thead th{padding:4px 0;line-height:1.2}.dense thead span{max-height:130px;writing-mode:vertical-rl;rotate:180deg}
.dense tbody th{min-width:64px}.dense tbody th .badge{display:block;margin:0}
.h0{background:#b84a00;color:#fff}.h1{background:#f2a65e}.h2{background:#fbe3c6}
.h3{background:#dce9f6}.h4{background:#aecbe9}.h5{background:#6fa3d6}
.far{background:#eef0f3}.farthest{background:#d5d9df}
.none{background:repeating-linear-gradient(135deg,#fff 0 3px,#cfd3d9 3px 4px)}
.flagged{box-shadow:inset 0 0 0 2px var(--ink);font-weight:700}td b{margin:0 2px}
.legend{display:flex;flex-wrap:wrap;gap:3px 14px;margin:6px 0;color:var(--soft);font-size:12px;break-after:avoid}
.legend i{display:inline-block;width:16px;height:11px;margin-right:5px;vertical-align:-1px}
.strips{display:flex;flex-wrap:wrap;gap:1px 14px;font-size:10px;line-height:12px}
.strips div{display:flex;max-width:100%;break-inside:avoid}
.strips span{width:var(--name);flex:none;padding-right:4px}
.strips i{flex:0 1 auto;width:var(--cell);margin-right:1px}.strips .flagged{background:var(--ink)}
@media(max-width:620px){body{padding:16px 14px}dl,article dl{display:block}dd{margin-bottom:5px}
table{font-size:11px}th,td{padding:2px 4px}th.n,.key .n{white-space:normal}
.plot{padding-right:112px;padding-left:42px}svg text{font-size:10px}svg .minor{display:none}}
@page{margin:15mm 13mm;@bottom-right{content:counter(page) " / " counter(pages);font:9px sans-serif}}
@media print{body{max-width:none;padding:0;font-size:12px}nav{display:none}a{color:inherit;text-decoration:none}
.scroll{overflow:visible}table{font-size:10.5px}th,td{overflow-wrap:anywhere}code,pre{font-size:10px}
.grid td{min-width:40px}.dense td{min-width:18px;font-size:8px}
tr,figure,article,.verdict{break-inside:avoid}}
)css";

}  // namespace fabricgate::report::html
